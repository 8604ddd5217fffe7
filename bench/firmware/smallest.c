/* The program whose flash is measured: it makes a ring, declares a counter, records it and drains. It is only linked. */
#include "board.h"
#include <tracekit/constant.h>

static uint8_t packets[TK_DRAIN_BYTES];
static const tk_ring_options options = {
    .size = sizeof options, .buffer_bytes = 2048, .flags = TK_RING_OVERWRITE,
    .clock = board_clock, .clock_bits = 32, .enter = mask_interrupts, .leave = restore_interrupts,
};

#ifdef DECLARE_AT_RUN_TIME
static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(2048, 0)];
static const tk_event_type *level;
#else
#define EVENTS(X) X(level, TK_EVENT_COUNTER, "level", (TK_U32, "value"))
TK_CONSTANT_RING(ring, 2048, 0, EVENTS);
#endif

int main(void)
{
    tk_recorder *recorder = NULL;
#ifdef DECLARE_AT_RUN_TIME
    tk_recorder_init_ring(memory, sizeof memory, &options, &recorder);
    TK_DECLARE(recorder, level, TK_EVENT_COUNTER, "level", {TK_U32, "value"});
#else
    tk_recorder_init_constant(&ring, &options, &recorder);
#endif
    for (uint32_t value = 0;; value++) {
        TK_RECORD(level, value);
        for (size_t len; tk_recorder_drain(recorder, packets, sizeof packets, &len) == TK_OK && len > 0;)
            board_send(packets, len);
    }
}
