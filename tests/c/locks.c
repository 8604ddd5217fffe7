/* Lock counters, fed by real threads in a child process and read from a copy at another address. */
#define _DEFAULT_SOURCE
#include "check.h"
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 2000, MUTEX = 0x10, CONDVAR = 0x20 };

static tk_locks *locks;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static uint64_t turn, clock_under_mutex, *waits;

static void *player(void *side)
{
    uint64_t me = (uintptr_t)side;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex);
        OK(tk_locks_acquired(locks, MUTEX, TK_ACCESS_EXCLUSIVE, me, clock_under_mutex++));
        while (turn != me) {
            uint64_t began = clock_under_mutex++;
            ++*waits;
            OK(tk_locks_wait_began(locks, CONDVAR, MUTEX, began));
            OK(tk_locks_released(locks, MUTEX, began));
            pthread_cond_wait(&turn_changed, &mutex);
            OK(tk_locks_wait_ended(locks, CONDVAR, clock_under_mutex - began, false));
            OK(tk_locks_acquired(locks, MUTEX, TK_ACCESS_EXCLUSIVE, me, clock_under_mutex++));
        }
        turn = !me;
        OK(tk_locks_signal(locks, CONDVAR, clock_under_mutex));
        pthread_cond_signal(&turn_changed);
        OK(tk_locks_released(locks, MUTEX, clock_under_mutex++));
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void play(void)
{
    pthread_t other;
    OK(tk_locks_created(locks, MUTEX, TK_LOCK_MUTEX, 0));
    OK(tk_locks_created(locks, CONDVAR, TK_LOCK_CONDVAR, 0));
    EXPECT(TK_FULL, tk_locks_created(locks, 0x30, TK_LOCK_RWLOCK, 0));
    EXPECT(TK_INCONSISTENT, tk_locks_released(locks, MUTEX, 0));
    CHECK(pthread_create(&other, NULL, player, (void *)1) == 0);
    player(NULL);
    CHECK(pthread_join(other, NULL) == 0);
    OK(tk_locks_contended(locks, MUTEX, TK_ACCESS_EXCLUSIVE, 5));
    OK(tk_locks_failed(locks, MUTEX));
    OK(tk_locks_timed_out(locks, MUTEX, 9));
    OK(tk_locks_broadcast(locks, CONDVAR));
    OK(tk_locks_destroyed(locks, CONDVAR));
}

static void keep_sums(void *kept, const tk_tally *sums)
{
    CHECK(sums->key_len == 2 && sums->key[0] == 77 && sums->key[1] == 0xbeef);
    *(tk_tally *)kept = *sums;
}

/* Thread 1 holds from 10 to 50. Two others wait, from 20 and from 40. */
static void blame(void)
{
    static uint64_t memory[(TK_LOCKS_SIZE(2) + 1024) / 8];
    tk_locks_options options = {.size = sizeof options, .capacity = 2, .detail_bytes = 1024, .flags = TK_LOCKS_ZEROED};
    OK(tk_locks_init(memory, sizeof memory, &options, &locks));
    CHECK(tk_locks_find_row(locks, MUTEX, TK_LOCK_MUTEX, 0) == NULL);
    tk_lock_row *lock = tk_locks_find_row(locks, MUTEX, TK_LOCK_MUTEX, 77);
    CHECK(tk_lock_row_acquired(lock, MUTEX, TK_ACCESS_EXCLUSIVE, 1, 0xbeef, 10) == 0 && tk_lock_row_mark(lock, 4) == 4);
    OK(tk_lock_row_set_waiting(lock, true, 20));
    OK(tk_lock_row_set_waiting(lock, true, 40));
    tk_lock_row_state state;
    OK(tk_lock_row_get_state(locks, lock, &state));
    CHECK(state.holder == 1 && tk_lock_row_released(locks, lock, 50) == TK_AWAITED);

    uint64_t key[] = {state.site, state.taken_at}, id, median_ns;
    bool is_first;
    tk_tally sums = {0};
    OK(tk_locks_tally(locks, key, 2, tk_lock_row_take_waiting(lock, 50), &id, &is_first));
    OK(tk_locks_each_tally(locks, keep_sums, &sums));
    CHECK(is_first && sums.id == id && sums.count == 1 && sums.total_ns == 40);
    OK(tk_locks_percentile(locks, 77, TK_LOCKS_HOLDS, 50, &median_ns));
    CHECK(median_ns >= 38 && median_ns <= 42);
    EXPECT(TK_NOT_FOUND, tk_locks_percentile(locks, 77, TK_LOCKS_WAITS, 50, &median_ns));
    CHECK(tk_lock_row_released(locks, lock, 60) == TK_INCONSISTENT);
    OK(tk_locks_destroyed(locks, MUTEX));
    CHECK(tk_lock_row_acquired(lock, MUTEX, TK_ACCESS_EXCLUSIVE, 1, 0, 70) == TK_STALE);
}

