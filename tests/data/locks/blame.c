/* Waits whose cause is known, and deadlocks. */
#include "scenario.h"
#include <dlfcn.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t third = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_t waiter;
static _Atomic pid_t writer;

static NOINLINE void *suffer(void *mutex)
{
    use(mutex, 1);
    return NULL;
}

static NOINLINE void keep_waiting(pthread_mutex_t *mutex, long ms)
{
    waiter = start(suffer, mutex);
    await_waiter(mutex);
    sleep_ms(ms);
}

static NOINLINE void brief(void)
{
    pthread_mutex_lock(&first);
    keep_waiting(&first, 0);
    pthread_mutex_unlock(&first);
}

/* Optimised, it jumps to the unlock, and so is not on that call's stack. */
static NOINLINE void slow(void)
{
    pthread_mutex_lock(&first);
    keep_waiting(&first, 200);
    pthread_mutex_unlock(&first);
}

/* It holds the lock longest, but nobody wants it then. */
static NOINLINE void harmless(void)
{
    pthread_mutex_lock(&first);
    sleep_ms(500);
    pthread_mutex_unlock(&first);
}

static NOINLINE void and_join(void (*holder)(void))
{
    holder();
    OK(pthread_join(waiter, NULL));
}

/* Their calls of slow lie equally deep in the stack. */
static NOINLINE void by_day(void) { and_join(slow), errno = 1; }
static NOINLINE void by_night(void) { and_join(slow), errno = 2; }

static void culprit(void)
{
    use(&second, 1000);
    for (int i = 0; i < 3; i++)
        and_join(brief);
    harmless();
    for (int i = 0; i < 2; i++)
        by_day(), by_night();
}

static NOINLINE void *write_table(void *unused)
{
    writer = gettid();
    OK(pthread_rwlock_wrlock(&table) || pthread_rwlock_unlock(&table));
    return unused;
}

static NOINLINE void long_read(void)
{
    OK(pthread_rwlock_rdlock(&table));
    waiter = start(write_table, NULL);
    await_sleep(&writer, &table, sizeof table);
    sleep_ms(20);
    OK(pthread_rwlock_unlock(&table));
}

static NOINLINE void hold_until_wait(void)
{
    OK(pthread_mutex_lock(&second));
    keep_waiting(&second, 20);
    EXPECT(ETIMEDOUT, pthread_cond_timedwait(&never, &second, (struct timespec[]){in_ms(CLOCK_REALTIME, 1)}));
    OK(pthread_mutex_unlock(&second) || pthread_join(waiter, NULL));
}

static void readers(void) { and_join(long_read); }

static NOINLINE void enter(void) { OK(pthread_mutex_lock(&first)); }
static NOINLINE void leave(void) { OK(pthread_mutex_unlock(&first)); }
static NOINLINE void begin_slowly(void) { enter(), keep_waiting(&first, 20), errno = 1; }
static NOINLINE void innocent(void) { leave(), errno = 2; }

/* The unlock's stack has nothing of the function that held the lock. */
static void hidden_holder(void)
{
    for (int i = 0; i < 5; i++) {
        begin_slowly(), innocent();
        OK(pthread_join(waiter, NULL));
        use(&first, 50);
    }
}

static void *wait_to_be_cancelled(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    pthread_mutex_lock(&first);
    return unused;
}

static void cancelled_waiter(void)
{
    OK(pthread_mutex_lock(&first));
    waiter = start(wait_to_be_cancelled, NULL);
    await_waiter(&first);
    OK(pthread_cancel(waiter) || pthread_join(waiter, NULL) || pthread_mutex_unlock(&first));
    harmless();
}

static void *sleep_holding_first(void *unused)
{
    OK(pthread_mutex_lock(&first) || pthread_mutex_lock(&second));
    writer = gettid();
    pthread_cond_wait(&never, &second);
    return unused;
}

static void *kill_when_wanted(void *mutex) { return await_waiter(mutex), kill(getpid(), SIGKILL), NULL; }

static void asleep(void)
{
    start(sleep_holding_first, NULL);
    await_sleep(&writer, &never, sizeof never);
}

static void deadlock_in_wait(void)
{
    asleep();
    start(kill_when_wanted, &first);
    OK(pthread_mutex_lock(&second) || pthread_mutex_lock(&first));
}

static NOINLINE pthread_mutex_t *new_lock(void)
{
    pthread_mutex_t *mutex = malloc(sizeof *mutex);
    OK(pthread_mutex_init(mutex, NULL));
    return mutex;
}

