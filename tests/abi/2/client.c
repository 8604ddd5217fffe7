/* A program of release 1.1: that of 1.0, and then a use of each addition. It never changes. */
#define main client_of_release_1
#include "../1/client.c"
#undef main
#include <tracekit/analysis.h>

_Static_assert(sizeof(tk_module) == 16 + 6 * sizeof(size_t), "its new members took the place of reserved ones");

static void frames(void)
{
    tk_space *space;
    tk_frame frame;
    tk_module module;
    size_t count;
    char text[8];
    CHECK(tk_space_open_process(NULL, &space) == TK_OK);
    CHECK(tk_space_frames(space, tk_space_pin(space, (uintptr_t)frames), 0, &frame, 1, &count, NULL) == TK_OK);
    CHECK(count == 1 && strcmp(frame.function, "frames") == 0 && frame.flags == 0);
    tk_space_close(space);
    CHECK(tk_module_at((uintptr_t)frames, &module) == TK_OK && (uintptr_t)frames - module.start < module.length);
    CHECK(tk_demangle(NULL, "_Z1fi", text, sizeof text) == 6 && strcmp(text, "f(int)") == 0);
}

static void by_name(void)
{
    tk_recorder *recorder;
    const tk_event_type *step = NULL;
    uint64_t now, size = 7;
    tk_folder_options options = {.size = sizeof options, .flags = TK_FOLDER_SHARED};
    CHECK(tk_recorder_open_folder("named", &options, &recorder, NULL) == TK_OK);
    TK_DECLARE(recorder, step, TK_EVENT_SPAN, "step", {TK_U64, "size"});
    CHECK(tk_recorder_now(recorder, &now) == TK_OK && tk_record_at(step, &size, 1, now) == TK_OK);
    CHECK(tk_record_end_at(step, NULL, 0, now + 5) == TK_OK && tk_recorder_close(recorder, NULL) == TK_OK);

    tk_reader *reader;
    const tk_named_event *event;
    const tk_module_options *module;
    tk_run run;
    CHECK(tk_reader_open(NULL, &reader) == TK_OK && tk_reader_add_path(reader, "named", NULL) == TK_OK);
    CHECK(tk_reader_run(reader, 0, &run) == TK_OK && run.process_count == 1);
    CHECK(tk_reader_keep_run(reader, TK_LAST_RUN) == TK_OK);
    do
        CHECK(tk_reader_next_named(reader, &event, NULL) == TK_OK);
    while (event->kind != TK_EVENT_SPAN);
    CHECK(strcmp(event->name, "step") == 0 && event->time_ns == now && tk_event_field(event, "size")->value.u64 == 7);
    CHECK(tk_reader_module(reader, 0, &module) == TK_OK && module->length > 0);

    tk_timeline *timeline;
    tk_output_options output = {.size = sizeof output, .max_rows = 5};
    CHECK(tk_timeline_open_file("named.csv", &output, &timeline, NULL) == TK_OK);
    CHECK(tk_timeline_close(timeline, NULL, NULL) == TK_OK);
    tk_reader_close(reader);
}

int main(void)
{
    frames(), by_name();
    return client_of_release_1();
}
