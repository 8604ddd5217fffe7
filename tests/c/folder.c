/* What can befall a program that records:  folder SCENE FOLDER [ARGUMENT...]
 * Each scene prints how many events it tried to record, and how many of them were lost. */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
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

static pthread_t start(void *(*work)(void *), uintptr_t argument)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, work, (void *)argument));
    return thread;
}

/* These take the place of libc's, to play a disk with this much room. */
static atomic_long disk_bytes = 1L << 30;

ssize_t pwrite64(int file, const void *bytes, size_t len, off64_t offset)
{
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
    while (handled < 200 || counts->dropped == 0)
        record(0);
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
        OK(tk_recorder_refresh_modules(recorder));
        mark_code(dlsym(handle, library[1]));
        dlclose(handle);
    }
}

int main(int argc, char **argv)
{
#define SCENE(name) {#name, name}
    static const struct { const char *name; void (*play)(void); } scenes[] = {
        SCENE(killed), SCENE(threads), SCENE(forks), SCENE(full_disk), SCENE(disk_freed), SCENE(size_limit), SCENE(capped),
        SCENE(signals), SCENE(cancelled), SCENE(closed_under_exiting_threads), SCENE(timed),
        SCENE(allocation_hook), SCENE(modules),
    };
    CHECK(argc >= 3);
    arguments = argv + 3;
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    tk_folder_options options = {.size = sizeof options, .max_bytes = strcmp(argv[1], "capped") ? 0 : 400000,
                                 .flags = getenv("SYSTEM_CLOCK") ? TK_FOLDER_SYSTEM_CLOCK : 0};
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
