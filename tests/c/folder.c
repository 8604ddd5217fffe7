/* What can befall a program that records:  directory SCENE DIRECTORY [ARGUMENT...]
 * Each scene prints how many events it tried to record, and how many of them were lost. */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <tracekit/trace.h>
#include <unistd.h>

/* A sanitizer has its own calloc, and much memory. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED 1
#else
#define IS_SANITIZED 0
#endif

static tk_recorder *recorder;
static const tk_event_type *step;
static char **arguments;
/* Shared with children. */
static struct { atomic_ulong tried, dropped; atomic_bool stop; } *counts;

static void record(uint64_t value)
{
    counts->dropped += tk_record(step, &value, 1) != TK_OK;
    counts->tried++;
}

static void *record_many(void *count)
{
    for (uintptr_t i = 0; i < (uintptr_t)count && !counts->stop; i++)
        record(i);
    return NULL;
}

static bool has_files(const char *pattern)
{
    char path[4096];
    glob_t found;
    snprintf(path, sizeof path, "%s/%s", arguments[-1], pattern);
    bool has_any = glob(path, 0, NULL, &found) == 0;
    globfree(&found);
    return has_any;
}

static pthread_t start(void *(*work)(void *), uintptr_t argument)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, work, (void *)argument));
    return thread;
}

/* These take the place of libc's, to play a disk with this much room. */
static atomic_long disk_bytes = 1L << 30;
static _Thread_local bool stalls_in_write;
static sem_t is_stalled, may_go_on;

int statfs64(const char *path, struct statfs64 *status)
{
    enum { EXT4 = 0xef53, ZFS = 0x2fc12fc1 };
    (void)path;
    *status = (struct statfs64){.f_type = getenv("COPY_ON_WRITE") ? ZFS : EXT4, .f_bsize = 1, .f_bavail = (fsblkcnt64_t)disk_bytes};
    return 0;
}

ssize_t pwrite64(int file, const void *bytes, size_t len, off64_t offset)
{
    if (stalls_in_write) {
        stalls_in_write = false;
        sem_post(&is_stalled);
        sem_wait(&may_go_on);
    }
    len = len < (size_t)disk_bytes ? len : (size_t)disk_bytes;
    disk_bytes -= (long)len;
    return len == 0 ? (errno = ENOSPC, -1) : syscall(SYS_pwrite64, file, bytes, len, offset);
}

int posix_fallocate64(int file, off64_t offset, off64_t len) { return len > disk_bytes ? ENOSPC : ftruncate(file, offset + len); }

static void killed(void)
{
    pid_t child = fork();
    if (child == 0) {
        start(record_many, UINTPTR_MAX);
        record_many((void *)UINTPTR_MAX);
    }
    while (counts->tried < strtoul(arguments[0], NULL, 10))
        sched_yield();
    CHECK(!kill(child, SIGKILL) && wait(NULL) == child);
}

static void threads(void)
{
    CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}));
    for (unsigned long left = strtoul(arguments[0], NULL, 10); left > 0; left -= 4) {
        pthread_t batch[] = {start(record_many, 3), start(record_many, 3), start(record_many, 3), start(record_many, 3)};
        for (size_t i = 0; i < COUNT(batch); i++)
            pthread_join(batch[i], NULL);
    }
    unsigned long resident_pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fscanf(sizes, "%*u %lu", &resident_pages) == 1 && (resident_pages < 2000 || IS_SANITIZED));
}

static void *start_threads(void *unused)
{
    while (!counts->stop)
        pthread_join(start(record_many, 1), NULL);
    return unused;
}

/* The other thread is often holding the library's lock at the fork. */
static void forks(void)
{
    record(0);
    pthread_t busy = start(start_threads, 0);
    for (int i = 0; i < 40; i++) {
        int status;
        if ((i % 2 ? fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) == 0) {
            record_many((void *)5);
            _exit(i % 4 == 1 ? tk_recorder_close(recorder, NULL) : 0);
        }
        CHECK(wait(&status) > 0 && status == 0);
        record(1);
    }
    counts->stop = true;
    pthread_join(busy, NULL);
}

