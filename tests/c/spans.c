/* Records what the outputs must cope with:  spans SCENE COUNT DIRECTORY */
#include "check.h"
#include <tracekit/trace.h>

static tk_recorder *recorder;

/* The names that tracekit's own views give to waits, collections and losses. */
static void namesakes(void)
{
    static const tk_event_type *sweeping, *waiting, *gap;
    TK_DECLARE(recorder, sweeping, TK_EVENT_SPAN, "Garbage Collection");
    TK_DECLARE(recorder, waiting, TK_EVENT_SPAN, "wait", {TK_U32, "lock"});
    TK_DECLARE(recorder, gap, TK_EVENT_INSTANT, "lost events", {TK_U32, "count"}, {TK_TEXT, "TracekitKind"});
    TK_RECORD(sweeping);
    TK_RECORD_END(sweeping);
    TK_RECORD(waiting, 7);
    TK_RECORD_END(waiting);
    TK_RECORD(gap, 500, "loss");
}

/* Three requests, each with `count` lookups that never end. */
static void missing_ends(uint32_t count)
{
    static const tk_event_type *request, *lookup;
    TK_DECLARE(recorder, request, TK_EVENT_SPAN, "request");
    TK_DECLARE(recorder, lookup, TK_EVENT_SPAN, "cache lookup");
    for (int round = 0; round < 3; round++) {
        TK_RECORD(request);
        for (uint32_t i = 0; i < count; i++)
            TK_RECORD(lookup);
        TK_RECORD_END(request);
    }
}

/* After `count` spans, fields that have not been seen yet, with names that trouble some reader. */
static void late_fields(uint32_t count)
{
    static const tk_event_type *work, *move;
    TK_DECLARE(recorder, work, TK_EVENT_SPAN, "work");
    TK_DECLARE(recorder, move, TK_EVENT_INSTANT, "move", {TK_U32, "pos.x"}, {TK_U32, "pos_x"}, {TK_U32, "date"},
               {TK_U32, "PajeNewEvent"});
    for (uint32_t i = 0; i < count; i++) {
        TK_RECORD(work);
        TK_RECORD_END(work);
    }
    TK_RECORD(move, 1, 2, 3, 4);
}

/* The same events `count` times. The fields are of every kind, and not in the order in which they are stored. */
static void repeats(uint32_t count)
{
    static const tk_event_type *mixed, *level, *job;
    TK_DECLARE_WITH_END(recorder, mixed, TK_EVENT_SPAN, ({TK_I16, "status"}), "mixed", {TK_TEXT, "text"}, {TK_I8, "i8"},
                        {TK_F32, "f32"}, {TK_I32, "i32"}, {TK_U8, "u8"}, {TK_I64, "i64"}, {TK_I16, "i16"},
                        {TK_F64, "f64"}, {TK_U32, "u32"}, {TK_TEXT, "empty"});
    TK_DECLARE(recorder, level, TK_EVENT_COUNTER, "level", {TK_I32, "low"}, {TK_U64, "high"});
    TK_DECLARE_WITH_END(recorder, job, TK_EVENT_FLOW, ({TK_I32, "id"}), "job", {TK_I32, "id"});
    for (uint32_t i = 0; i < count; i++) {
        TK_RECORD(mixed, "a \"b\"\t", -1, 0.1f, -3, 200, -4, -2, 0.25, 4000000000u, "");
        TK_RECORD(level, -6, 7);
        TK_RECORD(job, -8);
        TK_RECORD_END(job, -8);
        TK_RECORD_END(mixed, -5);
    }
}

static void tasks(uint32_t count)
{
    static const tk_event_type *work;
    TK_DECLARE(recorder, work, TK_EVENT_SPAN, "work");
    for (uint32_t task = 1; task <= count; task++) {
        OK(tk_record_switch(recorder, task));
        TK_RECORD(work);
        TK_RECORD_END(work);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    uint32_t count = (uint32_t)atoi(argv[2]);
    OK(tk_recorder_open_folder(argv[3], NULL, &recorder, NULL));
    if (strcmp(argv[1], "namesakes") == 0)
        namesakes();
    else if (strcmp(argv[1], "missing-ends") == 0)
        missing_ends(count);
    else if (strcmp(argv[1], "late-fields") == 0)
        late_fields(count);
    else if (strcmp(argv[1], "repeats") == 0)
        repeats(count);
    else
        tasks(count);
    OK(tk_recorder_close(recorder, NULL));
    return 0;
}
