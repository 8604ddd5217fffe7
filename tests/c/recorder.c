/* Rings and directories through the C interface, read back with the library's own reader. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "check.h"
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tracekit/trace.h>
#include <unistd.h>
#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define VALGRIND_MAKE_MEM_DEFINED(bytes, len) 0
#endif

enum { NUMBER = 40, LOST = 16376, CORE = 16375, RING_BYTES = 1024 };

static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(RING_BYTES, 2048)];
static tk_recorder *recorder;
static const tk_event_type *counted;
static uint64_t ticks;
static volatile sig_atomic_t raises_in_clock, status_in_handler;

static uint64_t next_tick(void *user)
{
    (void)user;
    if (raises_in_clock) {
        raises_in_clock = 0;
        raise(SIGUSR1);
    }
    return ++ticks;
}

static void declare_counted(void)
{
    tk_declaration declaration = {.size = sizeof declaration, .name = "counted", .meaning = TK_EVENT_INSTANT, .number = NUMBER,
                                  .fields = &(tk_declared_field){TK_U32, "count"}, .field_count = 1};
    OK(tk_recorder_declare(recorder, &declaration, &counted));
}

static void make_ring(tk_ring_options options)
{
    options.size = sizeof options;
    options.buffer_bytes = RING_BYTES;
    options.declaration_bytes = 2048;
    options.clock = next_tick;
    ticks = 0;
    CHECK(tk_ring_size(&options) <= sizeof memory);
    OK(tk_recorder_init_ring(memory, sizeof memory, &options, &recorder));
    declare_counted();
}

static tk_status count(uint64_t value) { return tk_record(counted, &value, 1); }

static size_t drain_once(buffer *to, tk_status (*drain)(tk_recorder *, void *, size_t, size_t *))
{
    uint8_t part[TK_DRAIN_BYTES];
    size_t len;
    OK(drain(recorder, part, sizeof part, &len));
    return len ? append(to, part, len) : 0;
}

static buffer drained(tk_status (*drain)(tk_recorder *, void *, size_t, size_t *))
{
    buffer all = {0};
    while (drain_once(&all, drain)) {
    }
    return all;
}

typedef struct totals {
    uint64_t kept, lost, core_changes, last_ticks;
    /* How many events are not the one that the counts before them say. */
    uint64_t misplaced;
} totals;

static totals totals_of(tk_reader *reader)
{
    totals sum = {0};
    const tk_event *event;
    tk_status status;
    while ((status = tk_reader_next(reader, &event, NULL)) == TK_OK) {
        if (event->type == NUMBER) {
            sum.misplaced += event->fields[0].value.u64 != sum.kept++ + sum.lost;
            sum.last_ticks = event->ticks;
        }
        sum.lost += event->type == LOST ? event->fields[0].value.u64 : 0;
        sum.core_changes += event->type == CORE;
    }
    EXPECT(TK_END_OF_INPUT, status);
    tk_reader_close(reader);
    return sum;
}

static tk_reader *reader_of(const void *bytes, size_t len)
{
    /* A dump has the padding of the recorder's own structs. */
    (void)VALGRIND_MAKE_MEM_DEFINED(memory, sizeof memory);
    tk_reader *reader;
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_bytes(reader, "ring", bytes, len));
    return reader;
}

static totals totals_and_free(buffer stream)
{
    totals sum = totals_of(reader_of(stream.bytes, stream.len));
    free(stream.bytes);
    return sum;
}

static void has_every_kind(const void *bytes, size_t len)
{
    tk_reader *reader = reader_of(bytes, len);
    const tk_event *event;
    do
        OK(tk_reader_next(reader, &event, NULL));
    while (event->type != NUMBER + 1);
    const tk_field *field = event->fields;
    CHECK(event->field_count == 12 && event->id1 == 5 && event->ticks_per_second == 1000 && event->ticks == 2);
    CHECK(field[0].value.f64 == -2.5 && field[1].value.u64 == 0x0102030405060708 && field[2].value.i64 == -8);
    CHECK(field[3].value.u64 == (uintptr_t)memory && field[4].value.f32 == 0.25f && field[5].value.u64 == 0xfffffffc);
    CHECK(field[6].value.u64 == 0x0102 && field[7].value.u64 == 0xfffe && field[8].value.u64 == 1 && field[9].value.u64 == 0xff);
    CHECK(!strcmp(field[10].value.text.data, "text") && !strcmp(field[11].value.text.data, "(null)"));
    tk_reader_close(reader);
}

