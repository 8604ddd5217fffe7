/* Every lock function, in the cases where an interposer can change its result or miscount it. */
#include "scenario.h"
#include <sched.h>
#include <threads.h>

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, other = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t adaptive = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, robust, inheriting;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_rwlock_t fair = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_cond_t condvar = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spinlock;
static mtx_t c11_mutex;
static cnd_t c11_condvar;
static struct {
    char padding[64];
    pthread_mutex_t lock;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

#define SOON(clock) ((struct timespec[]){in_ms(clock, 2)})
static const struct timespec invalid = {0, 2000000000};

static void *fail_in_every_way(void *unused)
{
    errno = 1234;
    EXPECT(EBUSY, pthread_mutex_trylock(&plain));
    EXPECT(ETIMEDOUT, pthread_mutex_timedlock(&plain, SOON(CLOCK_REALTIME)));
    EXPECT(ETIMEDOUT, pthread_mutex_clocklock(&plain, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)));
    EXPECT(EINVAL, pthread_mutex_timedlock(&plain, &invalid));
    EXPECT(EBUSY, pthread_rwlock_tryrdlock(&rwlock));
    EXPECT(EBUSY, pthread_rwlock_trywrlock(&rwlock));
    EXPECT(ETIMEDOUT, pthread_rwlock_timedrdlock(&rwlock, SOON(CLOCK_REALTIME)));
    EXPECT(ETIMEDOUT, pthread_rwlock_timedwrlock(&rwlock, SOON(CLOCK_REALTIME)));
    EXPECT(ETIMEDOUT, pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)));
    EXPECT(ETIMEDOUT, pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)));
    EXPECT(EBUSY, pthread_spin_trylock(&spinlock));
    EXPECT(thrd_busy, mtx_trylock(&c11_mutex));
    EXPECT(thrd_timedout, mtx_timedlock(&c11_mutex, SOON(CLOCK_REALTIME)));
    EXPECT(EPERM, pthread_mutex_unlock(&checked));
    EXPECT(EPERM, pthread_cond_wait(&condvar, &checked));
    EXPECT(1234, errno);
    return unused;
}

static void failures(void)
{
    OK(pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE) || mtx_init(&c11_mutex, mtx_timed));
    OK(pthread_mutex_lock(&plain) || pthread_mutex_lock(&checked) || pthread_rwlock_wrlock(&rwlock));
    OK(pthread_spin_lock(&spinlock) || mtx_lock(&c11_mutex));
    in_thread(fail_in_every_way, NULL);
    EXPECT(EDEADLK, pthread_mutex_lock(&checked));
    EXPECT(EDEADLK, pthread_rwlock_rdlock(&rwlock));
    EXPECT(EBUSY, pthread_mutex_destroy(&plain));
    EXPECT(EINVAL, pthread_cond_timedwait(&condvar, &plain, &invalid));
    OK(pthread_mutex_unlock(&plain) || pthread_mutex_unlock(&checked) || pthread_rwlock_unlock(&rwlock));
    OK(pthread_spin_unlock(&spinlock) || mtx_unlock(&c11_mutex));
    /* These are errors even when the lock is free. */
    EXPECT(EINVAL, pthread_rwlock_timedrdlock(&rwlock, &invalid));
    EXPECT(EINVAL, pthread_mutex_clocklock(&plain, CLOCK_PROCESS_CPUTIME_ID, SOON(CLOCK_MONOTONIC)));
}

