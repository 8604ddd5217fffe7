/* Records, and reads back by name, by run, and while it is being written:  reading SCENE DIRECTORY [ARGUMENT...] */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <tracekit/trace.h>
#include <unistd.h>

static const char *directory;
static char **arguments;
static tk_recorder *recorder;
static const tk_event_type *step;

#define IS(text, expected) check_at(strcmp(text, expected) == 0, __FILE__, __LINE__, #text, text)

static void begin_recording(uint64_t id, size_t buffer_bytes)
{
    tk_folder_options options = {.size = sizeof options, .id = id, .buffer_bytes = buffer_bytes};
    OK(tk_recorder_open_folder(directory, &options, &recorder, NULL));
    TK_DECLARE(recorder, step, TK_EVENT_SPAN, "step", {TK_U32, "number"});
}

__attribute__((noinline)) static void record_steps(uint32_t first, uint32_t count)
{
    for (uint32_t number = first; number < first + count; number++) {
        TK_RECORD(step, number);
        TK_RECORD_END(step);
    }
}

static tk_reader *open_reader(void)
{
    tk_reader *reader;
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_path(reader, directory, NULL));
    return reader;
}

static const tk_named_event *next(tk_reader *reader, uint32_t kind, const char *name)
{
    const tk_named_event *event;
    OK(tk_reader_next_named(reader, &event, NULL));
    IS(event->name, name);
    CHECK(event->kind == kind);
    return event;
}

/* For the command's tests: a process with this id, whose span lasts until its standard input has a byte or ends. */
static void hold(void)
{
    begin_recording(strtoull(arguments[0], NULL, 10), 8192);
    OK(tk_recorder_attach_thread(recorder, 1));
    TK_RECORD(step, 0);
    CHECK(write(1, "\n", 1) == 1 && read(0, &(char){0}, 1) >= 0);
    TK_RECORD_END(step);
    record_steps(1, (uint32_t)atoi(arguments[1]) - 1);
    OK(tk_recorder_close(recorder, NULL));
}

static tk_status look_up(tk_reader *reader, const tk_named_event *event, int spoils_build_ids, const char *name)
{
    tk_space *space;
    tk_symbol symbol;
    const tk_module_options *module;
    OK(tk_space_open(NULL, &space));
    for (size_t index = 0; tk_reader_module(reader, index, &module) == TK_OK; index++) {
        tk_module_options spoiled = *module;
        spoiled.build_id = (const uint8_t *)"other", spoiled.build_id_len = 5;
        OK(tk_space_add(space, spoils_build_ids ? &spoiled : module));
    }
    uint64_t address = tk_event_field(event, "at")->value.u64;
    tk_status status = tk_space_lookup(space, address, &symbol, NULL);
    tk_module found;
    OK(tk_space_find_module(space, address, &found));
    CHECK(found.build_id_len == (spoils_build_ids ? 5 : 20));
    if (status == TK_OK)
        IS(symbol.name, name);
    tk_space_close(space);
    return status;
}