static void every_kind_comes_back_every_way(void)
{
    for (int as_rastro = 0; as_rastro < 2; as_rastro++) {
        make_ring((tk_ring_options){.id = 5, .ticks_per_second = 1000});
        const tk_event_type *all = NULL;
        TK_DECLARE(recorder, all, TK_EVENT_INSTANT, "all", {TK_TEXT, "a"}, {TK_U8, "b"}, {TK_I8, "c"}, {TK_U16, "d"}, {TK_I16, "e"},
                   {TK_I32, "f"}, {TK_U64, "g"}, {TK_I64, "h"}, {TK_F32, "i"}, {TK_F64, "j"}, {TK_POINTER, "k"}, {TK_TEXT, "l"});
        TK_RECORD(all, "text", true, -1, 0x0102, (short)-2, -4, 0x0102030405060708, -8, 0.25f, -2.5, memory, (char *)NULL);
        buffer stream = drained(as_rastro ? tk_recorder_drain_rastro : tk_recorder_drain);
        has_every_kind(stream.bytes, stream.len);
        has_every_kind(memory, sizeof memory);
        free(stream.bytes);
    }
}

static void values_that_do_not_fit_are_a_lost_event(void)
{
    for (int as_rastro = 0; as_rastro < 2; as_rastro++) {
        make_ring((tk_ring_options){0});
        const tk_event_type *reading = NULL;
        TK_DECLARE_WITH_END(recorder, reading, TK_EVENT_SPAN, ({TK_F32, "load"}), "read", {TK_TEXT, "file"}, {TK_U32, "bytes"});
        TK_RECORD(reading, 5, "swapped");
        TK_RECORD(reading, "too few");
        TK_RECORD(reading, "too many", 1, 2);
        TK_RECORD(reading, "not whole", 1.5);
        TK_RECORD_END(reading, 0.5);
        TK_RECORD_END(reading, 1);
        TK_RECORD_END(counted);
        TK_RECORD(reading, "fits", memory);
        TK_RECORD_END(reading, 0.5f);
        TK_RECORD(counted, 7);
        totals dumped = totals_of(reader_of(memory, sizeof memory));
        totals sent = totals_and_free(drained(as_rastro ? tk_recorder_drain_rastro : tk_recorder_drain));
        CHECK(!memcmp(&dumped, &sent, sizeof sent) && sent.kept == 1 && sent.lost == 7);
        OK(tk_recorder_close(recorder, NULL));
    }
}

static void events_of_a_type_that_found_no_room_are_counted(void)
{
    make_ring((tk_ring_options){0});
    const tk_event_type *type = NULL, *before;
    do {
        before = type;
        TK_DECLARE(recorder, type, TK_EVENT_SPAN, "span", {TK_U32, "value"});
    } while (type != before);
    TK_RECORD(type, 1);
    TK_RECORD_END(type);
    EXPECT(TK_DROPPED, tk_record(type, (uint64_t[]){1}, 1));
    OK(count(3));
    totals dumped = totals_of(reader_of(memory, sizeof memory)), sent = totals_and_free(drained(tk_recorder_drain));
    CHECK(!memcmp(&dumped, &sent, sizeof sent) && sent.lost == 3 && sent.kept == 1 && !sent.misplaced);
}

/* The name of the task that the capture says is running at its end. */
static void ends_on_task(const void *bytes, size_t len, const char *wanted)
{
    char name[100] = "";
    tk_reader *reader = reader_of(bytes, len);
    const tk_named_event *event;
    tk_status status;
    while ((status = tk_reader_next_named(reader, &event, NULL)) == TK_OK)
        if (event->kind == TK_EVENT_SWITCH)
            snprintf(name, sizeof name, "%s", event->name);
    EXPECT(TK_END_OF_INPUT, status);
    CHECK(!strcmp(name, wanted));
    tk_reader_close(reader);
}

static void the_running_task_outlives_its_switch(void)
{
    for (uint32_t flags = 0; flags <= TK_RING_OVERWRITE; flags++) {
        make_ring((tk_ring_options){.flags = flags});
        OK(tk_recorder_name(recorder, TK_ROW_TASK, 0, "flasher"));
        OK(tk_record_switch(recorder, 1));
        for (uint64_t i = 0; i < 500; i++)
            i == 250 ? tk_record_switch(recorder, 0) : count(i);
        buffer stream = drained(tk_recorder_drain);
        OK(count(500));
        while (drain_once(&stream, tk_recorder_drain)) {
        }
        ends_on_task(stream.bytes, stream.len, "flasher");
        ends_on_task(memory, sizeof memory, "flasher");
        free(stream.bytes);
    }
}

