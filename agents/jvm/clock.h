/* The clock by which the agent decides what is worth a look. Events get their times from the recorder. */
#ifndef TRACEKIT_JVM_CLOCK_H
#define TRACEKIT_JVM_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECONDS(count) ((count) * UINT64_C(1000000))

static inline uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * MILLISECONDS(1000) + (uint64_t)time.tv_nsec;
}

static inline uint64_t now_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec as_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / MILLISECONDS(1000)), (long)(ns % MILLISECONDS(1000))};
}

#endif
