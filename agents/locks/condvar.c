/* Hooks for condition variables. A wait unlocks and relocks its mutex inside glibc, unseen by other hooks. */
#include "c11.h"
#include "count.h"
#include <pthread.h>

struct wait {
    void *condvar;
    struct attempt retaking;
    uint64_t began;
    struct waiter *waiter;
    bool is_counted;
    int result;
};

static tk_lock_row *condvar_row(void *condvar, const void *caller)
{
    tk_lock_row *row = row_of(condvar, TK_LOCK_CONDVAR, caller);
    note_real_time(row);
    return row;
}

static void begin_wait(struct wait *wait)
{
    void *mutex = wait->retaking.address;
    const void *caller = wait->retaking.caller;
    tk_lock_row *row = condvar_row(wait->condvar, caller);
    /* There is no moment between the unlock and the sleep, so here a stack is taken under the mutex. */
    struct debt debt = begin_release(mutex, TK_LOCK_MUTEX, caller);
    charge(&debt, caller);
    /* With other locks held, it can be part of a deadlock. */
    if (self.hold_count > 0 && !is_holding(mutex))
        wait->waiter = announce(&wait->retaking, row_of(mutex, TK_LOCK_MUTEX, caller), stack_from(caller, 1), TIMEOUT_IN_CONDVAR);
    begin_span(CONDITION_WAIT, wait->condvar, caller);
    wait->began = ticks();
    wait->is_counted = row != NULL;
    uint64_t condvar = (uintptr_t)wait->condvar;
    if (row && tk_locks_wait_began(process.locks, condvar, (uintptr_t)mutex, wait->began) == TK_INCONSISTENT)
        note_misuse(row, caller);
}

/* Also runs when the thread is cancelled, and then too it has the mutex again. */
static void end_wait(void *state)
{
    const struct wait *wait = state;
    uint64_t now = ticks(), waited = now > wait->began ? now - wait->began : 0;
    withdraw(wait->waiter);
    end_span(CONDITION_WAIT, wait->condvar);
    if (wait->is_counted)
        tk_locks_wait_ended(process.locks, (uintptr_t)wait->condvar, waited, wait->result == ETIMEDOUT);
    tk_lock_row *row = row_of(wait->retaking.address, TK_LOCK_MUTEX, wait->retaking.caller);
    settled(wait->result == ETIMEDOUT ? 0 : wait->result, &wait->retaking, row);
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

static int wait_on(const struct real *real, void *condvar, void *mutex, const struct deadline *deadline,
                   const void *caller)
{
    /* These fail before the mutex is unlocked. */
    if (!is_counting() || !deadline->is_valid || is_anothers(mutex))
        return call_wait(real, condvar, mutex, deadline);
    struct wait wait = {.condvar = condvar, .retaking = {mutex, caller, TK_LOCK_MUTEX, mutex_access(mutex)}};
    begin_wait(&wait);
    pthread_cleanup_push(end_wait, &wait);
    wait.result = call_wait(real, condvar, mutex, deadline);
    pthread_cleanup_pop(true);
    return wait.result;
}

static int init(const struct real *real, void *condvar, const void *attributes, const void *caller)
{
    bool counts = is_counting();
    int result = CALL_WITH(*real, condvar, attributes);
    return counts ? created(result, condvar, TK_LOCK_CONDVAR, caller) : result;
}

static int wake_one(const struct real *real, void *condvar, const void *caller)
{
    if (is_counting() && condvar_row(condvar, caller))
        tk_locks_signal(process.locks, (uintptr_t)condvar, ticks());
    return CALL(*real, condvar);
}

static int wake_all(const struct real *real, void *condvar, const void *caller)
{
    if (is_counting() && condvar_row(condvar, caller))
        tk_locks_broadcast(process.locks, (uintptr_t)condvar);
    return CALL(*real, condvar);
}

/* `hook` declares pthread_cond_NAME as one version of glibc has it, and its real function as `abi##NAME`. */
#define HOOKS(hook, abi)                                                                                         \
    hook(init, void *condvar, const void *attributes) { return init(&abi##init, condvar, attributes, CALLER); }  \
    hook(destroy, void *condvar) { return destroy(&abi##destroy, condvar); }                                     \
    hook(signal, void *condvar) { return wake_one(&abi##signal, condvar, CALLER); }                              \
    hook(broadcast, void *condvar) { return wake_all(&abi##broadcast, condvar, CALLER); }                        \
    hook(wait, void *condvar, void *mutex) { return wait_on(&abi##wait, condvar, mutex, &NO_DEADLINE, CALLER); } \
    hook(timedwait, void *condvar, void *mutex, const struct native_time *time)                                  \
    {                                                                                                            \
        return wait_on(&abi##timedwait, condvar, mutex, &BY(time), CALLER);                                      \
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
    return wait_on(&real___pthread_cond_timedwait64, condvar, mutex, &BY(time), CALLER);
}
#endif

#define TIMED_HOOKS(before, after, time_type)                                                                          \
    HOOK(before##pthread_cond_clockwait##after, void *condvar, void *mutex, clockid_t clock, const time_type *time)    \
    {                                                                                                                  \
        return wait_on(&real_##before##pthread_cond_clockwait##after, condvar, mutex, &BY_CLOCK(clock, time), CALLER); \
    }                                                                                                                  \
    EXPORT(before##cnd_timedwait##after, void *condvar, void *mutex, const time_type *time)                            \
    {                                                                                                                  \
        return as_c11(wait_on(&real_##before##pthread_cond_timedwait##after, condvar, mutex, &BY(time), CALLER));      \
    }

FOR_EACH_TIME(TIMED_HOOKS)

EXPORT(cnd_init, void *condvar) { return as_c11(init(&real_pthread_cond_init, condvar, NULL, CALLER)); }
EXPORT(cnd_destroy, void *condvar) { return destroy(&real_pthread_cond_destroy, condvar); }
EXPORT(cnd_signal, void *condvar) { return as_c11(wake_one(&real_pthread_cond_signal, condvar, CALLER)); }
EXPORT(cnd_broadcast, void *condvar) { return as_c11(wake_all(&real_pthread_cond_broadcast, condvar, CALLER)); }

EXPORT(cnd_wait, void *condvar, void *mutex)
{
    return as_c11(wait_on(&real_pthread_cond_wait, condvar, mutex, &NO_DEADLINE, CALLER));
}
