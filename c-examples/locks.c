/* Counts what two threads do to two mutexes, and prints the one that cost most first. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <tracekit.h>

static tk_locks *locks;
static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER, statistics = PTHREAD_MUTEX_INITIALIZER;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

static void lock(pthread_mutex_t *mutex)
{
    if (pthread_mutex_trylock(mutex) != 0) {
        uint64_t began = now();
        pthread_mutex_lock(mutex);
        tk_locks_contended(locks, (uintptr_t)mutex, TK_ACCESS_EXCLUSIVE, now() - began);
    }
    tk_locks_acquired(locks, (uintptr_t)mutex, TK_ACCESS_EXCLUSIVE, (uintptr_t)pthread_self(), now());
}

static void unlock(pthread_mutex_t *mutex)
{
    tk_locks_released(locks, (uintptr_t)mutex, now()); /* while the mutex is still ours */
    pthread_mutex_unlock(mutex);
}

static void *work(void *unused)
{
    for (int i = 0; i < 100; i++) {
        lock(&queue);
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        unlock(&queue);
        lock(&statistics);
        unlock(&statistics);
    }
    return unused;
}

int main(void)
{
    static uint64_t memory[TK_LOCKS_SIZE(64) / sizeof(uint64_t)];
    tk_locks_options options = {.size = sizeof options, .capacity = 64};
    pthread_t other;
    if (tk_locks_init(memory, sizeof memory, &options, &locks) != TK_OK || pthread_create(&other, NULL, work, NULL))
        return 1;
    work(NULL);
    pthread_join(other, NULL);

    tk_locks_query query = {.size = sizeof query, .order = "nsec-locked-total"};
    tk_lock_stats rows[2];
    size_t matched;
    if (tk_locks_snapshot(locks, &query, rows, 2, &matched) != TK_OK)
        return 1;
    for (size_t i = 0; i < matched && i < 2; i++)
        printf("%-10s  acquired %" PRIu64 "  contended %" PRIu64 "  held %.3f ms  waited %.3f ms\n",
               rows[i].address == (uintptr_t)&queue ? "queue" : "statistics", rows[i].acquired,
               rows[i].contended, (double)rows[i].hold_ns / 1e6, (double)rows[i].wait_ns / 1e6);
    return 0;
}
