/* Records the same events with constant types and with types declared at run time, while unaligned accesses trap.
 * For each ring it prints two lines in hex: the packets, and the memory. */
#include "bare.h"
#include <tracekit/constant.h>

#define EVENTS(X) \
    X(level, TK_EVENT_COUNTER, "level", (TK_I16, "value")) \
    X(idle, TK_EVENT_SPAN, "idle") \
    X(job, TK_EVENT_FLOW, "job", (TK_U64, "id"), (TK_F32, "load")) \
    X(note, TK_EVENT_INSTANT, "", (TK_TEXT, "text"), (TK_U8, "a"), (TK_F64, "b"), (TK_POINTER, "c"), (TK_I32, "d"))
TK_CONSTANT_RING(ring, 1024, 256, EVENTS);

static uint64_t memory[TK_RING_SIZE(1024, 0) / 8];
static uint64_t ticks;

static uint64_t clock(void *user) { return (void)user, ticks += 1000; }

static int record_and_print(tk_recorder *recorder, const tk_event_type *const types[4], const void *ram, size_t size)
{
    const tk_event_type *later = NULL;
    tk_recorder_name(recorder, TK_ROW_TASK, 7, "worker");
    tk_record_switch(recorder, 7);
    TK_RECORD(types[0], -3);
    TK_RECORD(types[1]);
    TK_RECORD(types[2], 0x123456789, 0.5f);
    TK_RECORD_END(types[2], 0x123456789);
    TK_RECORD(types[3], "odd text" + 1, 0x1ff, -2.5, (void *)0x20, -4);
    TK_RECORD_END(types[1]);
    TK_RECORD(types[0], 1.5f);
    TK_RECORD_END(types[0]);
    TK_DECLARE(recorder, later, TK_EVENT_INSTANT, "later", {TK_U32, "value"});
    TK_RECORD(later, 9);
    /* Only a type that was free is given out. */
    tk_declaration taken = {.size = sizeof taken, .name = "taken", .meaning = TK_EVENT_INSTANT, .number = 3};
    if (tk_recorder_declare(recorder, &taken, &later) != TK_BAD_ARGUMENT)
        return 1;

    static uint8_t packets[1 + TK_DRAIN_BYTES];
    for (size_t len; tk_recorder_drain(recorder, packets + 1, TK_DRAIN_BYTES, &len) == TK_OK && len > 0;)
        print_hex(packets + 1, len);
    print("\n");
    print_hex(ram, size);
    print("\n");
    return 0;
}

int main(void)
{
#ifdef __ARM_FEATURE_CLZ
    *(volatile uint32_t *)0xe000ed14 |= 8; /* Cortex-M0 always traps them. */
#endif
    tk_ring_options options = {.size = sizeof options, .buffer_bytes = 1024, .clock = clock, .ticks_per_second = 1000000};
    tk_recorder *recorder;
    TK_RECORD(level, 1); /* There is no ring yet, so nothing happens. */
    if (tk_recorder_init_constant(&ring, &options, &recorder) != TK_OK ||
        record_and_print(recorder, (const tk_event_type *[]){level, idle, job, note}, ring.memory, TK_RING_SIZE(1024, 256)))
        return 1;

    ticks = 0;
    const tk_event_type *types[4] = {0};
    if (tk_recorder_init_ring(memory, sizeof memory, &options, &recorder) != TK_OK)
        return 2;
    TK_DECLARE(recorder, types[0], TK_EVENT_COUNTER, "level", {TK_I16, "value"});
    TK_DECLARE(recorder, types[1], TK_EVENT_SPAN, "idle");
    TK_DECLARE(recorder, types[2], TK_EVENT_FLOW, "job", {TK_U64, "id"}, {TK_F32, "load"});
    TK_DECLARE(recorder, types[3], TK_EVENT_INSTANT, NULL, {TK_TEXT, "text"}, {TK_U8, "a"}, {TK_F64, "b"}, {TK_POINTER, "c"},
               {TK_I32, "d"});
    return record_and_print(recorder, types, memory, sizeof memory);
}
