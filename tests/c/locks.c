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

static void keep_tally(void *kept, const tk_tally *tally)
{
    CHECK(tally->key_len == 2 && tally->key[0] == 77 && tally->key[1] == 0xbeef);
    *(tk_tally *)kept = *tally;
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
    tk_tally tally = {0};
    OK(tk_locks_tally(locks, key, 2, tk_lock_row_take_waiting(lock, 50), &id, &is_first));
    OK(tk_locks_each_tally(locks, keep_tally, &tally));
    CHECK(is_first && tally.id == id && tally.count == 1 && tally.total_ns == 40);
    OK(tk_locks_percentile(locks, 77, TK_LOCKS_HOLDS, 50, &median_ns));
    CHECK(median_ns >= 38 && median_ns <= 42);
    EXPECT(TK_NOT_FOUND, tk_locks_percentile(locks, 77, TK_LOCKS_WAITS, 50, &median_ns));
    CHECK(tk_lock_row_released(locks, lock, 60) == TK_INCONSISTENT);
    OK(tk_locks_destroyed(locks, MUTEX));
    CHECK(tk_lock_row_acquired(lock, MUTEX, TK_ACCESS_EXCLUSIVE, 1, 0, 70) == TK_STALE);
}

int main(void)
{
    for (size_t capacity = 1; capacity < 2000000; capacity *= 3)
        CHECK(tk_locks_size(&(tk_locks_options){.size = sizeof(tk_locks_options), .capacity = capacity}) <=
              TK_LOCKS_SIZE(capacity));
    blame();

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
