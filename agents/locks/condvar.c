/* Hooks for condition variables. A wait unlocks and relocks its mutex inside glibc, unseen by other hooks. */
#include "c11.h"
#include "clock.h"
#include "holds.h"
#include "order.h"
#include "retake.h"
#include "settings.h"
#include "stacks.h"
#include "waits.h"

enum { ALL, BESIDE_ANOTHER };

struct condition_wait {
    struct thread *thread;
    struct attempt retaking;
    /* Either lacks its counters if there was no room. */
    struct lock condvar, mutex;
    const void *condvar_address;
    uint32_t stack, generation;
    uint64_t began;
    bool is_shown;
    int result;
};

static bool find_condvar(struct thread *thread, void *address, struct call call, struct lock *condvar)
{
    if (!thread || !find_lock(thread, &(struct attempt){address, TK_LOCK_CONDVAR, false, call}, condvar))
        return condvar->counters = NULL, false;
    note_real_time(condvar->counters);
    return true;
}

static uint64_t deadline_in_ticks(const void *condvar, const struct deadline *deadline, uint64_t now)
{
    if (deadline->form == NEVER)
        return UINT64_MAX;
    uint64_t now_ns = system_ns(deadline->form == ON_GIVEN_CLOCK ? deadline->clock : clock_of(condvar));
    double left = (double)deadline->seconds - (double)(now_ns / 1000000000) + ((double)deadline->nanoseconds - (double)(now_ns % 1000000000)) / 1e9;
    return left <= 0 ? now : left > 1e6 ? UINT64_MAX : now + (uint64_t)(left * (double)rate.ticks_per_second);
}

static void join_sleepers(struct condition_wait *wait, const struct deadline *deadline)
{
    struct thread *thread = wait->thread;
    struct side *side = wait->condvar.side;
    uint32_t others = ADD(side->sleepers, 1);
    join_queue(&side->queue, wait->began);
    wait->condvar.counters->acquired[ALL]++;
    wait->condvar.counters->acquired[BESIDE_ANOTHER] += others > 0;
    if (others == 0)
        STORE(side->mutex, wait->retaking.address);
    if (others == 1)
        STORE(side->crowded_at, wait->began);
    /* POSIX allows another mutex only once all waits have ended. */
    if (LOAD(side->mutex) != wait->retaking.address)
        note_misuse(thread, wait->condvar.counters, wait->retaking.call);
    /* With inner levels left, it goes on holding the mutex. */
    if (wait->mutex.counters && thread->shown.wait.address == 0 && !own_hold(thread, wait->retaking.address)) {
        thread->sleep = (struct sleep){side, deadline_in_ticks(wait->condvar_address, deadline, wait->began), 0, 0};
        thread->shown.condvar_site = wait->condvar.counters->key.site;
        struct holder sleeper = {wait->mutex.counters->key.site, wait->stack};
        bool may_end = deadline->form != NEVER || is_process_shared(wait->retaking.address, TK_LOCK_MUTEX);
        wait->is_shown = show_wait(thread, wait->retaking.address, sleeper, FLAG_IN_CONDVAR | (may_end ? FLAG_MAY_END : 0), wait->began);
    }
}

/* There is no moment between the unlock and the sleep, so this is all done under the mutex. */
static void begin_wait(struct condition_wait *wait, void *condvar, const struct deadline *deadline)
{
    struct thread *thread = wait->thread;
    struct ending ending;
    if (!find_lock(thread, &wait->retaking, &wait->mutex))
        wait->mutex.counters = NULL;
    wait->stack = stack_of(thread, wait->retaking.call, settings.frames);
    find_condvar(thread, condvar, wait->retaking.call, &wait->condvar);
    end_hold(thread, &wait->retaking, &ending);
    account_for(thread, &ending);
    if (settings.features & TRACKS_ORDER && wait->mutex.counters)
        note_order(thread, &wait->retaking, (struct holder){wait->mutex.counters->key.site, wait->stack});
    begin_span(CONDITION_WAIT, (uintptr_t)condvar, (uintptr_t)wait->retaking.call.caller);
    wait->began = ending.now != 0 ? ending.now : ticks();
    if (wait->condvar.counters)
        join_sleepers(wait, deadline);
}

