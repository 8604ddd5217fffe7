/* Hooks for mutexes. A mutex's type is read from the object, since C++ never calls pthread_mutex_init. */
#include "c11.h"
#include "count.h"
#include <linux/futex.h>
#include <pthread.h>

/* The bits of glibc's __kind. Static initialisers compile them into programs, so they cannot change. */
enum { TYPE = 3, ROBUST = 16, INHERIT = 32, PROTECT = 64 };

REAL(pthread_mutex_lock);
REAL(pthread_mutex_trylock);
REAL(pthread_mutex_unlock);
REAL(pthread_mutex_destroy);

INLINE int kind_bits(const pthread_mutex_t *mutex) { return __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED); }

uint32_t mutex_access(const void *mutex)
{
    return (kind_bits(mutex) & TYPE) == PTHREAD_MUTEX_RECURSIVE ? TK_ACCESS_RECURSIVE : TK_ACCESS_EXCLUSIVE;
}

uint64_t mutex_marks(const void *mutex)
{
    static const uint64_t of_type[] = {0, MARK_RECURSIVE, MARK_ERROR_CHECKING, MARK_ADAPTIVE};
    int bits = kind_bits(mutex);
    return of_type[bits & TYPE] | (bits & INHERIT ? MARK_INHERIT : 0) | (bits & PROTECT ? MARK_PROTECT : 0);
}

bool is_anothers(const void *mutex)
{
    int bits = kind_bits(mutex), type = bits & TYPE;
    bool is_checked = bits & (ROBUST | INHERIT) || type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
    /* A destroyed mutex has all the bits, and is refused too. */
    if (!is_checked)
        return false;
    const pthread_mutex_t *object = mutex;
    const int *owner = bits & (ROBUST | INHERIT) ? &object->__data.__lock : &object->__data.__owner;
    return (uint32_t)(__atomic_load_n(owner, __ATOMIC_RELAXED) & FUTEX_TID_MASK) != self.id;
}

/* A try would leave an unrecoverable mutex locked, so this only looks. */
static int look_at_robust(pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK ? EBUSY : NOT_TRIED;
}

static int lock_with(const struct real *block, void *mutex, const struct deadline *deadline, const void *caller)
{
    static const struct real look = {(void (*)(void))look_at_robust, NULL, NULL};
    const struct real *try = kind_bits(mutex) & ROBUST ? &look : &real_pthread_mutex_trylock;
    return take(try, block, &(struct attempt){mutex, caller, TK_LOCK_MUTEX, mutex_access(mutex)}, deadline);
}

static NOINLINE int lock(void *mutex, const void *caller)
{
    return lock_with(&real_pthread_mutex_lock, mutex, &NO_DEADLINE, caller);
}

static int try_lock(void *mutex, const void *caller)
{
    return try_to_take(&real_pthread_mutex_trylock, &(struct attempt){mutex, caller, TK_LOCK_MUTEX, mutex_access(mutex)});
}

static NOINLINE int finish_locking(void *mutex, int tried, const void *caller)
{
    struct attempt attempt = {mutex, caller, TK_LOCK_MUTEX, TK_ACCESS_EXCLUSIVE};
    return finish_taking(tried, &real_pthread_mutex_lock, &attempt, row_of(mutex, TK_LOCK_MUTEX, caller), &NO_DEADLINE);
}

INLINE bool is_quick(void) { return self.quick_epoch == atomic_load_explicit(process.epoch, memory_order_relaxed); }

/* Nearly all calls are these two, so they have a short way for a plain mutex that the thread has used lately.
 * Its first hold has a copy of that way in which every address is a constant, so that no load waits for another. */

