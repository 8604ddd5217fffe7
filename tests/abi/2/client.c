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

static void add_weight(void *sum, const tk_stack *stack) { *(uint64_t *)sum += stack->weight * stack->depth; }

static void stacks(void)
{
    tk_unwinder *unwinder;
    uint64_t taken[32], found[32], memory[256], sum = 0;
    CHECK(tk_unwinder_open(&(tk_unwinder_options){.size = sizeof(tk_unwinder_options)}, &unwinder, NULL) == TK_OK);
    size_t depth = tk_unwind(unwinder, NULL, taken, 32);
    CHECK(depth > 2 && taken[depth] == 0);
    tk_saved_stack saved = {.size = sizeof saved, .bytes = memory, .pc = taken[0] - 1};
    CHECK(tk_unwind_saved(unwinder, &saved, found, 32) == 2 && found[0] == taken[0] && found[1] == TK_STACK_CUT);
    tk_unwinder_close(unwinder);

    tk_stacks *table;
    CHECK(tk_stacks_init(memory, sizeof memory, &table) == TK_OK && tk_stacks_add(table, taken, 2, 5, NULL) == TK_OK);
    CHECK(tk_stacks_each(table, add_weight, &sum) == TK_OK && sum == 10);

    tk_profile *profile;
    tk_profile_options options = {.size = sizeof options, .weight_name = "cpu", .weight_unit = "nanoseconds"};
    CHECK(tk_profile_open(&options, &profile) == TK_OK && tk_profile_add(profile, taken, depth, 5) == TK_OK);
    CHECK(tk_profile_write(profile, "cpu.pprof", NULL, NULL) == TK_OK);
    tk_profile_close(profile);

    tk_recorder *recorder;
    const tk_event_type *sample = NULL;
    CHECK(tk_recorder_open_folder("stacks", NULL, &recorder, NULL) == TK_OK);
    TK_DECLARE(recorder, sample, TK_EVENT_INSTANT, "sample", {TK_STACK, "stack"});
    TK_RECORD(sample, taken);
    CHECK(tk_record_jit_code(recorder, 0x1000, 16, "method", 0) == TK_OK);
    CHECK(tk_recorder_detach_thread(recorder) == TK_OK && tk_recorder_close(recorder, NULL) == TK_OK);

    tk_reader *reader;
    const tk_named_event *event;
    CHECK(tk_reader_open(NULL, &reader) == TK_OK && tk_reader_add_path(reader, "stacks", NULL) == TK_OK);
    CHECK(tk_reader_next_named(reader, &event, NULL) == TK_OK && event->declared[0].kind == TK_STACK);
    CHECK(tk_reader_stack(reader, event->fields[0].value.u64, found, 32) == depth && found[1] == taken[1]);
    tk_reader_close(reader);
}

static uint64_t count_up(void *ticks) { return ++*(uint64_t *)ticks; }

static void kernel_events(void)
{
    static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(1024, 0)];
    static const char build[] = "build";
    uint8_t packets[1024];
    uint64_t ticks = 0;
    tk_recorder *recorder;
    tk_ring_options options = {.size = sizeof options, .buffer_bytes = 1024, .clock = count_up, .user = &ticks};
    CHECK(tk_recorder_init_ring(memory, sizeof memory, &options, &recorder) == TK_OK);
    CHECK(tk_recorder_identify(recorder, build, sizeof build) == TK_OK);
    CHECK(tk_recorder_name(recorder, TK_NAME_OBJECT, 1, "bus") == TK_OK);
    CHECK(tk_record_task(recorder, 7, TK_TASK_CREATED, 2) == TK_OK && tk_record_priority_switch(recorder, 7, 2) == TK_OK);
    CHECK(tk_record_object(recorder, 1, TK_OBJECT_MUTEX, TK_ACTION_TOOK, 0) == TK_OK);
    CHECK(tk_recorder_drain(recorder, packets, sizeof packets, &len) == TK_OK);
    FILE *file = fopen("board.bin", "wb");
    CHECK(file && fwrite(packets, 1, len, file) == len && fclose(file) == 0);

    tk_reader *reader;
    const tk_event_batch *batch;
    size_t objects = 0;
    CHECK(tk_reader_open(NULL, &reader) == TK_OK && tk_reader_add_path(reader, "board.bin", NULL) == TK_OK);
    while (tk_reader_next_batch(reader, &batch, NULL) == TK_OK)
        for (size_t at = 0; at < batch->count; at++)
            objects += batch->types[at] == 16362 && batch->field_starts[at + 1] - batch->field_starts[at] == 4;
    CHECK(objects == 1);
    tk_reader_close(reader);
    CHECK(tk_lock_report_write("locks.json", &(tk_lock_report_options){.size = sizeof(tk_lock_report_options), .source = "board.bin"},
                               NULL) == TK_OK);
}

int main(void)
{
    frames(), by_name(), stacks(), kernel_events();
    return client_of_release_1();
}
