/* Three functions take 60%, 30% and 10% of the processor time, and of the allocated bytes. One has a thread of its own.
 * The argument is the milliseconds in a tenth. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static long tenth_ns;

static long own_time_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

__attribute__((always_inline)) static inline void work(long tenths)
{
    for (long end = own_time_ns() + tenths * tenth_ns; own_time_ns() < end;)
        for (volatile int i = 0; i < 200000; i = i + 1) {} /* spins */
    for (int i = 0; i < 1000; i++) {
        void *volatile block = malloc((size_t)tenths * 100); /* allocates */
        free(block);
    }
}

__attribute__((noinline)) void sixty(void) { work(6); }
__attribute__((noinline)) void *thirty(void *unused) { return work(3), unused; }
__attribute__((noinline)) void ten(void) { work(1); }

int main(int argc, char **argv)
{
    pthread_t thread;
    tenth_ns = atol(argv[argc - 1]) * 1000000;
    sixty();
    pthread_create(&thread, NULL, thirty, NULL), pthread_join(thread, NULL);
    ten();
    return 0;
}
