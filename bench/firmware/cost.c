/* What the recorder costs on a Cortex-M. QEMU gives each instruction 64 ns, so the board's clock counts them. */
#include "board.h"
#include <tracekit/trace.h>

enum { RING_BYTES = 2048, DECLARATION_BYTES = 256, BATCH = 50, BATCHES = 20, NS_PER_INSTRUCTION = 64, PAINTED_WORDS = 512 };

static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(RING_BYTES, DECLARATION_BYTES)];
static uint8_t packets[TK_DRAIN_BYTES];
static tk_recorder *recorder;
static const tk_event_type *level;
static uint32_t sent_bytes;

void on_timer(void) {}

void on_fault(uint32_t pc)
{
    (void)pc;
    debugger_exit(1);
}

static void report(const char *what, uint32_t total, uint32_t count)
{
    char text[16], *digit = text + sizeof text;
    *--digit = 0;
    *--digit = '\n';
    uint32_t tenths = (total * 10 + count / 2) / count;
    if (count > 1) {
        *--digit = (char)('0' + tenths % 10);
        *--digit = '.';
    }
    for (uint32_t rest = tenths / 10; rest > 0; rest /= 10)
        *--digit = (char)('0' + rest % 10);
    debugger_print(what);
    debugger_print(digit);
}

static void set_up(void)
{
    static tk_ring_options options = {
        .size = sizeof options, .buffer_bytes = RING_BYTES, .declaration_bytes = DECLARATION_BYTES,
        .clock = board_clock, .enter = mask_interrupts, .leave = restore_interrupts, .flags = TK_RING_OVERWRITE,
    };
    options.ticks_per_second = board_clock_hz;
    options.clock_bits = board_clock_bits;
    tk_recorder_init_ring(memory, sizeof memory, &options, &recorder);
    TK_DECLARE(recorder, level, TK_EVENT_COUNTER, "level", {TK_U32, "value"});
}

static void record(void)
{
    for (uint32_t value = 0; value < BATCH; value++)
        TK_RECORD(level, value);
}

static void drain(void)
{
    for (size_t len; tk_recorder_drain(recorder, packets, sizeof packets, &len) == TK_OK && len > 0;)
        sent_bytes += len;
}

static uint32_t instructions_of(void (*work)(void))
{
    uint64_t start = board_clock(NULL);
    work();
    uint32_t ticks = (uint32_t)(board_clock(NULL) - start) & UINT32_MAX >> (32 - board_clock_bits);
    return ticks * 1000 / (board_clock_hz / 1000000 * NS_PER_INSTRUCTION);
}

__attribute__((noinline)) static uint32_t stack_of(void (*work)(void))
{
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    int depth = PAINTED_WORDS;
    for (int at = 1; at <= depth; at++)
        top[-at] = 0xa5a5a5a5;
    work();
    while (top[-depth] == 0xa5a5a5a5)
        depth--;
    return (uint32_t)depth * 4;
}

int main(void)
{
    report("  RAM beside events and declarations, bytes: ", sizeof memory - RING_BYTES - DECLARATION_BYTES, 1);
    report("  stack to set up and declare: ", stack_of(set_up), 1);
    uint32_t recording_stack = 0, recording = 0, draining = 0;
    for (int batch = 0; batch < 4; batch++) {
        uint32_t stack = stack_of(record);
        recording_stack = stack > recording_stack ? stack : recording_stack;
    }
    report("  stack to record: ", recording_stack, 1);
    report("  stack to drain: ", stack_of(drain), 1);

    sent_bytes = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        recording += instructions_of(record);
        draining += instructions_of(drain);
    }
    report("  instructions to record an event: ", recording, BATCH * BATCHES);
    report("  instructions to drain it: ", draining, BATCH * BATCHES);
    report("  bytes on the wire for it: ", sent_bytes, BATCH * BATCHES);
    return level == NULL;
}
