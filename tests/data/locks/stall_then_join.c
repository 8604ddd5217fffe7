/* For any C library: one long wait for a mutex, and one for a thread. */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void *pass_and_linger(void *unused)
{
    pthread_mutex_lock(&gate);
    usleep(500000);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_mutex_lock(&gate);
    pthread_create(&thread, NULL, pass_and_linger, NULL);
    usleep(500000);
    pthread_mutex_unlock(&gate);
    return pthread_join(thread, NULL);
}
