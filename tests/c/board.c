/* A ring whose clock, in microseconds, and calls come from a script, and which writes to standard output:
 *   board boot 0  task 1 main  at 10  switch 1  step 7  drain  memory */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracekit/trace.h>

enum { RING_BYTES = 1024, NAME_BYTES = 2048 };

static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(RING_BYTES, NAME_BYTES)];
static tk_recorder *recorder;
static const tk_event_type *step, *sample;
static uint64_t now;

static uint64_t read_clock(void *user) { return (void)user, now; }

static void boot(uint32_t id)
{
    tk_ring_options options = {
        .size = sizeof options, .buffer_bytes = RING_BYTES, .declaration_bytes = NAME_BYTES, .id = id,
        .flags = TK_RING_OVERWRITE, .clock = read_clock, .ticks_per_second = 1000000,
    };
    now = 0;
    if (tk_recorder_init_ring(memory, sizeof memory, &options, &recorder) != TK_OK)
        exit(1);
    TK_DECLARE(recorder, step, TK_EVENT_INSTANT, "step", {TK_U32, "n"});
    TK_DECLARE(recorder, sample, TK_EVENT_INSTANT, "", {TK_CODE, "pc"});
}

static void drain(void)
{
    uint8_t packets[TK_DRAIN_BYTES];
    for (size_t len; tk_recorder_drain(recorder, packets, sizeof packets, &len) == TK_OK && len > 0;)
        fwrite(packets, 1, len, stdout);
}

/* Returns how many words the command took after its own, or -1. */
static int obey(const char *command, uint64_t number, const char *name)
{
#define IS(word) (strcmp(command, word) == 0)
    if (IS("drain")) return drain(), 0;
    if (IS("memory")) return fwrite(memory, 1, sizeof memory, stdout), 0;
    if (IS("announce")) return tk_recorder_announce(recorder), 0;
    if (IS("return")) return tk_record_return(recorder), 0;
    if (IS("boot")) return boot((uint32_t)number), 1;
    if (IS("at")) return now = number, 1;
    if (IS("switch")) return tk_record_switch(recorder, number), 1;
    if (IS("enter")) return tk_record_interrupt(recorder, (uint32_t)number), 1;
    if (IS("task")) return tk_recorder_name(recorder, TK_ROW_TASK, number, name), 2;
    if (IS("interrupt")) return tk_recorder_name(recorder, TK_ROW_INTERRUPT, number, name), 2;
    if (IS("step"))
        TK_RECORD(step, (uint32_t)number);
    else if (IS("sample"))
        TK_RECORD(sample, number);
    else
        return -1;
    return 1;
}

int main(int argc, char **argv)
{
    for (int at = 1; at < argc; at++) {
        int taken = obey(argv[at], at + 1 < argc ? strtoull(argv[at + 1], NULL, 0) : 0, at + 2 < argc ? argv[at + 2] : "");
        if (taken < 0)
            return 2;
        at += taken;
    }
    return 0;
}