static NOINLINE void contend(pthread_mutex_t *mutex, long ms)
{
    OK(pthread_mutex_lock(mutex));
    keep_waiting(mutex, ms);
    OK(pthread_mutex_unlock(mutex) || pthread_join(waiter, NULL));
}

static NOINLINE void open_queue(void) { contend(new_lock(), 1); }
static NOINLINE void open_cache(void) { contend(new_lock(), 2); }
static void wrapper(void) { open_queue(), open_cache(); }

/* Longer than 2^32 nanoseconds by so little that in 32 bits it would be the shorter. */
static void ages(void) { contend(&first, 4300), contend(&second, 100); }

/* Each library is gone before the next comes, most likely to the same address. */
static void plugins(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        void (*run)(void (*)(pthread_mutex_t *, long), pthread_mutex_t *);
        *(void **)&run = dlsym(library, "run");
        OK(path[1] == NULL && chdir("/"));
        run(keep_waiting, &first);
        OK(pthread_join(waiter, NULL) || dlclose(library));
    }
}

static pthread_barrier_t all_hold;

static NOINLINE void *take_both(void *state)
{
    pthread_mutex_t **pair = state;
    OK(pthread_setname_np(pthread_self(), "teller") || pthread_mutex_lock(pair[0]));
    pthread_barrier_wait(&all_hold);
    OK(pthread_mutex_lock(pair[1]));
    OK(pthread_mutex_unlock(pair[0]) || pthread_mutex_unlock(pair[1]));
    return NULL;
}

static void deadlock(void)
{
    pthread_mutex_t *ring[] = {&first, &second, &third, &first};
    OK(pthread_barrier_init(&all_hold, NULL, 3));
    for (int i = 0; i < 3; i++)
        start(take_both, ring + i);
    for (int i = 0; i < 3; i++)
        await_waiter(ring[i]);
    say("stuck");
    pause();
}

static void *kill_when_asleep(void *thread)
{
    await_sleep(thread, &table, sizeof table);
    return kill(getpid(), SIGKILL), NULL;
}

/* The second read waits behind a writer, who waits for the first. */
static void read_twice(void)
{
    static _Atomic pid_t reader;
    OK(pthread_rwlock_rdlock(&table));
    start(write_table, NULL);
    await_sleep(&writer, &table, sizeof table);
    reader = gettid();
    start(kill_when_asleep, &reader);
    pthread_rwlock_rdlock(&table);
}

static void no_cycle(void)
{
    OK(pthread_mutex_lock(&first));
    keep_waiting(&first, 150);
}

static NOINLINE void forwards(pthread_mutex_t *outer, pthread_mutex_t *inner)
{
    OK(pthread_barrier_init(&all_hold, NULL, 1));
    take_both((pthread_mutex_t *[]){outer, inner});
}

static NOINLINE void backwards(void)
{
    OK(pthread_mutex_lock(&second));
    use(&first, 1);
    OK(pthread_mutex_unlock(&second));
}

static void inversion(void) { forwards(&first, &second), forwards(&second, &third), backwards(); }

/* Opposite orders that cannot deadlock: a try, two readers, and locks that are not the same ones. */
static void no_inversion(void)
{
    static pthread_rwlock_t left = PTHREAD_RWLOCK_INITIALIZER, right = PTHREAD_RWLOCK_INITIALIZER;
    forwards(&first, &second);
    OK(pthread_mutex_lock(&second) || pthread_mutex_trylock(&first));
    OK(pthread_mutex_unlock(&second) || pthread_mutex_unlock(&first));
    for (int turn = 0; turn < 2; turn++) {
        OK(pthread_rwlock_rdlock(turn ? &left : &right) || pthread_rwlock_rdlock(turn ? &right : &left));
        OK(pthread_rwlock_unlock(&left) || pthread_rwlock_unlock(&right));
    }
    OK(pthread_mutex_destroy(&second) || pthread_mutex_init(&second, NULL));
    backwards();
}

MAIN(SCENARIO(culprit), SCENARIO(readers), SCENARIO(hold_until_wait), SCENARIO(wrapper), SCENARIO(ages),
     SCENARIO(plugins), SCENARIO(deadlock), SCENARIO(read_twice), SCENARIO(no_cycle), SCENARIO(inversion),
     SCENARIO(no_inversion), SCENARIO(hidden_holder), SCENARIO(cancelled_waiter), SCENARIO(asleep),
     SCENARIO(deadlock_in_wait))
