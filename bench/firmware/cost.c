/* What the recorder costs on a Cortex-M. QEMU gives each instruction 64 ns, so the board's clock counts them. */
#include "board.h"
#include <tracekit/trace.h>

enum { RING_BYTES = 2048, DECLARATION_BYTES = 256, BATCH = 50, BATCHES = 20, NS_PER_INSTRUCTION = 64, PAINTED_WORDS = 512 };
/* What the real hooks run with interrupts masked: the return from one, the call of the other, and its first instruction. */
enum { HOOKS_MASKED = 4 };

static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(RING_BYTES, DECLARATION_BYTES)];
static uint8_t packets[TK_DRAIN_BYTES];
static tk_recorder *recorder;
static const tk_event_type *level;
static uint32_t sent_bytes, longest_masked;

static void report(const char *what, uint32_t total, uint32_t count)
{
    uint32_t tenths = (total * 10 + count / 2) / count;
    debugger_print(what);
    debugger_print_number(tenths / 10);
    if (count > 1) {
        debugger_print(".");
        debugger_print_number(tenths % 10);
    }
    debugger_print("\n");
}

static tk_ring_options options = {
    .size = sizeof options, .buffer_bytes = RING_BYTES, .declaration_bytes = DECLARATION_BYTES,
    .clock = board_clock, .enter = mask_interrupts, .leave = restore_interrupts, .flags = TK_RING_OVERWRITE,
};

static void set_up(void)
{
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

static void switch_tasks(void)
{
    for (uint32_t task = 0; task < BATCH; task++)
        tk_record_switch(recorder, task % 8);
}

static void switch_with_priority(void)
{
    for (uint32_t task = 0; task < BATCH; task++)
        tk_record_priority_switch(recorder, task % 8, 3);
}

static void send_to_queue(void)
{
    for (uint32_t items = 0; items < BATCH; items++)
        tk_record_object(recorder, 1, TK_OBJECT_QUEUE, TK_ACTION_GAVE, items);
}

static void drain(void)
{
    for (size_t len; tk_recorder_drain(recorder, packets, sizeof packets, &len) == TK_OK && len > 0;)
        sent_bytes += len;
}

static uint32_t instructions_between(uint32_t start, uint32_t end)
{
    uint32_t ticks = (end - start) & UINT32_MAX >> (32 - board_clock_bits);
    return ticks * 1000 / (board_clock_hz / 1000000 * NS_PER_INSTRUCTION);
}

static uint32_t instructions_of(void (*work)(void))
{
    uint32_t start = (uint32_t)board_clock(NULL);
    work();
    return instructions_between(start, (uint32_t)board_clock(NULL));
}

static void report_instructions(const char *what, void (*work)(void))
{
    uint32_t total = 0;
    for (int batch = 0; batch < BATCHES; batch++)
        total += instructions_of(work);
    report(what, total, BATCH * BATCHES);
}

/* In place of masking. */
static uint32_t time_entry(void *user) { return (uint32_t)board_clock(user); }

static void time_exit(void *user, uint32_t start)
{
    uint32_t instructions = instructions_between(start, (uint32_t)board_clock(user));
    longest_masked = instructions > longest_masked ? instructions : longest_masked;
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
    report_instructions("  instructions to switch tasks: ", switch_tasks);
    report_instructions("  instructions to switch with a priority: ", switch_with_priority);
    report_instructions("  instructions to record a queue's event: ", send_to_queue);

    options.enter = time_entry, options.leave = time_exit;
    options.leave(NULL, options.enter(NULL));
    uint32_t timing = longest_masked;
    set_up();
    for (int batch = 0; batch < BATCHES; batch++)
        record(), switch_tasks(), switch_with_priority(), send_to_queue();
    report("  most instructions with interrupts masked: ", longest_masked - timing + HOOKS_MASKED, 1);
    return level == NULL;
}