INLINE int lock_quickly(size_t position, void *mutex, const void *caller)
{
    const struct recent_row *recent = recent_row(mutex);
    if (UNLIKELY(!is_quick() || recent->address != mutex || position == MAX_HOLDS ||
                 kind_bits(mutex) & (ROBUST | PTHREAD_MUTEX_RECURSIVE)))
        return lock(mutex, caller);
    tk_lock_row *row = recent->row;
    int tried = CALL(real_pthread_mutex_trylock, mutex);
    if (UNLIKELY(tried != 0))
        return finish_locking(mutex, tried, caller);
    tk_status news = begin_hold(position, mutex, TK_ACCESS_EXCLUSIVE, row, caller);
    return LIKELY(news == TK_OK) ? 0 : note_acquisition(news, TK_LOCK_MUTEX, TK_ACCESS_EXCLUSIVE);
}

INLINE int unlock_quickly(size_t position, void *mutex, const void *caller)
{
    if (UNLIKELY(!is_quick() || position >= MAX_HOLDS || self.holds[position].address != mutex))
        return release(&real_pthread_mutex_unlock, mutex, TK_LOCK_MUTEX, caller);
    tk_status news = end_hold(&self.holds[position]);
    if (UNLIKELY(news != TK_OK))
        return finish_release(&real_pthread_mutex_unlock, news, caller);
    self.hold_count = position;
    return CALL(real_pthread_mutex_unlock, mutex);
}

static NOINLINE int lock_nested(void *mutex, const void *caller)
{
    return lock_quickly(self.hold_count, mutex, caller);
}

static NOINLINE int unlock_nested(void *mutex, const void *caller)
{
    return unlock_quickly(self.hold_count - 1, mutex, caller);
}

EXPORT(pthread_mutex_lock, void *mutex)
{
    return LIKELY(self.hold_count == 0) ? lock_quickly(0, mutex, CALLER) : lock_nested(mutex, CALLER);
}

EXPORT(pthread_mutex_unlock, void *mutex)
{
    return LIKELY(self.hold_count == 1) ? unlock_quickly(0, mutex, CALLER) : unlock_nested(mutex, CALLER);
}

HOOK(pthread_mutex_init, void *mutex, const void *attributes)
{
    bool counts = is_counting();
    int result = CALL_WITH(real_pthread_mutex_init, mutex, attributes);
    return counts ? created(result, mutex, TK_LOCK_MUTEX, CALLER) : result;
}

HOOK(mtx_init, void *mutex, int type)
{
    bool counts = is_counting();
    int result = ((int (*)(void *, int))real_mtx_init.function)(mutex, type);
    return counts ? created(result, mutex, TK_LOCK_MUTEX, CALLER) : result;
}

EXPORT(pthread_mutex_destroy, void *mutex) { return destroy(&real_pthread_mutex_destroy, mutex); }
EXPORT(pthread_mutex_trylock, void *mutex) { return try_lock(mutex, CALLER); }

EXPORT(mtx_destroy, void *mutex) { return destroy(&real_pthread_mutex_destroy, mutex); }
EXPORT(mtx_lock, void *mutex) { return as_c11(lock(mutex, CALLER)); }
EXPORT(mtx_trylock, void *mutex) { return as_c11(try_lock(mutex, CALLER)); }
EXPORT(mtx_unlock, void *mutex) { return as_c11(release(&real_pthread_mutex_unlock, mutex, TK_LOCK_MUTEX, CALLER)); }

#define TIMED_HOOKS(before, after, time_type)                                                                    \
    HOOK(before##pthread_mutex_timedlock##after, void *mutex, const time_type *time)                             \
    {                                                                                                            \
        return lock_with(&real_##before##pthread_mutex_timedlock##after, mutex, &BY(time), CALLER);              \
    }                                                                                                            \
    HOOK(before##pthread_mutex_clocklock##after, void *mutex, clockid_t clock, const time_type *time)            \
    {                                                                                                            \
        return lock_with(&real_##before##pthread_mutex_clocklock##after, mutex, &BY_CLOCK(clock, time), CALLER); \
    }                                                                                                            \
    EXPORT(before##mtx_timedlock##after, void *mutex, const time_type *time)                                     \
    {                                                                                                            \
        return as_c11(lock_with(&real_##before##pthread_mutex_timedlock##after, mutex, &BY(time), CALLER));      \
    }

FOR_EACH_TIME(TIMED_HOOKS)
