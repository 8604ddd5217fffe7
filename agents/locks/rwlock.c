/* Hooks for rwlocks and spinlocks. */
#include "count.h"
#include <pthread.h>

REAL(pthread_rwlock_tryrdlock);
REAL(pthread_rwlock_trywrlock);
REAL(pthread_spin_trylock);

uint64_t rwlock_marks(const void *rwlock)
{
    switch (((const pthread_rwlock_t *)rwlock)->__data.__flags) {
    case PTHREAD_RWLOCK_PREFER_WRITER_NP: return MARK_PREFER_WRITER;
    case PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP: return MARK_PREFER_WRITER_NONRECURSIVE;
    default: return 0;
    }
}

static int take_as(uint32_t access, const struct real *block, void *rwlock, const struct deadline *deadline,
                   const void *caller)
{
    const struct real *try = access == TK_ACCESS_SHARED ? &real_pthread_rwlock_tryrdlock : &real_pthread_rwlock_trywrlock;
    return take(try, block, &(struct attempt){rwlock, caller, TK_LOCK_RWLOCK, access}, deadline);
}

HOOK(pthread_rwlock_init, void *rwlock, const void *attributes)
{
    bool counts = is_counting();
    int result = CALL_WITH(real_pthread_rwlock_init, rwlock, attributes);
    return counts ? created(result, rwlock, TK_LOCK_RWLOCK, CALLER) : result;
}

HOOK(pthread_rwlock_destroy, void *rwlock) { return destroy(&real_pthread_rwlock_destroy, rwlock); }

HOOK(pthread_rwlock_rdlock, void *rwlock)
{
    return take_as(TK_ACCESS_SHARED, &real_pthread_rwlock_rdlock, rwlock, &NO_DEADLINE, CALLER);
}

HOOK(pthread_rwlock_wrlock, void *rwlock)
{
    return take_as(TK_ACCESS_EXCLUSIVE, &real_pthread_rwlock_wrlock, rwlock, &NO_DEADLINE, CALLER);
}

HOOK(pthread_rwlock_unlock, void *rwlock) { return release(&real_pthread_rwlock_unlock, rwlock, TK_LOCK_RWLOCK, CALLER); }

EXPORT(pthread_rwlock_tryrdlock, void *rwlock)
{
    return try_to_take(&real_pthread_rwlock_tryrdlock, &(struct attempt){rwlock, CALLER, TK_LOCK_RWLOCK, TK_ACCESS_SHARED});
}

EXPORT(pthread_rwlock_trywrlock, void *rwlock)
{
    return try_to_take(&real_pthread_rwlock_trywrlock, &(struct attempt){rwlock, CALLER, TK_LOCK_RWLOCK, TK_ACCESS_EXCLUSIVE});
}

#define TIMED_PAIR(access, timed, clocked, time_type)                                    \
    HOOK(timed, void *rwlock, const time_type *time)                                     \
    {                                                                                    \
        return take_as(access, &real_##timed, rwlock, &BY(time), CALLER);                \
    }                                                                                    \
    HOOK(clocked, void *rwlock, clockid_t clock, const time_type *time)                  \
    {                                                                                    \
        return take_as(access, &real_##clocked, rwlock, &BY_CLOCK(clock, time), CALLER); \
    }
#define TIMED_HOOKS(before, after, time_type)                           \
    TIMED_PAIR(TK_ACCESS_SHARED, before##pthread_rwlock_timedrdlock##after,    \
               before##pthread_rwlock_clockrdlock##after, time_type)    \
    TIMED_PAIR(TK_ACCESS_EXCLUSIVE, before##pthread_rwlock_timedwrlock##after, \
               before##pthread_rwlock_clockwrlock##after, time_type)

FOR_EACH_TIME(TIMED_HOOKS)

HOOK(pthread_spin_init, void *spinlock, int sharing)
{
    bool counts = is_counting();
    int result = ((int (*)(void *, int))real_pthread_spin_init.function)(spinlock, sharing);
    return counts ? created(result, spinlock, TK_LOCK_SPINLOCK, CALLER) : result;
}

HOOK(pthread_spin_destroy, void *spinlock) { return destroy(&real_pthread_spin_destroy, spinlock); }
HOOK(pthread_spin_unlock, void *spinlock) { return release(&real_pthread_spin_unlock, spinlock, TK_LOCK_SPINLOCK, CALLER); }

HOOK(pthread_spin_lock, void *spinlock)
{
    struct attempt attempt = {spinlock, CALLER, TK_LOCK_SPINLOCK, TK_ACCESS_EXCLUSIVE};
    return take(&real_pthread_spin_trylock, &real_pthread_spin_lock, &attempt, &NO_DEADLINE);
}

EXPORT(pthread_spin_trylock, void *spinlock)
{
    return try_to_take(&real_pthread_spin_trylock, &(struct attempt){spinlock, CALLER, TK_LOCK_SPINLOCK, TK_ACCESS_EXCLUSIVE});
}
