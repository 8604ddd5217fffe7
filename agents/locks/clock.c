/* The time stamp counter where the kernel trusts it, at half the cost of CLOCK_MONOTONIC; otherwise that. */
#include "hooks.h"

bool has_counter;

/* Past any library that was preloaded to fake the time, since that may take a lock to do so. */
REAL(clock_gettime);

uint64_t monotonic_ns(void)
{
    struct native_time time;
    ((int (*)(clockid_t, struct native_time *))real_clock_gettime.function)(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.seconds * 1000000000u + (uint64_t)time.nanoseconds;
}

#if defined(__x86_64__)
static uint64_t reference_ns(void *unused)
{
    (void)unused;
    return monotonic_ns();
}

static uint64_t choose_clock(void)
{
    uint64_t rate = tk_cycle_counter_rate(reference_ns, NULL);
    has_counter = rate != 0;
    return has_counter ? rate : 1000000000;
}
#else
static uint64_t choose_clock(void) { return 1000000000; }
#endif

uint64_t ticks_per_second(void)
{
    static uint64_t rate;
    if (rate == 0)
        rate = choose_clock();
    return rate;
}