static void full_disk(void)
{
    disk_bytes = 300000;
    record_many((void *)50000);
    pthread_join(start(record_many, 100), NULL);
}

static void disk_freed(void)
{
    full_disk();
    disk_bytes = 1L << 30;
    usleep(110000);
    unsigned long dropped = counts->dropped;
    record_many((void *)50000);
    CHECK(counts->dropped == dropped);
}

static void size_limit(void)
{
    CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, 300000}));
    record_many((void *)50000);
    CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000}));
    pthread_join(start(record_many, 100), NULL);
}

static void capped(void)
{
    if (fork() == 0)
        _exit(record_many((void *)100000) != NULL);
    for (int i = 0; i < 20; i++)
        pthread_join(start(record_many, 10000), NULL);
    wait(NULL);
    /* These can make no file at all. */
    for (int i = 0; i < 20; i++)
        if (fork() == 0 || wait(NULL) < 0)
            _exit(record_many((void *)1) != NULL);
}

void *__libc_calloc(size_t count, size_t size);
static bool traces_calloc;

#if !IS_SANITIZED
void *calloc(size_t count, size_t size)
{
    if (traces_calloc)
        record(size);
    return __libc_calloc(count, size);
}
#endif

/* With so many keys, glibc allocates at a thread's first event. */
static void allocation_hook(void)
{
    traces_calloc = true;
    pthread_join(start(record_many, 1), NULL);
    traces_calloc = false;
}

static atomic_int handled;

static void record_in_handler(int number)
{
    record((uint64_t)number);
    handled++;
}