/* What the reporting calls see of the table that `share` fills. */
static void report(const tk_locks *reader)
{
    tk_lock_stats lock;
    tk_condvar_stats condvar;
    tk_locks_counts counts;
    tk_tally sums = {0};
    uint64_t longest_ns;
    size_t matched;
    OK(tk_locks_snapshot(reader, NULL, &lock, 1, &matched));
    CHECK(matched == 1 && lock.address == MUTEX && lock.acquired == 1 && lock.hold_ns == 5000000000);
    OK(tk_locks_snapshot_condvars(reader, NULL, &condvar, 1, &matched));
    CHECK(matched == 1 && condvar.signals == 1);
    OK(tk_locks_get_counts(reader, &counts));
    CHECK(counts.dropped_calls == 1);
    OK(tk_locks_each_tally(reader, keep_sums, &sums));
    CHECK(sums.count == 1 && sums.total_ns == 9);
    OK(tk_locks_percentile(reader, MUTEX, TK_LOCKS_HOLDS, 100, &longest_ns));
    CHECK(longest_ns > 4600000000 && longest_ns < 5400000000);
}

/* A writer and a reader with a mapping each, as two processes have. The reader's is read-only. */
static void share(void)
{
    enum { MAGIC_WORD, CAPACITY_WORD, RECORDS_WORD = 3, OTHERS = 300 };
    tk_locks_options options = {.size = sizeof options, .capacity = 2, .detail_bytes = 1024};
    size_t size = tk_locks_size(&options), matched;
    FILE *file = tmpfile();
    CHECK(file && ftruncate(fileno(file), (off_t)size) == 0);
    uint64_t *written = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0), id;
    void *read_only = mmap(NULL, size, PROT_READ, MAP_SHARED, fileno(file), 0);
    CHECK(written != MAP_FAILED && read_only != MAP_FAILED && fclose(file) == 0);

    tk_locks *writer, *reader, *again;
    OK(tk_locks_init(written, size, &options, &writer));
    OK(tk_locks_attach(written, size, &writer));
    tk_lock_row *lock = tk_locks_find_row(writer, MUTEX, TK_LOCK_MUTEX, MUTEX);
    OK(tk_locks_acquired(writer, MUTEX, TK_ACCESS_EXCLUSIVE, 1, 0));
    OK(tk_lock_row_released(writer, lock, 5000000000));
    OK(tk_locks_signal(writer, CONDVAR, 0));
    EXPECT(TK_FULL, tk_locks_failed(writer, 0x30));
    OK(tk_locks_tally(writer, (uint64_t[]){77, 0xbeef}, 2, 9, &id, &(bool){0}));

    /* However many other tables are attached, and however often this one is. */
    char *copies = malloc(OTHERS * size);
    for (size_t i = 0; i < OTHERS; i++) {
        OK(tk_locks_attach(memcpy(copies + i * size, written, size), size, &reader));
        report(reader);
    }
    free(copies);
    OK(tk_locks_attach(read_only, size, &reader));
    OK(tk_locks_attach(read_only, size, &again));
    CHECK(again == reader);
    report(reader);

    const size_t words[] = {MAGIC_WORD, CAPACITY_WORD, RECORDS_WORD};
    const uint64_t values[] = {1000, 1 << 24, UINT64_C(1) << 32 | 2, UINT64_MAX};
    for (size_t i = 0; i < COUNT(words) * COUNT(values); i++) {
        uint64_t *word = &written[words[i / COUNT(values)]], right = *word;
        tk_status refusal = word == &written[MAGIC_WORD] ? TK_UNKNOWN_FORMAT : TK_TOO_SMALL;
        *word = values[i % COUNT(values)];
        EXPECT(refusal, tk_locks_snapshot(reader, NULL, NULL, 0, &matched));
        EXPECT(refusal, tk_locks_each_tally(reader, keep_sums, NULL));
        EXPECT(refusal, tk_locks_acquired(writer, MUTEX, TK_ACCESS_EXCLUSIVE, 1, 0));
        CHECK(tk_locks_find_row(writer, MUTEX, TK_LOCK_MUTEX, 0) == NULL);
        *word = right;
        report(reader);
    }
    CHECK(munmap(written, size) == 0 && munmap(read_only, size) == 0);
}

