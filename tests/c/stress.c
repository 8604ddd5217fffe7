/* Threads, forks, signals, closes and kills, drawn from a seed:  stress DIRECTORY SEED
 * Every event has a number, and what became of it is noted in shared memory. The trace must agree. */
#define _GNU_SOURCE
#include "check.h"
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <tracekit/trace.h>
#include <unistd.h>

enum { MAX_EVENTS = 1 << 20, CHILDREN = 6, THREADS = 3, NUMBER = 1, WITH_TEXT = 2, LOST = 16376 };
/* A call that was cut off by its process's end may have kept its event, counted it, or done neither. */
enum fate { UNUSED, CUT_OFF, KEPT, DROPPED, DROPPED_AT_CLOSE };
enum ending { EXITS, EXITS_AT_ONCE, CLOSES, IS_KILLED, ENDINGS };

static struct { atomic_uint count; _Atomic uint8_t fates[MAX_EVENTS]; } *events;
static tk_recorder *recorder;
static const tk_event_type *number, *with_text;
static atomic_bool is_closing;
static atomic_uint own_count;
static char text[1500];

static uint32_t draw(uint64_t *state, uint32_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 33) % limit;
}

static void record(void)
{
    uint32_t id = events->count++;
    own_count++;
    if (id >= MAX_EVENTS)
        return;
    events->fates[id] = CUT_OFF;
    const uint64_t values[] = {id, (uintptr_t)text};
    tk_status status = id % 97 == 0 ? tk_record(with_text, values, 2) : id % 89 == 0 ? tk_record_at(number, values, 1, id) : tk_record(number, values, 1);
    events->fates[id] = status == TK_OK ? KEPT : is_closing ? DROPPED_AT_CLOSE : DROPPED;
}

static void on_timer(int signal_number)
{
    (void)signal_number;
    record();
}

static void *record_some(void *count)
{
    for (uintptr_t i = 0; i < (uintptr_t)count; i++)
        record();
    return NULL;
}

/* Starts one short thread after another. */
static void *churn(void *seed)
{
    uint64_t state = (uintptr_t)seed;
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, NULL, record_some, (void *)(uintptr_t)draw(&state, 3000)));
        record_some((void *)500);
        pthread_join(thread, NULL);
    }
    return NULL;
}

static void start_work(uint64_t *state, pthread_t threads[THREADS])
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, churn, (void *)(uintptr_t)draw(state, UINT32_MAX)));
}

static void finish_work(pthread_t threads[THREADS])
{
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    signal(SIGALRM, SIG_IGN);
}

static void be_child(uint64_t state, enum ending ending)
{
    pthread_t threads[THREADS];
    own_count = 0;
    start_work(&state, threads);
    for (uint32_t until = draw(&state, 20000); own_count < until;)
        record();
    if (ending == CLOSES) {
        is_closing = true;
        OK(tk_recorder_close(recorder, NULL));
        finish_work(threads);
    }
    if (ending == EXITS)
        exit(0);
    _exit(ending == IS_KILLED ? kill(getpid(), SIGKILL) : 0);
}

static void compare_with_trace(const char *directory)
{
    static uint8_t times_found[MAX_EVENTS];
    uint64_t lost = 0, totals[DROPPED_AT_CLOSE + 1] = {0}, unfound = 0;
    tk_reader *reader;
    const tk_event *event;
    tk_status status;
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_path(reader, directory, NULL));
    while ((status = tk_reader_next(reader, &event, NULL)) == TK_OK) {
        if (event->type == NUMBER || event->type == WITH_TEXT)
            CHECK(event->fields[0].value.u64 < MAX_EVENTS && ++times_found[event->fields[0].value.u64] == 1);
        lost += event->type == LOST ? event->fields[0].value.u64 : 0;
    }
    EXPECT(TK_END_OF_INPUT, status);
    tk_reader_close(reader);
    for (size_t id = 0; id < MAX_EVENTS; id++) {
        enum fate fate = events->fates[id];
        CHECK(fate == CUT_OFF || times_found[id] == (fate == KEPT));
        totals[fate]++;
        unfound += fate == CUT_OFF && !times_found[id];
    }
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", totals[KEPT], totals[DROPPED], lost);
    CHECK(lost >= totals[DROPPED] && lost <= totals[DROPPED] + totals[DROPPED_AT_CLOSE] + unfound);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    uint64_t seed = strtoull(argv[2], NULL, 10), state = seed;
    events = mmap(NULL, sizeof *events, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memset(text, 'x', sizeof text - 1);
    /* With an odd seed, the cap is reached on the way. */
    tk_folder_options options = {.size = sizeof options, .buffer_bytes = 8192u << draw(&state, 3), .max_bytes = seed % 2 * 1000000};
    OK(tk_recorder_open_folder(argv[1], &options, &recorder, NULL));
    TK_DECLARE(recorder, number, TK_EVENT_INSTANT, "number", {TK_U32, "id"});
    TK_DECLARE(recorder, with_text, TK_EVENT_INSTANT, "with text", {TK_U32, "id"}, {TK_TEXT, "text"});
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);

    pthread_t threads[THREADS];
    start_work(&state, threads);
    for (uint32_t i = 0; i < CHILDREN; i++) {
        record_some((void *)(uintptr_t)draw(&state, 2000));
        if (fork() == 0)
            be_child(state + i, (enum ending)((seed + i) % ENDINGS));
    }
    finish_work(threads);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    OK(tk_recorder_close(recorder, NULL));
    compare_with_trace(argv[1]);
    return 0;
}