static void leave_sleepers(const struct condition_wait *wait, uint64_t now)
{
    struct counters *counters = wait->condvar.counters;
    struct side *side = wait->condvar.side;
    uint64_t waited = elapsed(wait->began, now);
    counters->waited[ALL] += waited, counters->longest_wait[ALL] = MAX(counters->longest_wait[ALL], waited);
    counters->timeouts += wait->result == ETIMEDOUT;
    charge(wait->thread, ROLE_SLEEPER, (struct holder){counters->key.site, wait->stack}, NO_ROOT, true, waited);
    /* The next signal has not ended this wait, so what it has run up since the last is taken back. */
    leave_queue(&side->queue, MIN(now, MAX(wait->began, LOAD(side->signalled_at))));
    uint32_t left = ADD(side->sleepers, -1u) - 1, woken;
    do
        woken = LOAD(side->woken);
    while (woken > 0 && !REPLACE_IF(side->woken, woken, MIN(woken - (wait->result != ETIMEDOUT), left)));
}

/* Also runs when the thread is cancelled, and then too it has the mutex again. */
static void end_wait(void *state)
{
    const struct condition_wait *wait = state;
    struct thread *thread = wait->thread;
    if (has_forked_since(wait->generation))
        return;
    uint64_t now = ticks(), kept_out = wait->is_shown ? time_kept_out(thread, now) : 0;
    if (wait->is_shown)
        STORE(thread->shown.wait.address, 0);
    end_span(CONDITION_WAIT, (uintptr_t)wait->condvar_address);
    if (wait->condvar.counters)
        leave_sleepers(wait, now);
    if (!wait->mutex.counters || (wait->result != 0 && wait->result != ETIMEDOUT && wait->result != EOWNERDEAD))
        return;
    if (kept_out != 0)
        count_wait(thread, wait->mutex.counters, wait->stack, false, kept_out);
    if (wait->result == EOWNERDEAD)
        end_dead_hold(thread, wait->retaking.address);
    begin_hold(thread, &wait->retaking, &wait->mutex, wait->stack, now);
}

static int call_wait(const struct real *real, void *condvar, void *mutex, const struct deadline *deadline)
{
    if (deadline->form == NEVER)
        return CALL_WITH(*real, condvar, mutex);
    if (deadline->form == ON_OWN_CLOCK)
        return ((int (*)(void *, void *, const void *))real->function)(condvar, mutex, deadline->time);
    typedef int clocked_fn(void *, void *, clockid_t, const void *);
    return ((clocked_fn *)real->function)(condvar, mutex, deadline->clock, deadline->time);
}

static int wait_on(const struct real *real, void *condvar, void *mutex, const struct deadline *deadline, struct call call)
{
    struct thread *thread = counting_thread();
    /* These fail before the mutex is unlocked. */
    if (!thread || !deadline->is_valid || is_anothers(mutex, thread->shown.id))
        return call_wait(real, condvar, mutex, deadline);
    struct condition_wait wait = {thread, {mutex, TK_LOCK_MUTEX, false, call}, .condvar_address = condvar, .generation = process.generation};
    struct _pthread_cleanup_buffer cleanup;
    begin_wait(&wait, condvar, deadline);
    _pthread_cleanup_push(&cleanup, end_wait, &wait);
    wait.result = call_wait(real, condvar, mutex, deadline);
    _pthread_cleanup_pop(&cleanup, true);
    return wait.result;
}

static int init(const struct real *real, void *condvar, const void *attributes, struct call call)
{
    counting_thread();
    return created(CALL_WITH(*real, condvar, attributes), &(struct attempt){condvar, TK_LOCK_CONDVAR, false, call});
}

/* With the waiting of all its sleepers since the signal before. */
static void charge_waker(struct thread *thread, const struct lock *condvar, struct call call, uint64_t now)
{
    struct side *side = condvar->side;
    uint64_t waiting = waiting_at(LOAD(side->queue), now), before = __atomic_exchange_n(&side->signalled_waiting, waiting, __ATOMIC_ACQ_REL);
    STORE(side->signalled_at, now);
    struct holder waker = {condvar->counters->key.site, stack_of(thread, call, settings.frames)};
    charge(thread, ROLE_WAKER, waker, NO_ROOT, true, waiting_between(before, waiting));
}

static void note_waking(struct thread *thread, const struct lock *condvar, bool wakes_all, struct call call)
{
    struct side *side = condvar->side;
    struct counters *counters = condvar->counters;
    uint32_t sleepers = LOAD(side->sleepers), woken = LOAD(side->woken);
    ++*(wakes_all ? &counters->broadcasts : &counters->signals);
    counters->unheard_signals += sleepers == 0;
    if (sleepers == 2 && !wakes_all) {
        uint64_t crowded = elapsed(LOAD(side->crowded_at), ticks());
        counters->waited[BESIDE_ANOTHER] += crowded;
        counters->longest_wait[BESIDE_ANOTHER] = MAX(counters->longest_wait[BESIDE_ANOTHER], crowded);
    }
    if (woken >= sleepers)
        return;
    uint64_t now = ticks(), more = wakes_all ? sleepers - woken : 1;
    charge_waker(thread, condvar, call, now);
    STORE(side->woken_at, now - elapsed(LOAD(side->woken_at), now) * woken / (woken + more));
    STORE(side->rounds, LOAD(side->rounds) + (woken == 0));
    while (woken < sleepers && !REPLACE_IF(side->woken, woken, wakes_all ? sleepers : woken + 1))
        woken = LOAD(side->woken);
}

