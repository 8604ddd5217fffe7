/* A library whose lock has the name that HOLDER is given. */
#include <pthread.h>

static pthread_mutex_t HOLDER = PTHREAD_MUTEX_INITIALIZER;

void use_own(void)
{
    pthread_mutex_lock(&HOLDER);
    pthread_mutex_unlock(&HOLDER);
}