static void a_name_that_finds_no_room_is_sent_all_the_same(void)
{
    make_ring((tk_ring_options){.flags = TK_RING_OVERWRITE});
    while (tk_recorder_name(recorder, TK_ROW_TASK, 1, "first") == TK_OK) {
    }
    buffer stream = drained(tk_recorder_drain);
    EXPECT(TK_FULL, tk_recorder_name(recorder, TK_ROW_TASK, 1, "second"));
    drain_once(&stream, tk_recorder_drain);
    OK(tk_record_switch(recorder, 1));
    drain_once(&stream, tk_recorder_drain);
    ends_on_task(stream.bytes, stream.len, "second");
    ends_on_task(memory, sizeof memory, "second");
    CHECK(totals_and_free(stream).lost == 0);
    /* Once it is overwritten, a dump has no name rather than the old one. */
    for (uint64_t i = 0; i < 500; i++)
        OK(count(i));
    ends_on_task(memory, sizeof memory, "task 1");
}

static void a_full_ring_counts_what_it_loses(void)
{
    for (uint32_t flags = 0; flags <= TK_RING_OVERWRITE; flags++) {
        make_ring((tk_ring_options){.flags = flags});
        uint64_t dropped = 0, lost;
        for (uint64_t i = 0; i < 500; i++)
            dropped += count(i) == TK_DROPPED;
        OK(tk_recorder_lost(recorder, &lost));
        totals dumped = totals_of(reader_of(memory, sizeof memory)), sent = totals_and_free(drained(tk_recorder_drain));
        CHECK(!memcmp(&dumped, &sent, sizeof sent) && sent.kept >= 40 && sent.kept + sent.lost == 500 && !sent.misplaced);
        CHECK(lost == sent.lost && dropped == (flags ? 0 : lost) && sent.last_ticks == 1 + (flags ? 500 : sent.kept));
    }
}

static void ticks_carry_a_short_clock_past_its_wraps(void)
{
    make_ring((tk_ring_options){.clock_bits = 8});
    for (int i = 0; i < 10; i++) {
        ticks += 199;
        OK(tk_recorder_tick(recorder));
    }
    OK(count(0));
    CHECK(totals_and_free(drained(tk_recorder_drain)).last_ticks == 2002);
}

static void record_in_handler(int number)
{
    (void)number;
    status_in_handler = count(1);
}

static uint32_t mask_signal(void *user)
{
    (void)user;
    sigset_t own, old;
    sigemptyset(&own);
    sigaddset(&own, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &own, &old);
    return (uint32_t)sigismember(&old, SIGUSR1);
}

static void unmask_signal(void *user, uint32_t was_masked)
{
    (void)user;
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, SIGUSR1);
    pthread_sigmask(was_masked ? SIG_BLOCK : SIG_UNBLOCK, &own, NULL);
}

static void a_handler_inside_a_call_is_dropped_unless_hooks_hold_it_back(void)
{
    signal(SIGUSR1, record_in_handler);
    for (int has_hooks = 0; has_hooks < 2; has_hooks++) {
        make_ring(has_hooks ? (tk_ring_options){.enter = mask_signal, .leave = unmask_signal} : (tk_ring_options){0});
        raises_in_clock = 1;
        OK(count(0));
        totals sum = totals_and_free(drained(tk_recorder_drain));
        EXPECT(has_hooks ? TK_OK : TK_DROPPED, status_in_handler);
        CHECK(sum.kept == 1u + (unsigned)has_hooks && sum.lost == !has_hooks && !sum.misplaced);
    }
}

enum { EVENTS = 40000 };
static atomic_int writers;
static _Thread_local uint32_t own_core;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static uint32_t lock(void *user) { return (uint32_t)pthread_mutex_lock(user); }
static void unlock(void *user, uint32_t state) { CHECK(state == 0 && pthread_mutex_unlock(user) == 0); }
static uint32_t core(void *user) { return (void)user, own_core; }

static void *write_many(void *number)
{
    own_core = (uint32_t)(uintptr_t)number;
    for (uint64_t i = 0; i < EVENTS; i++)
        count(i);
    writers--;
    return NULL;
}

