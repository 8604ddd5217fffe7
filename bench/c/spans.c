/* `spans COUNT DIRECTORY`: our side of peers/span_loop.h. */
#define _POSIX_C_SOURCE 200809L
#include "../peers/span_loop.h"
#include "require.h"
#include <tracekit/trace.h>

static const tk_event_type *step;

static void record_span(void)
{
    TK_RECORD(step);
    TK_RECORD_END(step);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    tk_recorder *recorder;
    uint64_t lost;
    REQUIRE(tk_recorder_open_folder(argv[2], NULL, &recorder, NULL));
    TK_DECLARE(recorder, step, TK_EVENT_SPAN, "step");
    time_spans(argv[1], record_span);
    REQUIRE(tk_recorder_lost(recorder, &lost));
    REQUIRE(tk_recorder_close(recorder, NULL));
    return lost != 0;
}
