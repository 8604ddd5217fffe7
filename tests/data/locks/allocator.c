/* A preloaded malloc behind a mutex, as jemalloc's is. It aborts if a lock hook calls it back. */
#include <pthread.h>
#include <stdlib.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local volatile int depth __attribute__((tls_model("initial-exec")));

static void pass_lock(void)
{
    if (depth++ != 0 || pthread_mutex_lock(&heap_lock) || pthread_mutex_unlock(&heap_lock))
        abort();
    depth--;
}

void *malloc(size_t size) { return pass_lock(), __libc_malloc(size); }

void *calloc(size_t count, size_t size) { return pass_lock(), __libc_calloc(count, size); }

/* It runs before the constructor of a library that is earlier in LD_PRELOAD. */
__attribute__((constructor)) static void allocate_early(void)
{
    void *volatile block = malloc(1);
    free(block);
}
