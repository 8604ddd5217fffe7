/* Takes a stack of 30 frames with tk_unwind and with unw_backtrace, in turns, and prints the best nanoseconds of each. */
#define UNW_LOCAL_ONLY
#include "../c/require.h"
#include <libunwind.h>
#include <time.h>

enum { DEPTH = 30, CALLS = 20000, TURNS = 100 };
static tk_unwinder *unwinder;

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((noipa)) static int measure(void)
{
    uint64_t ours[64];
    void *theirs[64];
    size_t our_depth = 0, their_depth = 0;
    double our_ns = 1e9, their_ns = 1e9;
    for (int turn = 0; turn < TURNS; turn++) {
        double start = now_ns();
        for (int i = 0; i < CALLS; i++)
            our_depth = tk_unwind(unwinder, NULL, ours, 64);
        double middle = now_ns();
        for (int i = 0; i < CALLS; i++)
            their_depth = (size_t)unw_backtrace(theirs, 64);
        double end = now_ns();
        our_ns = middle - start < our_ns ? middle - start : our_ns;
        their_ns = end - middle < their_ns ? end - middle : their_ns;
    }
    int disagree = our_depth != DEPTH || their_depth != DEPTH;
    for (size_t i = 1; i < DEPTH; i++)
        disagree |= ours[i] != (uintptr_t)theirs[i];
    if (disagree)
        fprintf(stderr, "the stacks differ, with %zu and %zu frames\n", our_depth, their_depth);
    printf("%f %f\n", our_ns / CALLS, their_ns / CALLS);
    return disagree;
}

/* Twenty-five functions with frames of several sizes. `measure`, `main` and glibc's start make up the rest. */
#define LINK(name, callee, bytes) \
    __attribute__((noipa)) static int name(void) \
    { \
        volatile char frame[bytes]; \
        frame[0] = 0; \
        return callee() + frame[0]; \
    }
#define FIVE(name, callee) \
    LINK(name##1, callee, 8) LINK(name##2, name##1, 40) LINK(name##3, name##2, 200) LINK(name##4, name##3, 24) LINK(name, name##4, 72)
FIVE(a, measure) FIVE(b, a) FIVE(c, b) FIVE(d, c) FIVE(e, d)

int main(void)
{
    REQUIRE(tk_unwinder_open(NULL, &unwinder, NULL));
    return e() != 0;
}