static totals drain_beside(int threads, tk_ring_options options)
{
    make_ring(options);
    pthread_t running[2];
    buffer stream = {0};
    writers = threads;
    for (int i = 0; i < threads; i++)
        CHECK(!pthread_create(&running[i], NULL, write_many, (void *)(uintptr_t)(i + 1)));
    for (bool was_writing = true; was_writing;) {
        was_writing = writers > 0;
        while (drain_once(&stream, tk_recorder_drain)) {
        }
        sched_yield();
    }
    for (int i = 0; i < threads; i++)
        pthread_join(running[i], NULL);
    return totals_and_free(stream);
}

static void a_drain_runs_beside_the_writers(void)
{
    for (uint32_t flags = 0; flags <= TK_RING_OVERWRITE; flags++) {
        totals alone = drain_beside(1, (tk_ring_options){.flags = flags});
        CHECK(alone.kept > 0 && alone.kept + alone.lost == EVENTS && !alone.misplaced && !alone.core_changes);
        totals both = drain_beside(2, (tk_ring_options){.flags = flags, .enter = lock, .leave = unlock, .core = core, .user = &mutex});
        CHECK(both.kept + both.lost == 2 * EVENTS && both.core_changes > 0);
    }
}

static void bad_calls_are_refused(void)
{
    tk_ring_options good = {.size = sizeof good, .buffer_bytes = 64, .clock = next_tick}, bad[] = {good, good, good, good};
    bad[0].buffer_bytes = 63, bad[1].clock = NULL, bad[2].clock_bits = 65, bad[3].enter = lock;
    for (size_t i = 0; i < COUNT(bad); i++)
        EXPECT(TK_BAD_ARGUMENT, tk_recorder_init_ring(memory, sizeof memory, &bad[i], &recorder));
    EXPECT(TK_BAD_ARGUMENT, tk_recorder_init_ring(memory + 4, 2000, &good, &recorder));
    EXPECT(TK_TOO_SMALL, tk_recorder_init_ring(memory, tk_ring_size(&good) - 1, &good, &recorder));
    CHECK(tk_ring_size(NULL) == 0 && tk_ring_size(&good) <= TK_RING_SIZE(64, 0));

    make_ring((tk_ring_options){0});
    size_t len;
    EXPECT(TK_BAD_ARGUMENT, tk_record(NULL, NULL, 0));
    EXPECT(TK_BAD_ARGUMENT, tk_record(counted, NULL, 1));
    EXPECT(TK_BAD_ARGUMENT, tk_record(counted, (uint64_t[]){1, 2}, 2));
    EXPECT(TK_BAD_ARGUMENT, tk_record_end(counted, NULL, 0));
    EXPECT(TK_BAD_ARGUMENT, tk_record_switch(NULL, 1));
    EXPECT(TK_BAD_ARGUMENT, tk_recorder_name(recorder, 9, 0, "name"));
    EXPECT(TK_BAD_ARGUMENT, tk_recorder_attach_thread(recorder, 0));
    EXPECT(TK_TOO_SMALL, tk_recorder_drain(recorder, (uint8_t[255]){0}, 255, &len));
    EXPECT(TK_BAD_ARGUMENT, tk_record_task(recorder, 1, 0, 0));
    EXPECT(TK_BAD_ARGUMENT, tk_record_object(recorder, 1, TK_OBJECT_MUTEX, 99, 0));
    for (int as_rastro = 0; as_rastro < 2; as_rastro++) {
        make_ring((tk_ring_options){0});
        free(drained(as_rastro ? tk_recorder_drain_rastro : tk_recorder_drain).bytes);
        EXPECT(TK_BAD_ARGUMENT, (as_rastro ? tk_recorder_drain : tk_recorder_drain_rastro)(recorder, (uint8_t[256]){0}, 256, &len));
    }
    make_ring((tk_ring_options){0});

    tk_declared_field text = {TK_TEXT, "text"}, odd = {3, "odd"}, many[13];
    for (size_t i = 0; i < COUNT(many); i++)
        many[i] = text;
    const size_t size = sizeof(tk_declaration);
    tk_declaration wrong[] = {
        {size, "no meaning", NULL, 0, NULL, 0, 0, 0},
        {size, "taken", NULL, 0, NULL, 0, TK_EVENT_INSTANT, NUMBER},
        {size, "its end is taken", NULL, 0, NULL, 0, TK_EVENT_SPAN, NUMBER - 1},
        {size, "its end is reserved", NULL, 0, NULL, 0, TK_EVENT_SPAN, 16351},
        {size, "no number to plot", &text, 1, NULL, 0, TK_EVENT_COUNTER, 0},
        {size, "no id", &text, 1, NULL, 0, TK_EVENT_FLOW, 0},
        {size, "an instant has no end", NULL, 0, &text, 1, TK_EVENT_INSTANT, 0},
        {size, "unknown kind", &odd, 1, NULL, 0, TK_EVENT_INSTANT, 0},
        {size, "nine texts", many, 9, NULL, 0, TK_EVENT_INSTANT, 0},
        {size, "thirteen fields", many, 13, NULL, 0, TK_EVENT_INSTANT, 0},
        {size, NULL, NULL, 0, NULL, 0, TK_EVENT_INSTANT, 0},
    };
    const tk_event_type *type = NULL;
    for (size_t i = 0; i < COUNT(wrong); i++)
        check_at(tk_recorder_declare(recorder, &wrong[i], &type) == TK_BAD_ARGUMENT && !type, __FILE__, __LINE__, "accepted", wrong[i].name);

    int declared = 0;
    tk_status status;
    while ((status = tk_recorder_declare(recorder, &(tk_declaration){size, "span", many, 2, NULL, 0, TK_EVENT_SPAN, 0}, &type)) == TK_OK)
        declared++;
    CHECK(status == TK_FULL && declared >= 6);
    OK(tk_record_end(type, NULL, 0));
    OK(count(0));
    CHECK(totals_and_free(drained(tk_recorder_drain)).kept == 1);
}

