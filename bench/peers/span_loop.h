/* The loop that every tracer runs:  PROGRAM SPANS  Prints the thread's processor time for a span, in nanoseconds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double thread_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline void time_spans(const char *count_text, void (*record_span)(void))
{
    long count = atol(count_text);
    record_span();
    double start = thread_ns();
    for (long done = 1; done < count; done++)
        record_span();
    printf("%f\n", (thread_ns() - start) / (double)(count - 1));
}
