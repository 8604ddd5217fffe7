/* Holds that are easily put down to the wrong function. In each, `culprit` is the one that made others wait. */
#include "scenario.h"
#include <stdatomic.h>
#include <sys/mman.h>

static pthread_mutex_t inner = PTHREAD_MUTEX_INITIALIZER, outer = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t waiter;
static _Atomic pid_t sleeper;
static atomic_int step;

static void await_step(int wanted)
{
    while (step < wanted)
        sleep_ms(1);
}

static NOINLINE void *suffer(void *mutex)
{
    use(mutex, 1);
    return NULL;
}

static void keep_waiting(pthread_mutex_t *mutex)
{
    waiter = start(suffer, mutex);
    await_waiter(mutex);
    sleep_ms(50);
}

static NOINLINE void db_lock(pthread_mutex_t *mutex) { OK(pthread_mutex_lock(mutex)); }
static NOINLINE void grab(pthread_mutex_t *mutex) { OK(pthread_mutex_lock(mutex)); }

static NOINLINE void culprit(void (*take)(pthread_mutex_t *), pthread_mutex_t *mutex)
{
    take(mutex);
    step++;
}

static NOINLINE void *innocent(void *mutex)
{
    OK(pthread_mutex_unlock(mutex));
    return NULL;
}

static void unlocked_by_another_thread(void)
{
    culprit(db_lock, &inner);
    keep_waiting(&inner);
    in_thread(innocent, &inner);
    OK(pthread_join(waiter, NULL));
}

static void unusual_wrapper(void)
{
    culprit(grab, &inner);
    keep_waiting(&inner);
    innocent(&inner);
    OK(pthread_join(waiter, NULL));
}

static void *hold_for_good(void *mutex)
{
    culprit(db_lock, mutex);
    for (;;)
        pause();
    return NULL;
}

static void never_released(void)
{
    start(hold_for_good, &inner);
    await_step(1);
    EXPECT(ETIMEDOUT, pthread_mutex_timedlock(&inner, (struct timespec[]){in_ms(CLOCK_REALTIME, 60)}));
}

static void *die_holding(void *mutex)
{
    culprit(db_lock, mutex);
    await_sleep(&sleeper, mutex, sizeof(pthread_mutex_t));
    sleep_ms(50);
    return NULL;
}

static void make_robust(pthread_mutex_t *mutex, int type)
{
    pthread_mutexattr_t attributes;
    OK(pthread_mutexattr_init(&attributes) || pthread_mutexattr_settype(&attributes, type));
    OK(pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) || pthread_mutex_init(mutex, &attributes));
}

static void dead_owner(void)
{
    make_robust(&inner, PTHREAD_MUTEX_NORMAL);
    sleeper = gettid();
    start(die_holding, &inner);
    await_step(1);
    EXPECT(EOWNERDEAD, pthread_mutex_lock(&inner));
    OK(pthread_mutex_consistent(&inner) || pthread_mutex_unlock(&inner));
}

static void *await_change(void *unused)
{
    OK(pthread_mutex_lock(&inner));
    sleeper = gettid();
    while (step == 0)
        OK(pthread_cond_wait(&changed, &inner));
    OK(pthread_mutex_unlock(&inner));
    return unused;
}

static void retaken(void)
{
    waiter = start(await_change, NULL);
    await_sleep(&sleeper, &changed, sizeof changed);
    culprit(db_lock, &inner);
    OK(pthread_cond_signal(&changed));
    await_waiter(&inner);
    sleep_ms(50);
    innocent(&inner);
    OK(pthread_join(waiter, NULL));
}

/* Optimised, it leaves the stack before the lock is taken. */
static NOINLINE int jumps_to_lock(void) { return pthread_mutex_lock(&inner); }

static void tail_call(void)
{
    OK(jumps_to_lock());
    keep_waiting(&inner);
    innocent(&inner);
    OK(pthread_join(waiter, NULL));
}

static NOINLINE void *take_both(void *unused)
{
    OK(pthread_mutex_lock(&outer));
    use(&inner, 1);
    OK(pthread_mutex_unlock(&outer));
    return unused;
}

