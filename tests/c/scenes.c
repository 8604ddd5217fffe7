/* A ring with a scripted clock, written as packets or as it lies in memory:  scenes rtos|gap|dump > FILE
 * It is C and C++, and compiles with TK_NO_TRACE too. */
#include <stdio.h>
#include <string.h>
#include <tracekit/trace.h>

static tk_recorder *recorder;
static uint64_t now;
static uint32_t own_core, evaluated;

static uint64_t read_clock(void *user) { return (void)user, now; }
static uint32_t core(void *user) { return (void)user, own_core; }

static void send_all(void)
{
    static uint8_t packets[1300];
    for (size_t len = 1; len > 0; fwrite(packets, 1, len, stdout)) {
        len = 0;
        TK_TRACED(tk_recorder_drain(recorder, packets, sizeof packets, &len));
    }
}

static void rtos(void)
{
    static const tk_event_type *parse, *queue, *message, *note;
    TK_DECLARE(recorder, parse, TK_EVENT_SPAN, "parse \"it\"", {TK_TEXT, "file"}, {TK_I8, "depth"}, {TK_F64, "Event"});
    TK_DECLARE(recorder, queue, TK_EVENT_COUNTER, "queue", {TK_I32, "items"}, {TK_F32, "load"});
    TK_DECLARE(recorder, message, TK_EVENT_FLOW, "message", {TK_POINTER, "buffer"});
    TK_DECLARE(recorder, note, TK_EVENT_INSTANT, "note");
    TK_TRACED(tk_recorder_name(recorder, TK_ROW_PROCESS, 0, "board"));
    TK_TRACED(tk_recorder_name(recorder, TK_ROW_TASK, 0x20000100, "net"));
    TK_TRACED(tk_recorder_name(recorder, TK_ROW_INTERRUPT, 15, "tick"));

    now = 10, TK_TRACED(tk_record_switch(recorder, 0x20000100));
    {
        now = 11;
        TK_SCOPE(parse, "a b.txt", -1 - (int)evaluated++, 0.5);
        now = 12, TK_TRACED(tk_record_interrupt(recorder, 15));
        TK_RECORD(message, 0xbeef);
        now = 13, TK_TRACED(tk_record_return(recorder));
        now = 14, TK_TRACED(tk_record_switch(recorder, 7));
        TK_RECORD(queue, -3, 0.25f);
        now = 15;
        TK_RECORD_END(message, 0xbeef);
        own_core = 1;
        TK_RECORD(note);
        /* The task goes on, on the other core. */
        now = 16, TK_TRACED(tk_record_switch(recorder, 0x20000100));
        now = 17;
    }
    now = 20, own_core = 0;
    TK_RECORD(note);
}

static void gap(void)
{
    static const tk_event_type *work;
    TK_DECLARE(recorder, work, TK_EVENT_SPAN, "work");
    TK_RECORD(work);
    for (now = 1; now <= 80; now++) {
        if (now % 2)
            TK_RECORD(work);
        else
            TK_RECORD_END(work);
        if (now == 70)
            send_all();
    }
}

int main(int argc, char **argv)
{
    static uint64_t memory[TK_RING_SIZE(512, 2048) / 8];
    tk_ring_options options;
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    options.buffer_bytes = 496;
    options.declaration_bytes = 2048;
    options.ticks_per_second = 1000000;
    options.clock = read_clock;
    options.core = core;
    TK_TRACED(tk_recorder_init_ring(memory, sizeof memory, &options, &recorder));
    (argc == 2 && !strcmp(argv[1], "gap") ? gap : rtos)();
    if (argc == 2 && !strcmp(argv[1], "dump"))
        fwrite(memory, 1, sizeof memory, stdout);
    else
        send_all();
    fprintf(stderr, "%u evaluated\n", (unsigned)evaluated);
    return 0;
}
