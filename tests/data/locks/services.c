/* Programs that go on until their standard input ends, or that have phases. */
#include "scenario.h"
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>

static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER, index_lock = PTHREAD_MUTEX_INITIALIZER;

static NOINLINE void *fetch(void *mutex)
{
    use(mutex, 1);
    return NULL;
}

static inline __attribute__((always_inline)) void stall(pthread_mutex_t *mutex, long ms)
{
    OK(pthread_mutex_lock(mutex));
    pthread_t waiter = start(fetch, mutex);
    await_waiter(mutex);
    sleep_ms(ms);
    OK(pthread_mutex_unlock(mutex) || pthread_join(waiter, NULL));
}

static NOINLINE void warm_up(void) { stall(&store_lock, 20); }
static NOINLINE void compact(void) { stall(&store_lock, 50); }
static NOINLINE void crosses(void) { stall(&index_lock, 3000); }

static void *keep_compacting(void *unused)
{
    for (;;)
        compact();
    return unused;
}

static void serve(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    start(keep_compacting, NULL);
    say("ready");
    getchar();
    say("alive");
}

static void *sleep_for_good(void *unused)
{
    static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    for (OK(pthread_mutex_lock(&own));;)
        pthread_cond_wait(&never, &own);
    return unused;
}

static void phases(void)
{
    start(sleep_for_good, NULL);
    warm_up();
    crosses();
    compact();
}

/* The arguments are how long each lock stalls. */
static void stalls(void)
{
    stall(&store_lock, atol(arguments[2]));
    pthread_mutex_t *made = malloc(sizeof *made);
    OK(pthread_mutex_init(made, NULL));
    stall(made, atol(arguments[3]));
}

static void *take_backwards(void *unused)
{
    OK(pthread_mutex_lock(&index_lock));
    use(&store_lock, 1);
    return unused;
}

static void deadlock(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    OK(pthread_mutex_lock(&store_lock));
    start(take_backwards, NULL);
    await_waiter(&store_lock);
    say("ready");
    use(&index_lock, 1);
}

/* As Redis parks its I/O threads: one for a while, and one to the end. */
static void park(void)
{
    int events = epoll_create1(0);
    OK(pthread_mutex_lock(&store_lock) || pthread_mutex_lock(&index_lock));
    pthread_t helper = start(fetch, &store_lock);
    start(fetch, &index_lock);
    await_waiter(&store_lock), await_waiter(&index_lock);
    for (int turn = 0; turn < 3; turn++)
        OK(epoll_wait(events, &(struct epoll_event){0}, 1, 150));
    OK(pthread_mutex_unlock(&store_lock) || pthread_join(helper, NULL));
}

static sem_t *gate;

static NOINLINE void *pass_gate(void *unused)
{
    OK(sem_wait(gate) || sem_post(gate));
    return unused;
}

static void close_gate(void)
{
    gate = mmap(NULL, sizeof *gate, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    OK(sem_init(gate, 1, 1) || sem_wait(gate));
}

static void gate_never_opens(void)
{
    close_gate();
    start(pass_gate, NULL);
    sleep_ms(500);
}

static void gate_of_two_processes(void)
{
    close_gate();
    pid_t child = fork();
    if (child == 0)
        pass_gate(NULL), _exit(0);
    sleep_ms(500);
    OK(sem_post(gate));
    await_child(child);
}

static void gate_opens_late(void)
{
    close_gate();
    pthread_t waiter = start(pass_gate, NULL);
    sleep_ms(2000);
    OK(sem_post(gate) || pthread_join(waiter, NULL));
}

static void misuse(void) { pthread_mutex_unlock(&store_lock); }

MAIN(SCENARIO(gate_never_opens), SCENARIO(gate_of_two_processes), SCENARIO(gate_opens_late),
     SCENARIO(serve), SCENARIO(phases), SCENARIO(stalls), SCENARIO(deadlock), SCENARIO(park), SCENARIO(misuse))
