/* A timer interrupt takes readings and the main loop filters them, both recorded and streamed over the UART.
 * The 120th reading is out of range, and the fault handler names the function that it stops. */
#include "board.h"
#include <tracekit/trace.h>

enum { RING_BYTES = 2048, READINGS_PER_SECOND = 100, BAD_READING = 120, TIMER = 9, IDLE = 0, FILTER = 1 };

/* Written by `tracekit symbolize --emit-table`. */
extern const unsigned char tk_name_table[];
extern const size_t tk_name_table_size;

static _Alignas(TK_ALIGN) uint8_t recorder_memory[TK_RING_SIZE(RING_BYTES, 1280)], lock_memory[TK_LOCKS_SIZE(1)];
static tk_recorder *recorder;
static const tk_event_type *reading, *filtering, *level, *bus_holds, *crash;
static tk_locks *locks;
static volatile uint32_t readings, bus_owner;

static void send_trace(void)
{
    static uint8_t packets[TK_DRAIN_BYTES];
    for (size_t len; tk_recorder_drain(recorder, packets, sizeof packets, &len) == TK_OK && len > 0;)
        board_send(packets, len);
}

/* Without 64-bit atomics, the lock table is called in a critical section. */
static void set_bus_owner(uint32_t task, uint64_t now)
{
    uint32_t state = mask_interrupts(NULL);
    if ((bus_owner = task) != IDLE)
        tk_locks_acquired(locks, (uintptr_t)&bus_owner, TK_ACCESS_EXCLUSIVE, task, now);
    else
        tk_locks_released(locks, (uintptr_t)&bus_owner, now);
    restore_interrupts(NULL, state);
}

void on_timer(void)
{
    tk_record_interrupt(recorder, TIMER);
    board_acknowledge_timer();
    readings++;
    TK_RECORD(reading, readings);
    tk_record_return(recorder);
}

__attribute__((noinline)) static int32_t calibrate(uint32_t number)
{
    if (number >= BAD_READING)
        __builtin_trap();
    return (int32_t)(number * 7 % 40) - 20;
}

static void filter(uint32_t number)
{
    TK_SCOPE(filtering, (uintptr_t)calibrate);
    uint64_t taken = board_clock(NULL);
    set_bus_owner(FILTER, taken);
    TK_RECORD(level, calibrate(number));
    set_bus_owner(IDLE, taken + ((board_clock(NULL) - taken) & (UINT32_MAX >> (32 - board_clock_bits))));
}

void on_fault(const tk_fault *fault)
{
    uint32_t pc = tk_fault_pc(fault);
    tk_lock_stats bus;
    size_t matched;
    if (tk_locks_snapshot(locks, NULL, &bus, 1, &matched) == TK_OK && matched == 1)
        TK_RECORD(bus_holds, bus.acquired, bus.hold_ns);
    TK_RECORD(crash, pc);
    send_trace();

    const char *name = "an unknown function";
    uint64_t offset;
    tk_name_table_lookup(tk_name_table, tk_name_table_size, pc, &name, &offset);
    debugger_print("hard fault in ");
    debugger_print(name);
    debugger_print("\n");
    debugger_dump_ram("ram.bin");
    debugger_exit(0);
}

int main(void)
{
    static const char banner[] = "Console text may share the UART.\r\n";
    board_send(banner, sizeof banner - 1);

    tk_ring_options options = {
        .size = sizeof options, .buffer_bytes = RING_BYTES, .declaration_bytes = 1280, .flags = TK_RING_OVERWRITE,
        .clock = board_clock, .ticks_per_second = board_clock_hz, .clock_bits = board_clock_bits,
        .enter = mask_interrupts, .leave = restore_interrupts,
    };
    tk_locks_options counting = {.size = sizeof counting, .capacity = 1, .ticks_per_second = board_clock_hz};
    if (tk_recorder_init_ring(recorder_memory, sizeof recorder_memory, &options, &recorder) != TK_OK ||
        tk_locks_init(lock_memory, sizeof lock_memory, &counting, &locks) != TK_OK)
        return 1;
    tk_recorder_name(recorder, TK_ROW_PROCESS, 0, "sensor");
    tk_recorder_name(recorder, TK_ROW_TASK, IDLE, "idle");
    tk_recorder_name(recorder, TK_ROW_TASK, FILTER, "filter");
    tk_recorder_name(recorder, TK_ROW_INTERRUPT, TIMER, "timer");
    TK_DECLARE(recorder, reading, TK_EVENT_FLOW, "reading", {TK_U32, "number"});
    TK_DECLARE(recorder, filtering, TK_EVENT_SPAN, "filtering", {TK_CODE, "with"});
    TK_DECLARE(recorder, level, TK_EVENT_COUNTER, "level", {TK_I16, "value"});
    TK_DECLARE(recorder, bus_holds, TK_EVENT_INSTANT, "bus lock", {TK_U32, "acquired"}, {TK_U64, "hold_ns"});
    TK_DECLARE(recorder, crash, TK_EVENT_INSTANT, "hard fault", {TK_CODE, "pc"});

    board_start_timer(READINGS_PER_SECOND);
    for (uint32_t number = 1;; number++) {
        tk_record_switch(recorder, IDLE);
        if (number % 50 == 0)
            tk_recorder_announce(recorder); /* for whoever plugs in late */
        send_trace();
        while (readings < number) {
        }
        tk_record_switch(recorder, FILTER);
        TK_RECORD_END(reading, number);
        filter(number);
    }
}