static totals totals_of_folder(const char *directory)
{
    tk_reader *reader;
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_path(reader, directory, NULL));
    return totals_of(reader);
}

static void a_folder_is_readable_while_open_and_after_a_fork(void)
{
    char directory[] = "/tmp/tracekit-XXXXXX";
    CHECK(mkdtemp(directory));
    watched_heap heap = {0};
    tk_allocator allocator = {watched_resize, &heap};
    tk_folder_options options = {.size = sizeof options, .allocator = &allocator, .buffer_bytes = 8192, .flags = TK_FOLDER_ANY_ID | TK_FOLDER_PRIVATE};
    OK(tk_recorder_open_folder(directory, &options, &recorder, NULL));
    declare_counted();
    size_t requests = heap.requests;
    OK(tk_recorder_attach_thread(recorder, 77));
    EXPECT(TK_BAD_ARGUMENT, tk_recorder_attach_thread(recorder, 78));
    errno = EDOM;
    for (uint64_t i = 0; i < 3000; i++)
        OK(count(i));
    CHECK(errno == EDOM && heap.requests == requests);
    totals so_far = totals_of_folder(directory);
    CHECK(so_far.kept == 3000 && !so_far.lost && !so_far.misplaced);

    int status;
    if (fork() == 0) {
        status = count(3000);
        _exit(status || tk_recorder_close(recorder, NULL));
    }
    CHECK(wait(&status) > 0 && status == 0);
    OK(tk_recorder_close(recorder, NULL));
    CHECK(totals_of_folder(directory).kept == 3001 && heap.live_bytes == 0);

    int files = 0;
    DIR *listing = opendir(directory);
    struct stat file;
    CHECK(fstatat(dirfd(listing), "rastro-0-77.rst", &file, 0) == 0 && (file.st_mode & 0777) == 0600);
    for (struct dirent *entry; (entry = readdir(listing));)
        files += unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    CHECK(files == 4 && !closedir(listing) && !rmdir(directory));

    tk_error error;
    EXPECT(TK_IO, tk_recorder_open_folder("/dev/null/traces", NULL, &recorder, &error));
    CHECK(!strcmp(error.message, "/dev/null/traces: cannot write: Not a directory"));
    EXPECT(TK_BAD_ARGUMENT, tk_recorder_open_folder(directory, &(tk_folder_options){.size = sizeof options, .max_bytes = 9}, &recorder, NULL));
}

int main(void)
{
    /* First, since qemu-user cannot always fork once there have been threads. */
    a_folder_is_readable_while_open_and_after_a_fork();
    every_kind_comes_back_every_way();
    values_that_do_not_fit_are_a_lost_event();
    events_of_a_type_that_found_no_room_are_counted();
    the_running_task_outlives_its_switch();
    a_name_that_finds_no_room_is_sent_all_the_same();
    a_full_ring_counts_what_it_loses();
    ticks_carry_a_short_clock_past_its_wraps();
    a_handler_inside_a_call_is_dropped_unless_hooks_hold_it_back();
    a_drain_runs_beside_the_writers();
    bad_calls_are_refused();
    return 0;
}