static void chain(void)
{
    culprit(db_lock, &inner);
    pthread_t middle = start(take_both, NULL);
    await_waiter(&inner);
    keep_waiting(&outer);
    innocent(&inner);
    OK(pthread_join(middle, NULL) || pthread_join(waiter, NULL));
}

/* A busy lock's holds are sampled, and the stall must not be. */
static void one_stall_in_a_million(void)
{
    for (int i = 0; i < 1000000; i++) {
        culprit(db_lock, &inner);
        if (i == 777777)
            keep_waiting(&inner);
        innocent(&inner);
    }
    OK(pthread_join(waiter, NULL));
}

static void *try_thrice(void *unused)
{
    for (int i = 0; i < 3; i++)
        EXPECT(EBUSY, pthread_mutex_trylock(&inner));
    return unused;
}

static void failed_tries(void)
{
    culprit(db_lock, &inner);
    in_thread(try_thrice, NULL);
    innocent(&inner);
}

static void *write_table(void *unused)
{
    sleeper = gettid();
    OK(pthread_rwlock_wrlock(&table) || pthread_rwlock_unlock(&table));
    return unused;
}

static NOINLINE void *read_last(void *unused)
{
    OK(pthread_rwlock_rdlock(&table));
    step++;
    await_step(2);
    OK(pthread_rwlock_unlock(&table));
    return unused;
}

/* The reader that comes late is the last to leave. */
static NOINLINE void read_long(void)
{
    OK(pthread_rwlock_rdlock(&table));
    waiter = start(write_table, NULL);
    await_sleep(&sleeper, &table, sizeof table);
    sleep_ms(200);
    start(read_last, NULL);
    await_step(1);
    OK(pthread_rwlock_unlock(&table));
    step++;
    OK(pthread_join(waiter, NULL));
}

/* The child never saw the acquisition. */
static void taken_before_fork(void)
{
    culprit(db_lock, &inner);
    pid_t child = fork();
    if (child == 0) {
        keep_waiting(&inner);
        innocent(&inner);
        _exit(pthread_join(waiter, NULL));
    }
    await_child(child);
}

static void robust_and_recursive(void)
{
    make_robust(&inner, PTHREAD_MUTEX_RECURSIVE);
    OK(pthread_mutex_lock(&inner));
    use(&inner, 100);
    OK(pthread_mutex_unlock(&inner));
}

static void remapped(void)
{
    int memory = memfd_create("store", 0);
    OK(ftruncate(memory, 4096));
    pthread_mutex_t *views[2];
    for (int i = 0; i < 2; i++)
        views[i] = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    pthread_mutexattr_t attributes;
    OK(pthread_mutexattr_init(&attributes) || pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED));
    OK(pthread_mutex_init(views[0], &attributes) || pthread_mutex_lock(views[0]));
    OK(munmap(views[0], 4096) || pthread_mutex_unlock(views[1]));
}

static void nest(pthread_mutex_t *first, pthread_mutex_t *second)
{
    OK(pthread_mutex_lock(first));
    use(second, 1);
    OK(pthread_mutex_unlock(first));
}

/* As std::mutex does, the second lock comes with no call of init or destroy. */
static void reused_address(void)
{
    nest(&outer, &inner);
    inner = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    nest(&inner, &outer);
}

static void gated(void)
{
    OK(pthread_mutex_lock(&gate));
    nest(&outer, &inner);
    nest(&inner, &outer);
    OK(pthread_mutex_unlock(&gate));
}

static void gated_but_once(void)
{
    gated();
    nest(&inner, &outer);
}

static void *take_and_leave(void *mutex)
{
    OK(pthread_mutex_lock(mutex));
    step++;
    await_step(2);
    use(&outer, 1);
    return NULL;
}

static void freed_while_held(void)
{
    pthread_t other = start(take_and_leave, &inner);
    await_step(1);
    OK(pthread_mutex_init(&inner, NULL));
    nest(&outer, &inner);
    step++;
    OK(pthread_join(other, NULL));
}

static void *give_up(void *unused)
{
    EXPECT(ETIMEDOUT, pthread_mutex_timedlock(&inner, (struct timespec[]){in_ms(CLOCK_REALTIME, 20)}));
    return try_thrice(unused);
}