static void fields(void)
{
    static char path[3001];
    const tk_event_type *load = NULL;
    begin_recording(0, 0);
    OK(tk_recorder_name(recorder, TK_ROW_THREAD, (uint64_t)gettid(), "loader"));
    TK_DECLARE_WITH_END(recorder, load, TK_EVENT_SPAN, ({TK_I32, "result"}), "load", {TK_TEXT, "path"}, {TK_I8, "level"},
                        {TK_CODE, "at"}, {TK_F64, "share"}, {TK_U16, "size"}, {TK_TEXT, "mode"});
    memset(path, 'p', sizeof path - 1);
    TK_RECORD(load, path, -3, (uintptr_t)record_steps, 0.5, 512, path + 2000);
    TK_RECORD_END(load, -70000);
    TK_RECORD(load, 1);
    OK(tk_recorder_close(recorder, NULL));

    tk_reader *reader = open_reader();
    const tk_named_event *event = next(reader, TK_EVENT_SPAN, "load");
    const tk_declared_field declared[] = {{TK_TEXT, "path"}, {TK_I8, "level"}, {TK_CODE, "at"},
                                          {TK_F64, "share"}, {TK_U16, "size"}, {TK_TEXT, "mode"}};
    CHECK(!event->is_end && event->field_count == COUNT(declared));
    for (size_t i = 0; i < COUNT(declared); i++) {
        IS(event->declared[i].name, declared[i].name);
        CHECK(event->declared[i].kind == declared[i].kind && tk_event_field(event, declared[i].name) == &event->fields[i]);
    }
    IS(event->fields[0].value.text.data, path);
    IS(event->fields[5].value.text.data, path + 2000);
    CHECK(event->fields[1].kind == TK_I64 && event->fields[1].value.i64 == -3);
    CHECK(event->fields[3].value.f64 == 0.5 && event->fields[4].value.u64 == 512);
    CHECK(!tk_event_field(event, "siz") && !tk_event_field(event, NULL) && !tk_event_field(NULL, "size"));
    IS(event->process_name, "reading");
    IS(event->thread_name, "loader");
    CHECK(event->id1 == (uint64_t)getpid() && event->process == 0 && event->thread == 0);
    OK(look_up(reader, event, 0, "record_steps"));
    EXPECT(TK_CORRUPT, look_up(reader, event, 1, ""));

    event = next(reader, TK_EVENT_SPAN, "load");
    CHECK(event->is_end && event->field_count == 1 && tk_event_field(event, "result")->value.i64 == -70000);
    CHECK(tk_event_field(next(reader, TK_EVENT_LOST, "lost events"), "count")->value.u64 == 1);
    event = next(reader, TK_EVENT_THREAD_END, "end of thread");
    IS(event->thread_name, "loader");
    tk_reader_close(reader);
}

/* Each argument is a library with a function of the name that follows it. The second may take the place of the first. */
static void plugins(void)
{
    const tk_event_type *call = NULL;
    begin_recording(0, 0);
    TK_DECLARE(recorder, call, TK_EVENT_INSTANT, "call", {TK_CODE, "at"});
    for (char **at = arguments; *at; at += 2) {
        void *library = dlopen(at[0], RTLD_NOW);
        CHECK(library);
        OK(tk_recorder_refresh_modules(recorder));
        TK_RECORD(call, (uintptr_t)dlsym(library, at[1]));
        dlclose(library);
    }
    OK(tk_recorder_close(recorder, NULL));

    tk_reader *reader = open_reader();
    uint64_t version = 0;
    for (char **at = arguments; *at; at += 2) {
        const tk_named_event *event = next(reader, TK_EVENT_INSTANT, "call");
        CHECK(event->modules_version != version);
        version = event->modules_version;
        OK(look_up(reader, event, 0, at[1]));
    }
    tk_reader_close(reader);
}

/* The directory has runs of 1, 2 and 3 steps, by the ids 10, 20 and 30. */
static void runs(void)
{
    const ptrdiff_t picks[] = {0, 1, TK_LAST_RUN};
    for (size_t pick = 0; pick < COUNT(picks); pick++) {
        tk_reader *reader = open_reader();
        tk_run run, earlier = {0};
        for (size_t index = 0; index < 3; index++, earlier = run) {
            OK(tk_reader_run(reader, index, &run));
            CHECK(run.id1 == 10 * (index + 1) && run.process_count == 1);
            CHECK(earlier.end_ns < run.start_ns && run.start_ns < run.end_ns);
        }
        EXPECT(TK_NOT_FOUND, tk_reader_run(reader, 3, &run));
        EXPECT(TK_NOT_FOUND, tk_reader_keep_run(reader, 3));
        OK(tk_reader_keep_run(reader, picks[pick]));
        size_t spans = 0;
        for (const tk_named_event *event; tk_reader_next_named(reader, &event, NULL) == TK_OK;) {
            CHECK(event->id1 == 10 * (pick + 1));
            spans += event->kind == TK_EVENT_SPAN && event->is_end;
        }
        CHECK(spans == pick + 1);
        tk_reader_close(reader);
    }
}

/* Prints the hosts that the sync file does not correct. */
static void unsynced(void)
{
    tk_reader *reader = open_reader();
    const char *host;
    OK(tk_reader_sync_file(reader, arguments[0], NULL));
    for (size_t index = 0; tk_reader_unsynced_host(reader, index, &host) == TK_OK; index++)
        puts(host);
    tk_reader_close(reader);
}

enum { THREADS = 3, STEPS = 20000 };

static void *record_in_bursts(void *unused)
{
    for (uint32_t first = 0; first < STEPS; first += 100, usleep(500))
        record_steps(first, 100);
    return unused;
}

