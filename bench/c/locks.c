/* An uncontended mutex, bare and counted. The clock is the caller's cost, so a counter stands in for it. */
#include "require.h"
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *idle(void *unused) { return unused; }

uint64_t bench_bare_mutex(uint64_t rounds)
{
    /* glibc skips atomic instructions until a second thread has existed. */
    pthread_t other;
    REQUIRE(pthread_create(&other, NULL, idle, NULL) || pthread_join(other, NULL));
    uint64_t acquired = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        acquired += pthread_mutex_lock(&mutex) == 0;
        pthread_mutex_unlock(&mutex);
    }
    return acquired;
}

uint64_t bench_counted_mutex(uint64_t rounds)
{
    static uint64_t memory[TK_LOCKS_SIZE(1024) / sizeof(uint64_t)];
    tk_locks_options options = {.size = sizeof options, .capacity = 1024};
    tk_locks *locks;
    REQUIRE(tk_locks_init(memory, sizeof memory, &options, &locks));
    for (uint64_t round = 0; round < rounds; round++) {
        pthread_mutex_lock(&mutex);
        tk_locks_acquired(locks, (uintptr_t)&mutex, TK_ACCESS_EXCLUSIVE, 1, round);
        tk_locks_released(locks, (uintptr_t)&mutex, round + 1);
        pthread_mutex_unlock(&mutex);
    }
    tk_lock_stats row;
    size_t matched;
    REQUIRE(tk_locks_snapshot(locks, NULL, &row, 1, &matched));
    return row.acquired;
}
