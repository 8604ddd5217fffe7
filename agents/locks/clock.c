/* The time stamp counter where the kernel trusts it, at half the cost of CLOCK_MONOTONIC; otherwise that. */
#include "hooks.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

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
static bool kernel_uses_counter(void)
{
    char name[8] = "";
    int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_read = read(file, name, sizeof name - 1) > 0;
    close(file);
    return is_read && strcmp(name, "tsc\n") == 0;
}

struct moment {
    uint64_t ticks, ns;
};

/* Of several readings of both clocks, the one that was least disturbed. */
static struct moment read_both(void)
{
    struct moment best = {0, 0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t before = monotonic_ns(), counter = ticks(), width = monotonic_ns() - before;
        if (width < narrowest)
            narrowest = width, best = (struct moment){counter, before + width / 2};
    }
    return best;
}

static uint64_t choose_clock(void)
{
    enum { SPAN_NS = 100000 }; /* for an error of about a part in 10,000 */
    has_counter = kernel_uses_counter();
    struct moment first = read_both(), last = first;
    /* The bound is for a clock that stands still, as under a debugger that replays. */
    for (int i = 0; has_counter && i < 10000 && last.ns - first.ns < SPAN_NS; i++)
        last = read_both();
    has_counter = last.ns - first.ns >= SPAN_NS;
    if (!has_counter)
        return 1000000000;
    return (uint64_t)((double)(last.ticks - first.ticks) * 1e9 / (double)(last.ns - first.ns));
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