/* The writer is killed in the end, so its last events are only in a .tail file. */
static void follow(void)
{
    tk_reader *reader;
    const tk_named_event *event;
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_follow(reader, directory, NULL));
    EXPECT(TK_NEED_INPUT, tk_reader_next_named(reader, &event, NULL));
    EXPECT(TK_NEED_INPUT, tk_reader_next(reader, &(const tk_event *){0}, NULL));
    pid_t writer = fork();
    if (writer == 0) {
        pthread_t threads[THREADS];
        begin_recording(0, 8192);
        for (size_t i = 1; i < THREADS; i++)
            CHECK(pthread_create(&threads[i], NULL, record_in_bursts, NULL) == 0);
        usleep(600000);
        record_in_bursts(NULL);
        for (size_t i = 1; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        raise(SIGKILL);
    }
    uint64_t counts[THREADS] = {0}, total = 0;
    alarm(120);
    while (total < 2 * THREADS * STEPS) {
        tk_status status = tk_reader_next_named(reader, &event, NULL);
        if (status == TK_NEED_INPUT) {
            usleep(1000);
            continue;
        }
        OK(status);
        if (event->kind != TK_EVENT_SPAN)
            continue;
        CHECK(event->thread < THREADS);
        uint64_t count = counts[event->thread]++;
        CHECK(event->is_end == count % 2 && (event->is_end || event->fields[0].value.u64 == count / 2));
        total++;
    }
    CHECK(waitpid(writer, NULL, 0) == writer);
    OK(tk_reader_stop_following(reader));
    tk_status status;
    while ((status = tk_reader_next_named(reader, &event, NULL)) == TK_OK)
        CHECK(event->kind == TK_EVENT_THREAD_END);
    EXPECT(TK_END_OF_INPUT, status);
    tk_reader_close(reader);
}

/* Whichever allocation fails, that is said, and nothing leaks. */
static void exhaustion(void)
{
    for (size_t fail_at = 1;; fail_at++) {
        watched_heap heap = {.fail_at = fail_at};
        tk_allocator allocator = {.resize = watched_resize, .user = &heap};
        tk_reader *reader = NULL;
        const tk_named_event *event;
        tk_status status = tk_reader_open(&(tk_read_options){.size = sizeof(tk_read_options), .allocator = &allocator}, &reader);
        status = status ? status : tk_reader_follow(reader, directory, NULL);
        status = status ? status : tk_reader_keep_run(reader, TK_LAST_RUN);
        status = status ? status : tk_reader_stop_following(reader);
        while (status == TK_OK)
            status = tk_reader_next_named(reader, &event, NULL);
        tk_reader_close(reader);
        CHECK(heap.live_bytes == 0);
        EXPECT(heap.requests < fail_at ? TK_END_OF_INPUT : TK_NO_MEMORY, status);
        if (heap.requests < fail_at)
            return;
    }
}

static uint64_t count_ticks(void *user) { return ++*(uint64_t *)user; }

/* Sends a ring's packets for one step, and another for each byte of standard input. */
static void packets(void)
{
    static uint64_t memory[1024], ticks;
    tk_ring_options options = {.size = sizeof options, .buffer_bytes = 1024, .clock = count_ticks, .user = &ticks};
    OK(tk_recorder_init_ring(memory, sizeof memory, &options, &recorder));
    TK_DECLARE(recorder, step, TK_EVENT_SPAN, "step", {TK_U32, "number"});
    uint32_t number = 0;
    do {
        char bytes[2048];
        record_steps(number++, 1);
        for (size_t len; tk_recorder_drain(recorder, bytes, sizeof bytes, &len) == TK_OK && len > 0;)
            CHECK(write(1, bytes, len) == (ssize_t)len);
    } while (getchar() != EOF);
}

int main(int argc, char **argv)
{
    const struct { const char *name; void (*play)(void); } scenes[] = {
        {"hold", hold}, {"fields", fields}, {"plugins", plugins},       {"runs", runs},
        {"unsynced", unsynced}, {"follow", follow}, {"exhaustion", exhaustion}, {"packets", packets},
    };
    CHECK(argc >= 3);
    directory = argv[2], arguments = argv + 3;
    for (size_t i = 0; i < COUNT(scenes); i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            return scenes[i].play(), 0;
    return 2;
}