static void successes(void)
{
    errno = 1234;
    OK(pthread_mutex_timedlock(&plain, &invalid) || pthread_mutex_unlock(&plain));
    OK(pthread_mutex_trylock(&plain) || pthread_mutex_unlock(&plain));
    OK(pthread_mutex_clocklock(&plain, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)));
    EXPECT(ETIMEDOUT, pthread_cond_clockwait(&condvar, &plain, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)));
    EXPECT(ETIMEDOUT, pthread_cond_timedwait(&condvar, &plain, SOON(CLOCK_REALTIME)));
    OK(pthread_mutex_unlock(&plain) || pthread_cond_signal(&condvar) || pthread_cond_broadcast(&condvar));
    /* POSIX allows another mutex once the waits are over. */
    OK(pthread_mutex_lock(&other));
    EXPECT(ETIMEDOUT, pthread_cond_timedwait(&condvar, &other, SOON(CLOCK_REALTIME)));
    OK(pthread_mutex_unlock(&other));

    OK(pthread_rwlock_rdlock(&rwlock) || pthread_rwlock_tryrdlock(&rwlock));
    OK(pthread_rwlock_timedrdlock(&rwlock, SOON(CLOCK_REALTIME)));
    OK(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)));
    for (int i = 0; i < 4; i++)
        OK(pthread_rwlock_unlock(&rwlock));
    OK(pthread_rwlock_trywrlock(&rwlock) || pthread_rwlock_unlock(&rwlock));
    OK(pthread_rwlock_timedwrlock(&rwlock, SOON(CLOCK_REALTIME)) || pthread_rwlock_unlock(&rwlock));
    OK(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, SOON(CLOCK_MONOTONIC)) || pthread_rwlock_unlock(&rwlock));

    OK(mtx_init(&c11_mutex, mtx_plain | mtx_recursive) || cnd_init(&c11_condvar) || mtx_lock(&c11_mutex));
    EXPECT(thrd_timedout, cnd_timedwait(&c11_condvar, &c11_mutex, SOON(CLOCK_REALTIME)));
    OK(mtx_trylock(&c11_mutex) || mtx_unlock(&c11_mutex) || mtx_unlock(&c11_mutex));
    OK(cnd_signal(&c11_condvar) || cnd_broadcast(&c11_condvar));
    cnd_destroy(&c11_condvar);
    mtx_destroy(&c11_mutex);
    EXPECT(1234, errno);
}

static void types(void)
{
    pthread_mutexattr_t attributes;
    OK(pthread_mutexattr_init(&attributes) || pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT));
    OK(pthread_mutex_init(&inheriting, &attributes) || pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE));
    use(&plain, 1), use(&recursive, 2), use(&checked, 3), use(&adaptive, 4), use(&inheriting, 5), use(&cache.lock, 6);
    OK(pthread_spin_lock(&spinlock) || pthread_spin_unlock(&spinlock));
    OK(pthread_rwlock_rdlock(&rwlock) || pthread_rwlock_unlock(&rwlock));
    OK(pthread_rwlock_wrlock(&fair) || pthread_rwlock_unlock(&fair) || pthread_mutex_destroy(&plain));
}

static void recursion(void)
{
    for (int level = 0; level < 50; level++)
        OK(pthread_mutex_lock(&recursive));
    sleep_ms(20);
    for (int level = 0; level < 50; level++)
        OK(pthread_mutex_unlock(&recursive));
}

static void *die_holding(void *mutex) { return pthread_mutex_lock(mutex) == 0 ? NULL : mutex; }

static void owner_death(void)
{
    pthread_mutexattr_t attributes;
    OK(pthread_mutexattr_init(&attributes) || pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST));
    OK(pthread_mutex_init(&robust, &attributes));
    in_thread(die_holding, &robust);
    EXPECT(EOWNERDEAD, pthread_mutex_lock(&robust));
    OK(pthread_mutex_consistent(&robust) || pthread_mutex_unlock(&robust));
    in_thread(die_holding, &robust);
    EXPECT(EOWNERDEAD, pthread_mutex_lock(&robust));
    OK(pthread_mutex_unlock(&robust));
    for (int i = 0; i < 3; i++)
        EXPECT(ENOTRECOVERABLE, pthread_mutex_lock(&robust));
}

static sem_t has_lock;

static void unlock(void *mutex) { OK(pthread_mutex_unlock(mutex)); }

static void *wait_for_ever(void *mutex)
{
    OK(pthread_mutex_lock(mutex) || sem_post(&has_lock));
    pthread_cleanup_push(unlock, mutex);
    for (;;)
        pthread_cond_wait(&condvar, mutex);
    pthread_cleanup_pop(1);
    return NULL;
}

static pthread_t start_waiting_with(pthread_mutex_t *mutex)
{
    pthread_t thread = start(wait_for_ever, mutex);
    OK(sem_wait(&has_lock));
    use(mutex, 1);
    return thread;
}