static void signals(void)
{
    OK(tk_recorder_attach_thread(recorder, 77));
    signal(SIGALRM, record_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    const tk_event_type *outer = NULL;
    TK_DECLARE(recorder, outer, TK_EVENT_SPAN, "outer");
    TK_SCOPE(outer);
    /* Until a handler has come in the middle of an event. */
    while (handled < 200 || !has_files("*-77-1.rst"))
        record_many((void *)1000);
    signal(SIGALRM, SIG_IGN);
}

static pthread_key_t late_key;

static void record_late(void *unused)
{
    (void)unused;
    record(2);
}

static void *be_cancelled(void *unused)
{
    pthread_setspecific(late_key, &late_key);
    pthread_cancel(pthread_self());
    record_many((void *)20000);
    pthread_testcancel();
    abort();
    return unused;
}

/* Flushing is no cancellation point, and a later key's destructor still finds the thread's file. */
static void cancelled(void)
{
    pthread_key_create(&late_key, record_late);
    pthread_join(start(be_cancelled, 0), NULL);
}

static void *record_and_linger(void *microseconds)
{
    record(0);
    usleep((useconds_t)(uintptr_t)microseconds);
    return NULL;
}

static void closed_under_exiting_threads(void)
{
    for (uintptr_t i = 0; i < 50; i++)
        pthread_detach(start(record_and_linger, 50 * i));
    while (counts->tried < 50)
        sched_yield();
    OK(tk_recorder_close(recorder, NULL));
    recorder = NULL;
    usleep(10000);
}

static void record_at_exit(void)
{
    uint64_t lost;
    EXPECT(TK_DROPPED, tk_record(step, (uint64_t[]){0}, 1));
    CHECK(tk_recorder_lost(recorder, &lost) == TK_OK && lost == counts->dropped + 1);
}

/* Another recorder then takes over the threads' buffers, and must get none of this one's events. */
static void closed_under_recording_threads(void)
{
    pthread_t running[] = {start(record_many, UINTPTR_MAX), start(record_many, UINTPTR_MAX), start(record_many, UINTPTR_MAX)};
    record(0);
    while (counts->tried < 20000)
        sched_yield();
    OK(tk_recorder_close(recorder, NULL));
    tk_recorder *other;
    const tk_event_type *late = NULL;
    OK(tk_recorder_open_folder(arguments[-1], NULL, &other, NULL));
    OK(tk_record_switch(other, 1));
    EXPECT(TK_DROPPED, tk_recorder_declare(recorder, &(tk_declaration){.size = sizeof(tk_declaration), .name = "late", .meaning = TK_EVENT_INSTANT}, &late));
    record(0);
    counts->stop = true;
    for (size_t i = 0; i < COUNT(running); i++)
        pthread_join(running[i], NULL);
    OK(tk_recorder_close(other, NULL));
    atexit(record_at_exit);
}

static void *stall_at_exit(void *unused)
{
    record(0);
    stalls_in_write = true;
    return unused;
}

/* Threads come and go while another is held in the last write of its file. */
static void slow_disk(void)
{
    sem_init(&is_stalled, 0, 0);
    sem_init(&may_go_on, 0, 0);
    pthread_t stalled = start(stall_at_exit, 0);
    sem_wait(&is_stalled);
    alarm(60);
    for (int i = 0; i < 10; i++)
        pthread_join(start(record_many, 10000), NULL);
    sem_post(&may_go_on);
    pthread_join(stalled, NULL);
}

/* On a copy-on-write disk, the program is killed at a time when it must have no mapped file to store to. */
static void nearly_full_disk(void)
{
    if (fork() == 0) {
        record_many((void *)10);
        CHECK(has_files("*-[1-9]*.rst.tail"));
        disk_bytes = 1L << 20;
        usleep(110000);
        record_many((void *)1000);
        pthread_join(start(record_many, 10), NULL);
        char pattern[64];
        snprintf(pattern, sizeof pattern, "*-%d-%d.rst.tail", getpid(), getpid());
        CHECK(!has_files(pattern));
        disk_bytes = 1L << 30;
        record_many((void *)10);
        CHECK(has_files(pattern));
        raise(SIGKILL);
    }
    int status;
    CHECK(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void *record_and_stay(void *has_recorded)
{
    record(0);
    sem_post(has_recorded);
    pause();
    return NULL;
}

static void children_exit(void)
{
    OK(tk_recorder_name(recorder, TK_ROW_PROCESS, 0, "server"));
    OK(tk_recorder_name(recorder, TK_ROW_THREAD, 0, "listener"));
    OK(tk_recorder_name(recorder, TK_ROW_TASK, 7, "old name"));
    OK(tk_recorder_name(recorder, TK_ROW_TASK, 7, "acceptor"));
    for (int i = 0; i < 3; i++)
        if (fork() == 0 || wait(NULL) < 0) {
            sem_t has_recorded;
            sem_init(&has_recorded, 0, 0);
            OK(tk_record_switch(recorder, 7));
            record(0);
            start(record_and_stay, (uintptr_t)&has_recorded);
            sem_wait(&has_recorded);
            exit(0);
        }
}

/* Like workers that have given up their rights. */
static void children_with_no_files(void)
{
    for (int i = 0; i < 4; i++)
        if (fork() == 0 || wait(NULL) < 0) {
            CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}));
            record_many((void *)1000);
            _exit(i % 2 ? raise(SIGKILL) : 0);
        }
    uint64_t lost;
    CHECK(tk_recorder_lost(recorder, &lost) == TK_OK && lost == 4000);
}

/* Each argument is a length. */
static void long_texts(void)
{
    static char first[10000], second[10000];
    const tk_event_type *pair = NULL;
    TK_DECLARE(recorder, pair, TK_EVENT_INSTANT, "pair", {TK_TEXT, "a"}, {TK_U8, "n"}, {TK_TEXT, "b"});
    for (char **argument = arguments; *argument; argument++) {
        size_t len = strtoul(*argument, NULL, 10);
        for (size_t i = 0; i < sizeof first; i++)
            first[i] = (char)(i < len ? 'a' + i % 26 : 0), second[i] = (char)(i < len / 2 * 2 ? "\xc3\xa9"[i % 2] : 0);
        TK_RECORD(pair, first, 5, second);
    }
}

