/* Reads a recording by name, and draws the spans of one name, with one field:  to_perfetto TRACE SPAN FIELD OUT.pftrace */
#include <stdio.h>
#include <string.h>
#include <tracekit/analysis.h>

#define CHECK(call) if ((call) != TK_OK) return fprintf(stderr, "%s\n", error.status ? error.message : #call " failed"), 1

int main(int argc, char **argv)
{
    static tk_timeline_container tracks[1 << 20]; /* by thread; 0 until its first span */
    tk_error error = {0};
    tk_reader *reader;
    tk_timeline *out;
    tk_timeline_type thread, span;
    tk_timeline_value value;
    tk_timeline_extras extra = {.count = 1};
    const tk_named_event *event;
    if (argc != 5) return fputs("usage: to_perfetto TRACE SPAN FIELD OUT.pftrace\n", stderr), 2;
    CHECK(tk_reader_open(NULL, &reader));
    CHECK(tk_reader_add_path(reader, argv[1], &error));
    CHECK(tk_timeline_open_file(argv[4], NULL, &out, &error));
    CHECK(tk_timeline_define_container_type(out, TK_TIMELINE_ROOT, "Thread", &thread));
    CHECK(tk_timeline_define_state_type(out, thread, "Span", &span));
    CHECK(tk_timeline_define_value(out, span, argv[2], TK_TIMELINE_NO_COLOR, NULL, &value));
    CHECK(tk_timeline_define_fields(out, (const char *[]){argv[3]}, 1, &extra.list));

    for (tk_status status; (status = tk_reader_next_named(reader, &event, &error)) != TK_END_OF_INPUT;) {
        CHECK(status);
        if (event->kind != TK_EVENT_SPAN || strcmp(event->name, argv[2]) != 0) continue;
        CHECK(event->thread < sizeof tracks / sizeof *tracks ? TK_OK : TK_FULL);
        tk_timeline_container *track = &tracks[event->thread];
        if (!*track) CHECK(tk_timeline_create_container(out, event->time_ns, TK_TIMELINE_ROOT, thread, event->thread_name, NULL, track));
        const tk_timeline_extras *extras = (extra.fields = tk_event_field(event, argv[3])) ? &extra : NULL;
        CHECK(event->is_end ? tk_timeline_pop_state(out, event->time_ns, *track, span, extras)
                            : tk_timeline_push_state(out, event->time_ns, *track, value, extras));
    }
    tk_reader_close(reader);
    CHECK(tk_timeline_close(out, NULL, &error));
}