int main(void)
{
    for (size_t capacity = 1; capacity < 2000000; capacity *= 3)
        CHECK(tk_locks_size(&(tk_locks_options){.size = sizeof(tk_locks_options), .capacity = capacity}) <=
              TK_LOCKS_SIZE(capacity));
    blame();
    share();

    tk_locks_options options = {.size = sizeof options, .capacity = 2, .ticks_per_second = 1000};
    size_t size = tk_locks_size(&options);
    waits = mmap(NULL, sizeof *waits + size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(waits != MAP_FAILED);
    EXPECT(TK_UNKNOWN_FORMAT, tk_locks_attach(waits + 1, size, &locks));
    EXPECT(TK_TOO_SMALL, tk_locks_init(waits + 1, size - 1, &options, &locks));
    OK(tk_locks_init(waits + 1, size, &options, &locks));
    int status;
    if (fork() == 0) {
        play();
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);

    void *copy = memcpy(malloc(size), waits + 1, size);
    EXPECT(TK_TOO_SMALL, tk_locks_attach(copy, size - 8, &locks));
    OK(tk_locks_attach(copy, size, &locks));
    tk_lock_stats lock;
    tk_condvar_stats condvar;
    size_t matched;
    OK(tk_locks_snapshot(locks, NULL, &lock, 1, &matched));
    CHECK(matched == 1 && lock.address == MUTEX && lock.kind == TK_LOCK_MUTEX && lock.is_live);
    CHECK(lock.acquired == 2 * ROUNDS + *waits && lock.hold_ns == lock.acquired * 1000000 && lock.hold_max_ns == 1000000);
    CHECK(lock.wait_ns == 5000000 && lock.failed_tries == 1 && lock.timeouts == 1 && lock.inconsistent == 1);
    OK(tk_locks_snapshot_condvars(locks, NULL, &condvar, 1, &matched));
    CHECK(matched == 1 && condvar.waits == *waits && condvar.signals == 2 * ROUNDS && condvar.broadcasts == 1);
    CHECK(condvar.kind == TK_LOCK_CONDVAR && !condvar.is_live);

    tk_locks_minimum minimum = {"n-contended", 2};
    tk_locks_query query = {.size = sizeof query, .order = "n-locked", .minimums = &minimum, .minimum_count = 1};
    OK(tk_locks_snapshot(locks, &query, NULL, 0, &matched));
    CHECK(matched == 0);
    query.order = "n-lockd";
    EXPECT(TK_BAD_ARGUMENT, tk_locks_snapshot(locks, &query, NULL, 0, &matched));
    tk_locks_counts counts;
    OK(tk_locks_get_counts(locks, &counts));
    CHECK(counts.dropped_calls == 1 && counts.dropped_lifetimes == 1 && counts.dropped_details == 0);
    free(copy);
    return 0;
}