/* Each value is the event's place in the trace. */
static void given_times(void)
{
    const uint64_t hour_ns = UINT64_C(3600000000000);
    uint64_t between_ns;
    record(2);
    OK(tk_recorder_now(recorder, &between_ns));
    usleep(1);
    record(4);
    OK(tk_record_at(step, (uint64_t[]){0}, 1, 5));
    OK(tk_record_at(step, (uint64_t[]){1}, 1, between_ns - 2 * hour_ns));
    OK(tk_record_at(step, (uint64_t[]){3}, 1, between_ns));
    OK(tk_record_at(step, (uint64_t[]){5}, 1, UINT64_MAX));
    OK(tk_record_at(step, (uint64_t[]){6}, 1, 7));
    EXPECT(TK_BAD_ARGUMENT, tk_record_end_at(step, NULL, 0, between_ns));
}

/* The device's span begins inside the thread's, and ends after it. Another has a given time at its beginning only. */
static void overlapping_spans(void)
{
    const tk_event_type *launch = NULL, *kernel = NULL;
    uint64_t began_ns;
    TK_DECLARE(recorder, launch, TK_EVENT_SPAN, "launch");
    TK_DECLARE(recorder, kernel, TK_EVENT_SPAN, "kernel");
    TK_RECORD(launch);
    OK(tk_recorder_now(recorder, &began_ns));
    usleep(100);
    TK_RECORD_END(launch);
    OK(tk_record_at(kernel, NULL, 0, began_ns + 1));
    OK(tk_record_at(launch, NULL, 0, began_ns + 2));
    TK_RECORD_END(launch);
    OK(tk_record_end_at(kernel, NULL, 0, began_ns + 1 + UINT64_C(100000000000)));
}

static volatile sig_atomic_t is_child;

static void fork_in_handler(int number)
{
    (void)number;
    if (handled++ < 40 && fork() == 0) {
        is_child = true;
        usleep(1000);
    }
}

/* Each child finishes its parent's event when the parent is far past it. */
static void forks_in_a_handler(void)
{
    signal(SIGALRM, fork_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    uint64_t value = 0;
    for (; handled < 50 || is_child; value++) {
        tk_record(step, &value, 1);
        if (is_child)
            _exit(0);
    }
    signal(SIGALRM, SIG_IGN);
    while (wait(NULL) > 0) {}
    counts->tried = value;
}

static void *record_on_a_small_stack(void *all_started)
{
    pthread_barrier_wait(all_started);
    return record_many((void *)20000);
}

/* There is room for the threads' buffers, but not for another of the library's stacks. */
static void no_address_space(void)
{
    pthread_t running[8];
    pthread_attr_t small;
    pthread_barrier_t all_started;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16384);
    pthread_barrier_init(&all_started, NULL, COUNT(running));
    unsigned long pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fscanf(sizes, "%lu", &pages) == 1);
    rlim_t limit = pages * (rlim_t)getpagesize() + (3 << 20);
    CHECK(IS_SANITIZED || !setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}));
    for (size_t i = 0; i < COUNT(running); i++)
        CHECK(!pthread_create(&running[i], &small, record_on_a_small_stack, &all_started));
    for (size_t i = 0; i < COUNT(running); i++)
        pthread_join(running[i], NULL);
}

static uint64_t wall_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

/* Each event has the wall's time from just before it, so the next one's is from after it. */
static void timed(void)
{
    for (useconds_t pause = 0; pause < 150000; pause += 1 + pause / 2) {
        usleep(pause);
        record(wall_ns());
        record(wall_ns());
    }
}

__attribute__((noinline)) static void mark_code(const void *address)
{
    static const tk_event_type *call;
    if (!call)
        TK_DECLARE(recorder, call, TK_EVENT_SPAN, NULL, {TK_CODE, "function"});
    TK_SCOPE(call, address);
}