static int wake(const struct real *real, void *address, bool wakes_all, struct call call)
{
    struct lock condvar;
    struct thread *thread = counting_thread();
    if (find_condvar(thread, address, call, &condvar))
        note_waking(thread, &condvar, wakes_all, call);
    return CALL(*real, address);
}

/* `hook` declares pthread_cond_NAME as one version of glibc has it, and its real function as `abi##NAME`. */
#define HOOKS(hook, abi)                                                                                         \
    hook(init, void *condvar, const void *attributes) { return init(&abi##init, condvar, attributes, THIS_CALL); }  \
    hook(destroy, void *condvar) { return destroy(&abi##destroy, condvar, TK_LOCK_CONDVAR); }                                     \
    hook(signal, void *condvar) { return wake(&abi##signal, condvar, false, THIS_CALL); }                              \
    hook(broadcast, void *condvar) { return wake(&abi##broadcast, condvar, true, THIS_CALL); }                        \
    hook(wait, void *condvar, void *mutex) { return wait_on(&abi##wait, condvar, mutex, &NO_DEADLINE, THIS_CALL); } \
    hook(timedwait, void *condvar, void *mutex, const struct native_time *time)                                  \
    {                                                                                                            \
        return wait_on(&abi##timedwait, condvar, mutex, &BY(time), THIS_CALL);                                      \
    }

#if defined(__x86_64__)
/* Here glibc has two sets of these, for objects of different sizes. Each caller must reach its own. */
#define VERSIONED(abi, name, at, version, ...)                                   \
    REAL_VERSION(abi##name, "pthread_cond_" #name, version);                     \
    __asm__(".symver versioned_" #abi #name ", pthread_cond_" #name at version); \
    EXPORT(versioned_##abi##name, __VA_ARGS__)
#define CURRENT(name, ...) VERSIONED(real_pthread_cond_, name, "@@", "GLIBC_2.3.2", __VA_ARGS__)
#define OLD(name, ...) VERSIONED(old_, name, "@", "GLIBC_2.2.5", __VA_ARGS__)
HOOKS(OLD, old_)
#else
#define CURRENT(name, ...) HOOK(pthread_cond_##name, __VA_ARGS__)
#endif
HOOKS(CURRENT, real_pthread_cond_)

#if __TIMESIZE == 32
HOOK(__pthread_cond_timedwait64, void *condvar, void *mutex, const struct wide_time *time)
{
    return wait_on(&real___pthread_cond_timedwait64, condvar, mutex, &BY(time), THIS_CALL);
}
#endif

#define TIMED_HOOKS(before, after, time_type)                                                                          \
    HOOK(before##pthread_cond_clockwait##after, void *condvar, void *mutex, clockid_t clock, const time_type *time)    \
    {                                                                                                                  \
        return wait_on(&real_##before##pthread_cond_clockwait##after, condvar, mutex, &BY_CLOCK(clock, time), THIS_CALL); \
    }                                                                                                                  \
    EXPORT(before##cnd_timedwait##after, void *condvar, void *mutex, const time_type *time)                            \
    {                                                                                                                  \
        return as_c11(wait_on(&real_##before##pthread_cond_timedwait##after, condvar, mutex, &BY(time), THIS_CALL));      \
    }

FOR_EACH_TIME(TIMED_HOOKS)

EXPORT(cnd_init, void *condvar) { return as_c11(init(&real_pthread_cond_init, condvar, NULL, THIS_CALL)); }
EXPORT(cnd_destroy, void *condvar) { return destroy(&real_pthread_cond_destroy, condvar, TK_LOCK_CONDVAR); }
EXPORT(cnd_signal, void *condvar) { return as_c11(wake(&real_pthread_cond_signal, condvar, false, THIS_CALL)); }
EXPORT(cnd_broadcast, void *condvar) { return as_c11(wake(&real_pthread_cond_broadcast, condvar, true, THIS_CALL)); }

EXPORT(cnd_wait, void *condvar, void *mutex)
{
    return as_c11(wait_on(&real_pthread_cond_wait, condvar, mutex, &NO_DEADLINE, THIS_CALL));
}
