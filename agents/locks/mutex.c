/* Hooks for mutexes. A mutex's type is read from the object, since C++ never calls pthread_mutex_init. */
#include "c11.h"
#include "holds.h"
#include "settings.h"
#include "stacks.h"
#include "waits.h"

REAL(pthread_mutex_lock);
REAL(pthread_mutex_trylock);
REAL(pthread_mutex_unlock);
REAL(pthread_mutex_destroy);

#define ON(mutex, call) (&(struct attempt){mutex, TK_LOCK_MUTEX, false, call})

/* A try would leave an unrecoverable mutex locked, so this only looks. */
static int look_at_robust(void *mutex)
{
    uint32_t owner = owner_of(mutex);
    return owner != 0 && !(owner == self.thread->shown.id && is_recursive(mutex)) ? EBUSY : NOT_TRIED;
}

static int lock_with(const struct real *block, void *mutex, const struct deadline *deadline, struct call call)
{
    static const struct real look = {(void (*)(void))look_at_robust, NULL, NULL};
    return take(mutex_bits(mutex) & MUTEX_ROBUST ? &look : &real_pthread_mutex_trylock, block, ON(mutex, call), deadline);
}

static NOINLINE int lock(void *mutex, struct call call) { return lock_with(&real_pthread_mutex_lock, mutex, &NO_DEADLINE, call); }

static NOINLINE int try(void *mutex, struct call call) { return try_to_take(&real_pthread_mutex_trylock, ON(mutex, call)); }

static NOINLINE int finish(uint64_t *mutex, int tried, bool may_block, struct holder taker, struct call call)
{
    struct lock words = {mutex + MUTEX_TAG_WORD, mutex + MUTEX_QUEUE_WORD, NULL, counters_of(self.thread, taker.site), NULL};
    if (!words.counters)
        return tried == 0 || !may_block ? tried : CALL(real_pthread_mutex_lock, mutex);
    if (!may_block)
        return settled(tried, self.thread, ON(mutex, call), &words, taker.stack, 0);
    return finish_taking(tried, &real_pthread_mutex_lock, ON(mutex, call), &words, taker.stack, &NO_DEADLINE);
}

INLINE bool is_quick(void) { return HAS_SPARE_WORDS && self.quick_epoch == LOAD(process.state->epoch); }

/* Nearly all calls are the next three, so they have a short way for a plain mutex that has been used before. */

INLINE int take_quickly(uint64_t *mutex, bool may_block, struct call call)
{
    if (UNLIKELY(!is_quick()))
        return (may_block ? lock : try)(mutex, call);
    struct thread *thread = self.thread;
    uint32_t stack = stack_of(thread, call, settings.frames);
    prepare_to_write(mutex);
    uint32_t site = site_in(LOAD(mutex[MUTEX_TAG_WORD]), mutex);
    if (UNLIKELY(site == 0 || mutex_bits(mutex) & (MUTEX_ROBUST | MUTEX_SHARED | PTHREAD_MUTEX_RECURSIVE)))
        return (may_block ? lock : try)(mutex, call);
    int tried = CALL(real_pthread_mutex_trylock, mutex);
    struct counters *counters = recent_counters(thread, site);
    uint32_t position = thread->shown.hold_count;
    if (UNLIKELY(tried != 0 || !counters || position == MAX_HOLDS))
        return finish(mutex, tried, may_block, (struct holder){site, stack}, call);
    struct hold *hold = &thread->shown.holds[position];
    STORE(thread->shown.hold_count, position + 1);
    counters->acquired[0]++;
    note_owner(thread, mutex + MUTEX_TAG_WORD, counters, false);
    fill_hold(hold, mutex, site, stack, mutex + MUTEX_QUEUE_WORD);
    bool is_drawn = draw(thread) <= counters->timed_up_to;
    if (UNLIKELY(is_drawn || has_condition_waiters(mutex) || waiters_in(hold->waiting_before) != 0))
        clock_hold(hold, counters, is_drawn, has_condition_waiters(mutex), 0);
    return 0;
}

EXPORT(pthread_mutex_lock, uint64_t *mutex) { return take_quickly(mutex, true, THIS_CALL); }
EXPORT(pthread_mutex_trylock, uint64_t *mutex) { return take_quickly(mutex, false, THIS_CALL); }

EXPORT(pthread_mutex_unlock, uint64_t *mutex)
{
    struct thread *thread = self.thread;
    uint32_t position = is_quick() ? thread->shown.hold_count - 1 : MAX_HOLDS;
    if (UNLIKELY(position >= MAX_HOLDS))
        return release(&real_pthread_mutex_unlock, mutex, TK_LOCK_MUTEX, THIS_CALL);
    struct hold *hold = &thread->shown.holds[position];
    if (UNLIKELY(hold->address != (uintptr_t)mutex || hold->inner_levels != 0))
        return release(&real_pthread_mutex_unlock, mutex, TK_LOCK_MUTEX, THIS_CALL);
    if (UNLIKELY(hold->flags != 0 || queue_of(hold) != hold->waiting_before))
        return release_newest(&real_pthread_mutex_unlock, mutex, thread, hold, THIS_CALL);
    hold->prepaid = 0;
    STORE(hold->address, 0);
    STORE(thread->shown.hold_count, position);
    return CALL(real_pthread_mutex_unlock, mutex);
}

HOOK(pthread_mutex_init, void *mutex, const void *attributes)
{
    counting_thread();
    return created(CALL_WITH(real_pthread_mutex_init, mutex, attributes), ON(mutex, THIS_CALL));
}

HOOK(mtx_init, void *mutex, int type)
{
    counting_thread();
    return created(((int (*)(void *, int))real_mtx_init.function)(mutex, type), ON(mutex, THIS_CALL));
}

EXPORT(pthread_mutex_destroy, void *mutex) { return destroy(&real_pthread_mutex_destroy, mutex, TK_LOCK_MUTEX); }

EXPORT(mtx_destroy, void *mutex) { return destroy(&real_pthread_mutex_destroy, mutex, TK_LOCK_MUTEX); }
EXPORT(mtx_lock, void *mutex) { return as_c11(lock(mutex, THIS_CALL)); }
EXPORT(mtx_trylock, void *mutex) { return as_c11(try(mutex, THIS_CALL)); }
EXPORT(mtx_unlock, void *mutex) { return as_c11(release(&real_pthread_mutex_unlock, mutex, TK_LOCK_MUTEX, THIS_CALL)); }

#define TIMED_HOOKS(before, after, time_type)                                                                       \
    HOOK(before##pthread_mutex_timedlock##after, void *mutex, const time_type *time)                                \
    {                                                                                                               \
        return lock_with(&real_##before##pthread_mutex_timedlock##after, mutex, &BY(time), THIS_CALL);              \
    }                                                                                                               \
    HOOK(before##pthread_mutex_clocklock##after, void *mutex, clockid_t clock, const time_type *time)               \
    {                                                                                                               \
        return lock_with(&real_##before##pthread_mutex_clocklock##after, mutex, &BY_CLOCK(clock, time), THIS_CALL); \
    }                                                                                                               \
    EXPORT(before##mtx_timedlock##after, void *mutex, const time_type *time)                                        \
    {                                                                                                               \
        return as_c11(lock_with(&real_##before##pthread_mutex_timedlock##after, mutex, &BY(time), THIS_CALL));      \
    }

FOR_EACH_TIME(TIMED_HOOKS)
