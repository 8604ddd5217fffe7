#include "clock.h"
#include "reals.h"

struct clock rate;

/* Past any library that was preloaded to fake the time, since that may take a lock to do so. */
REAL(clock_gettime);

uint64_t system_ns(clockid_t clock)
{
    struct native_time time;
    ((int (*)(clockid_t, struct native_time *))real_clock_gettime.function)(clock, &time);
    return (uint64_t)time.seconds * 1000000000u + (uint64_t)time.nanoseconds;
}

#if defined(__x86_64__)
static uint64_t reference_ns(void *unused)
{
    (void)unused;
    return system_ns(CLOCK_MONOTONIC);
}

static uint64_t counter_rate(void) { return tk_cycle_counter_rate(reference_ns, NULL); }
#else
static uint64_t counter_rate(void) { return 0; }
#endif

void choose_clock(void)
{
    if (rate.ticks_per_second != 0)
        return;
    uint64_t measured = counter_rate(), per_second = measured != 0 ? measured : 1000000000;
    rate = (struct clock){measured != 0, per_second, per_second / 1000000};
}
