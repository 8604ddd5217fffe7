/* Its work is in a C11 thread, its memory is from valloc, and it exits from a thread with a small stack. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>
#include <time.h>

void *volatile kept;

__attribute__((noinline)) static int in_c11_thread(void *unused)
{
    for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 10;)
        ;
    kept = valloc(1 << 20);
    return unused ? 0 : 7;
}

static void *leave(void *status) { exit(*(int *)status); }

int main(void)
{
    thrd_t worker;
    int status;
    pthread_t last;
    pthread_attr_t small;
    if (thrd_create(&worker, in_c11_thread, NULL) != thrd_success || thrd_join(worker, &status) != thrd_success)
        return 1;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN);
    return pthread_create(&last, &small, leave, &status) || pthread_join(last, NULL);
}