static void freed_by_its_holder(void)
{
    step = 1;
    in_thread(take_and_leave, &inner);
    OK(pthread_mutex_init(&inner, NULL));
    culprit(db_lock, &inner);
    in_thread(give_up, NULL);
    innocent(&inner);
}

static void retaken_under_another(void)
{
    OK(pthread_mutex_lock(&outer) || pthread_mutex_lock(&inner));
    EXPECT(ETIMEDOUT, pthread_cond_timedwait(&changed, &outer, &(struct timespec){0}));
    OK(pthread_mutex_unlock(&inner) || pthread_mutex_unlock(&outer));
}

static NOINLINE void store(int len, int is_slow)
{
    volatile char bytes[len];
    OK(pthread_mutex_lock(&inner));
    if (is_slow)
        waiter = start(suffer, &inner), await_waiter(&inner);
    OK(pthread_mutex_unlock(&inner) || (is_slow && pthread_join(waiter, NULL)));
    (void)bytes;
}

static NOINLINE void store_quickly(void)
{
    volatile char padding[128];
    store(16, 0);
    (void)padding;
}

static NOINLINE void store_slowly(int len) { store(len, 1); }

/* With one of these sizes, both calls have the same stack pointer at the lock. */
static void variable_frames(void)
{
    for (int len = 16; len <= 256; len += 16) {
        store_quickly();
        store_slowly(len);
    }
}

static long now_ns(void)
{
    struct timespec time = in_ms(CLOCK_MONOTONIC, 0);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Of four sleepers, one is kept out for the whole hold, and three for none of it. It prints the hold's length. */
static void woken_late(void)
{
    pthread_t sleepers[4];
    for (int i = 0; i < 4; i++) {
        sleeper = 0;
        sleepers[i] = start(await_change, NULL);
        await_sleep(&sleeper, &changed, sizeof changed);
    }
    culprit(db_lock, &inner);
    long began = now_ns();
    OK(pthread_cond_signal(&changed));
    sleep_ms(100);
    OK(pthread_cond_broadcast(&changed));
    printf("%ld\n", now_ns() - began);
    innocent(&inner);
    for (int i = 0; i < 4; i++)
        OK(pthread_join(sleepers[i], NULL));
}

static void many_stripes(void)
{
    static pthread_mutex_t stripes[128];
    for (int i = 0; i < 128; i++)
        db_lock(&stripes[i]);
    keep_waiting(&stripes[100]);
    for (int i = 0; i < 128; i++)
        innocent(&stripes[i]);
    OK(pthread_join(waiter, NULL));
}

static NOINLINE void *hold_in_turn(void *unused)
{
    sleeper = gettid();
    OK(pthread_mutex_lock(&inner));
    sleep_ms(50);
    OK(pthread_mutex_unlock(&inner));
    return unused;
}

static void *take_both_later(void *unused)
{
    sleeper = gettid();
    return take_both(unused);
}

static void two_roots(void)
{
    culprit(db_lock, &inner);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        sleeper = 0;
        threads[i] = start(i == 0 ? hold_in_turn : take_both_later, NULL);
        await_sleep(&sleeper, &inner, sizeof inner);
    }
    keep_waiting(&outer);
    innocent(&inner);
    OK(pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL) || pthread_join(waiter, NULL));
}

MAIN(SCENARIO(freed_while_held), SCENARIO(freed_by_its_holder), SCENARIO(retaken_under_another), SCENARIO(variable_frames),
     SCENARIO(woken_late), SCENARIO(many_stripes), SCENARIO(two_roots),
     SCENARIO(unlocked_by_another_thread), SCENARIO(unusual_wrapper), SCENARIO(never_released), SCENARIO(dead_owner),
     SCENARIO(retaken), SCENARIO(tail_call), SCENARIO(chain), SCENARIO(one_stall_in_a_million), SCENARIO(failed_tries),
     SCENARIO(read_long), SCENARIO(taken_before_fork), SCENARIO(robust_and_recursive), SCENARIO(remapped),
     SCENARIO(reused_address), SCENARIO(gated), SCENARIO(gated_but_once))
