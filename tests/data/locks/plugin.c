/* Built twice, with another HOLDER each time, so that two libraries differ only in a name. */
#include <pthread.h>

typedef void keep_fn(pthread_mutex_t *, long);

__attribute__((noinline)) static void HOLDER(keep_fn *keep_waiting, pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    keep_waiting(mutex, 5);
    pthread_mutex_unlock(mutex);
}

void run(keep_fn *keep_waiting, pthread_mutex_t *mutex) { HOLDER(keep_waiting, mutex); }
