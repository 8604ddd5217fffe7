/* Two threads work, and in each turn hold one mutex for a few nanoseconds. Once in 2000 turns they sleep with another.
 * It prints its processor time in microseconds, how often it slept, and, if it is given an argument, the microseconds
 * that it waited for the first by its own clock. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { TURNS = 1000000, DEPTH = 30 };

static _Alignas(64) pthread_mutex_t hot = PTHREAD_MUTEX_INITIALIZER, cold = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(64) volatile long shared, waited_ns, times_itself;

static long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void work(int steps)
{
    while (steps-- > 0)
        __asm__ volatile("");
}

static void lock_timed(void)
{
    if (pthread_mutex_trylock(&hot) == 0)
        return;
    long began = now_ns();
    pthread_mutex_lock(&hot);
    waited_ns += now_ns() - began;
}

__attribute__((noinline)) static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    for (int turn = 0; depth == 0 && turn < TURNS; turn++) {
        work(500);
        if (times_itself)
            lock_timed();
        else
            pthread_mutex_lock(&hot);
        shared++;
        work(20);
        pthread_mutex_unlock(&hot);
        if (turn % 2000 == 0)
            pthread_mutex_lock(&cold), usleep(100), pthread_mutex_unlock(&cold);
    }
    __asm__ volatile("");
}

static void *run(void *unused)
{
    descend(DEPTH);
    return unused;
}

int main(int count, char **words)
{
    (void)words;
    times_itself = count > 1;
    pthread_t other;
    pthread_create(&other, NULL, run, NULL);
    run(NULL);
    pthread_join(other, NULL);
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    long seconds = used.ru_utime.tv_sec + used.ru_stime.tv_sec;
    printf("%ld %ld %ld\n", seconds * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec, used.ru_nvcsw, waited_ns / 1000);
}