static void cancellation(void)
{
    OK(sem_init(&has_lock, 0, 0));
    pthread_t thread = start_waiting_with(&plain);
    void *outcome;
    OK(pthread_cancel(thread) || pthread_join(thread, &outcome));
    EXPECT(PTHREAD_CANCELED, outcome);
    use(&plain, 1);
    OK(pthread_cond_signal(&condvar));
}

static NOINLINE void unlock_twice(void)
{
    use(&plain, 1);
    OK(pthread_mutex_unlock(&plain));
}

static void misuse(void)
{
    unlock_twice();
    OK(pthread_mutex_lock(&other));
    other = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    use(&other, 1);
    OK(pthread_rwlock_wrlock(&rwlock));
    rwlock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    OK(pthread_rwlock_wrlock(&rwlock));
    OK(sem_init(&has_lock, 0, 0));
    start_waiting_with(&checked);
    start_waiting_with(&adaptive);
}

/* Status 77 says that the system does not allow it. */
static void real_time(void)
{
    use(&other, 1);
    if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){1}) != 0)
        exit(77);
    use(&plain, 1);
    OK(pthread_cond_signal(&condvar));
}

static NOINLINE pthread_mutex_t *make_lock(void)
{
    pthread_mutex_t *mutex = malloc(sizeof *mutex);
    OK(pthread_mutex_init(mutex, NULL));
    return mutex;
}

/* The first argument is how many there are, and the second how many of them at once. */
static void heap(void)
{
    long count = atol(arguments[2]), at_once = atol(arguments[3]);
    pthread_mutex_t **mutexes = calloc((size_t)at_once, sizeof *mutexes);
    for (long i = 0; i < count; i++) {
        pthread_mutex_t **place = &mutexes[i % at_once];
        OK(*place && pthread_mutex_destroy(*place));
        free(*place);
        use(*place = make_lock(), 1);
    }
}

/* They have no room in them for the agent's words. The argument is how many. */
static void spinlocks(void)
{
    long count = atol(arguments[2]);
    pthread_spinlock_t *all = calloc((size_t)count, sizeof *all);
    for (pthread_spinlock_t *one = all; one < all + count; one++)
        OK(pthread_spin_init(one, 0) || pthread_spin_lock(one) || pthread_spin_unlock(one));
}

/* Two variables made by one call, and one of them made again by a thread that then hands it back. */
static void *remake(void *mutex)
{
    return pthread_mutex_destroy(mutex) || pthread_mutex_init(mutex, NULL) ? mutex : NULL;
}

static void reuse(void)
{
    for (int round = 0; round < 3; round++) {
        use(&plain, 1), use(&other, 2);
        in_thread(remake, &plain), in_thread(remake, &other);
    }
}

/* One hold in 20 is long. */
static void spread(void)
{
    for (int i = 0; i < 400; i++) {
        OK(pthread_mutex_lock(&plain));
        if (i % 20 == 0)
            sleep_ms(10);
        OK(pthread_mutex_unlock(&plain));
    }
}

#if defined(__x86_64__)
int old_init(void *, void *), old_timedwait(void *, void *, const struct timespec *), old_destroy(void *);
__asm__(".symver old_init, pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
__asm__(".symver old_destroy, pthread_cond_destroy@GLIBC_2.2.5");

static void old_condvars(void)
{
    static long small[6] = {0, 7};
    OK(old_init(small, NULL) || pthread_mutex_lock(&plain));
    EXPECT(ETIMEDOUT, old_timedwait(small, &plain, SOON(CLOCK_REALTIME)));
    OK(pthread_mutex_unlock(&plain) || old_destroy(small));
    EXPECT(7, small[1]);
}
#else
static void old_condvars(void) {}
#endif

MAIN(SCENARIO(failures), SCENARIO(successes), SCENARIO(types), SCENARIO(recursion), SCENARIO(owner_death),
     SCENARIO(cancellation), SCENARIO(misuse), SCENARIO(real_time), SCENARIO(heap), SCENARIO(reuse), SCENARIO(spread),
     SCENARIO(spinlocks), SCENARIO(old_condvars))