/* The second library is likely to be loaded where the first was. */
static void modules(void)
{
    mark_code((const char *)(uintptr_t)mark_code + 4);
    mark_code((const void *)(uintptr_t)qsort);
    mark_code(counts);
    for (char **library = arguments; *library; library += 2) {
        void *handle = dlopen(library[0], RTLD_NOW);
        CHECK(handle);
        if (!getenv("NO_REFRESH"))
            OK(tk_recorder_refresh_modules(recorder));
        mark_code(dlsym(handle, library[1]));
        dlclose(handle);
    }
}

static void *_Atomic plugin_function;

static void *mark_plugin(void *unused)
{
    while (!counts->stop)
        mark_code(plugin_function);
    return unused;
}

/* Libraries are unloaded under a thread that keeps recording their addresses. At last none is there. */
static void unloading(void)
{
    mark_code(NULL);
    pthread_t marker = start(mark_plugin, 0);
    for (int i = 0; i < 100; i++) {
        void *handle = dlopen(arguments[i % 2 * 2], RTLD_NOW);
        CHECK(handle);
        plugin_function = dlsym(handle, arguments[i % 2 * 2 + 1]);
        mark_code(plugin_function);
        dlclose(handle);
    }
    counts->stop = true;
    pthread_join(marker, NULL);
    mark_code(plugin_function);
    mark_code((const void *)UINTPTR_MAX);
}

static void *record_in_turns(void *unused)
{
    for (int turn = 0; turn < 3; turn++) {
        record(0);
        OK(tk_recorder_detach_thread(recorder));
        OK(tk_recorder_detach_thread(recorder));
    }
    return unused;
}

static void detached_threads(void)
{
    pthread_t four[4];
    for (int round = 0; round < 250; round++) {
        for (size_t i = 0; i < COUNT(four); i++)
            CHECK(!pthread_create(&four[i], NULL, record_in_turns, NULL));
        for (size_t i = 0; i < COUNT(four); i++)
            pthread_join(four[i], NULL);
    }
}

int main(int argc, char **argv)
{
#define SCENE(name) {#name, name}
    static const struct { const char *name; void (*play)(void); } scenes[] = {
        SCENE(killed), SCENE(threads), SCENE(forks), SCENE(full_disk), SCENE(disk_freed), SCENE(size_limit), SCENE(capped),
        SCENE(signals), SCENE(cancelled), SCENE(closed_under_exiting_threads), SCENE(timed),
        SCENE(allocation_hook), SCENE(modules), SCENE(unloading), SCENE(closed_under_recording_threads), SCENE(slow_disk),
        SCENE(nearly_full_disk), SCENE(children_exit), SCENE(children_with_no_files), SCENE(long_texts), SCENE(given_times),
        SCENE(overlapping_spans), SCENE(forks_in_a_handler), SCENE(no_address_space), SCENE(detached_threads),
    };
    CHECK(argc >= 3);
    arguments = argv + 3;
    umask(022);
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    tk_folder_options options = {.size = sizeof options, .max_bytes = strcmp(argv[1], "capped") ? 0 : 400000,
                                 .id = strcmp(argv[1], "long_texts") ? 0 : 5,
                                 .flags = (getenv("SYSTEM_CLOCK") ? TK_FOLDER_SYSTEM_CLOCK : 0) | (getenv("SHARED") ? TK_FOLDER_SHARED : 0)};
    for (int i = 0; i < 40 && getenv("MANY_KEYS"); i++)
        pthread_key_create(&late_key, NULL);
    OK(tk_recorder_open_folder(argv[2], &options, &recorder, NULL));
    TK_DECLARE(recorder, step, TK_EVENT_INSTANT, "step", {TK_U64, "value"});
    for (size_t i = 0; i < COUNT(scenes); i++)
        if (!strcmp(scenes[i].name, argv[1]))
            scenes[i].play();

    tk_error error;
    if (!getenv("LEAVE_OPEN") && tk_recorder_close(recorder, &error) != TK_OK)
        fprintf(stderr, "%s\n", error.message);
    printf("%lu %lu\n", (unsigned long)counts->tried, (unsigned long)counts->dropped);
    return 0;
}
