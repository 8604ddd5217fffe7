/* The time stamp counter where the kernel trusts it, at half the cost of CLOCK_MONOTONIC; otherwise that. */
#ifndef CLOCK_H
#define CLOCK_H

#include "base.h"
#include <time.h>

extern HIDDEN struct clock {
    bool has_counter;
    uint64_t ticks_per_second, microsecond;
} rate;

HIDDEN uint64_t system_ns(clockid_t clock);
/* Only the first call does anything. */
HIDDEN void choose_clock(void);

INLINE uint64_t ticks(void)
{
#if defined(__x86_64__)
    if (LIKELY(rate.has_counter))
        return __builtin_ia32_rdtsc();
#endif
    return system_ns(CLOCK_MONOTONIC);
}

/* Two cores' counters may differ a little. */
INLINE uint64_t elapsed(uint64_t from, uint64_t to) { return to > from ? to - from : 0; }

/* About what it takes to wake a thread. A few more cache misses make no difference to anything so long. */
INLINE bool is_long(uint64_t duration) { return duration >= 50 * rate.microsecond; }

/* Whether optional work may be done now: a burst, and then once in so many microseconds. */
INLINE bool spend(uint64_t *budget, uint64_t now, uint64_t burst, uint64_t microseconds)
{
    uint64_t cost = microseconds * rate.microsecond, spent = MAX(*budget, elapsed(burst * cost, now)) + cost;
    *budget = MIN(spent, now);
    return spent <= now;
}

#endif
