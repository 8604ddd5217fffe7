/* Hooks for rwlocks and spinlocks. */
#include "holds.h"
#include "waits.h"

REAL(pthread_rwlock_tryrdlock);
REAL(pthread_rwlock_trywrlock);
REAL(pthread_spin_trylock);

#define TO_READ(rwlock) (&(struct attempt){rwlock, TK_LOCK_RWLOCK, true, THIS_CALL})
#define TO_WRITE(rwlock) (&(struct attempt){rwlock, TK_LOCK_RWLOCK, false, THIS_CALL})
#define TO_SPIN(spinlock) (&(struct attempt){spinlock, TK_LOCK_SPINLOCK, false, THIS_CALL})

static int take_rwlock(const struct real *block, const struct attempt *attempt, const struct deadline *deadline)
{
    return take(attempt->is_shared ? &real_pthread_rwlock_tryrdlock : &real_pthread_rwlock_trywrlock, block, attempt, deadline);
}

HOOK(pthread_rwlock_init, void *rwlock, const void *attributes)
{
    counting_thread();
    return created(CALL_WITH(real_pthread_rwlock_init, rwlock, attributes), TO_WRITE(rwlock));
}

HOOK(pthread_rwlock_destroy, void *rwlock) { return destroy(&real_pthread_rwlock_destroy, rwlock, TK_LOCK_RWLOCK); }
HOOK(pthread_rwlock_rdlock, void *rwlock) { return take_rwlock(&real_pthread_rwlock_rdlock, TO_READ(rwlock), &NO_DEADLINE); }
HOOK(pthread_rwlock_wrlock, void *rwlock) { return take_rwlock(&real_pthread_rwlock_wrlock, TO_WRITE(rwlock), &NO_DEADLINE); }
HOOK(pthread_rwlock_unlock, void *rwlock) { return release(&real_pthread_rwlock_unlock, rwlock, TK_LOCK_RWLOCK, THIS_CALL); }
EXPORT(pthread_rwlock_tryrdlock, void *rwlock) { return try_to_take(&real_pthread_rwlock_tryrdlock, TO_READ(rwlock)); }
EXPORT(pthread_rwlock_trywrlock, void *rwlock) { return try_to_take(&real_pthread_rwlock_trywrlock, TO_WRITE(rwlock)); }

#define TIMED_PAIR(purpose, timed, clocked, time_type)                                \
    HOOK(timed, void *rwlock, const time_type *time)                                  \
    {                                                                                 \
        return take_rwlock(&real_##timed, purpose(rwlock), &BY(time));                \
    }                                                                                 \
    HOOK(clocked, void *rwlock, clockid_t clock, const time_type *time)               \
    {                                                                                 \
        return take_rwlock(&real_##clocked, purpose(rwlock), &BY_CLOCK(clock, time)); \
    }
#define TIMED_HOOKS(before, after, time_type)                                                                            \
    TIMED_PAIR(TO_READ, before##pthread_rwlock_timedrdlock##after, before##pthread_rwlock_clockrdlock##after, time_type) \
    TIMED_PAIR(TO_WRITE, before##pthread_rwlock_timedwrlock##after, before##pthread_rwlock_clockwrlock##after, time_type)

FOR_EACH_TIME(TIMED_HOOKS)

HOOK(pthread_spin_init, void *spinlock, int sharing)
{
    counting_thread();
    return created(((int (*)(void *, int))real_pthread_spin_init.function)(spinlock, sharing), TO_SPIN(spinlock));
}

HOOK(pthread_spin_destroy, void *spinlock) { return destroy(&real_pthread_spin_destroy, spinlock, TK_LOCK_SPINLOCK); }
HOOK(pthread_spin_lock, void *spinlock) { return take(&real_pthread_spin_trylock, &real_pthread_spin_lock, TO_SPIN(spinlock), &NO_DEADLINE); }
HOOK(pthread_spin_unlock, void *spinlock) { return release(&real_pthread_spin_unlock, spinlock, TK_LOCK_SPINLOCK, THIS_CALL); }
EXPORT(pthread_spin_trylock, void *spinlock) { return try_to_take(&real_pthread_spin_trylock, TO_SPIN(spinlock)); }
