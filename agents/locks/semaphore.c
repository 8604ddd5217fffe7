/* Hooks for semaphores. One is a lock if only threads that have taken it post it, and otherwise tells of events. */
#include "settings.h"
#include "sleeps.h"
#include "stacks.h"
#include "waits.h"
#include <errno.h>

REAL(sem_trywait);

void *PyThread_allocate_lock(void) __attribute__((weak));

#define ON(semaphore, call) (&(struct attempt){semaphore, KIND_SEMAPHORE, false, call})

static struct permit *permit_for(struct thread *thread, const void *semaphore)
{
    for (struct permit *permit = thread->permits; permit < thread->permits + COUNT_OF(thread->permits); permit++)
        if (permit->semaphore == semaphore)
            return permit;
    return NULL;
}

static void note_signal(const struct lock *lock)
{
    lock->counters->marks |= MARK_USED_AS_SIGNAL;
    if (LOAD(lock->side->is_signal))
        return;
    STORE(lock->side->is_signal, true);
    STORE(lock->side->is_lock, false);
}

static void note_taking(struct thread *thread, const struct lock *lock, const void *semaphore, uint32_t stack)
{
    lock->counters->acquired[0]++;
    if (lock->side->is_signal)
        return;
    /* Each of Python's threads keeps the first that it makes until its end, for others to join. */
    if (semaphore == thread->first_semaphore) {
        thread->first_semaphore = NULL;
        note_signal(lock);
        return;
    }
    struct permit *permit = permit_for(thread, semaphore);
    permit = permit ? permit : permit_for(thread, NULL);
    *(permit ? permit : &thread->permits[thread->next_permit++ % COUNT_OF(thread->permits)]) = (struct permit){semaphore, stack};
}

static int take_semaphore(const struct real *block, void *semaphore, const struct deadline *deadline, struct call call)
{
    const struct attempt *attempt = ON(semaphore, call);
    struct thread *thread = counting_thread();
    struct lock lock;
    if (!thread || !deadline->is_valid || !find_lock(thread, attempt, &lock))
        return call_blocking(block, semaphore, deadline);
    uint32_t stack = stack_of(thread, call, settings.frames);
    /* The real call is a cancellation point even if it need not wait. */
    pthread_testcancel();
    int saved_errno = errno, result = CALL(real_sem_trywait, semaphore);
    if (result != 0) {
        errno = saved_errno;
        /* Nobody takes a lock twice, so that is waiting for another thread's word. */
        if (lock.side->is_signal || (lock.side->is_binary && permit_for(thread, semaphore)))
            note_signal(&lock);
        uint32_t flags = FLAG_MAY_END | (deadline->form != NEVER ? FLAG_TIMED_WAIT : 0) | (LOAD(lock.side->is_lock) ? 0 : FLAG_IDLE);
        struct sleeping sleeping = {thread, attempt, lock.counters, stack, flags, .is_lock = &lock.side->is_lock};
        begin_sleep(&sleeping);
        result = call_blocking(block, semaphore, deadline);
        end_sleep(&sleeping, result != 0);
        if (has_forked_since(sleeping.generation))
            return result;
    }
    if (result == 0)
        note_taking(thread, &lock, semaphore, stack);
    return result;
}

HOOK(sem_wait, void *semaphore) { return take_semaphore(&real_sem_wait, semaphore, &NO_DEADLINE, THIS_CALL); }

EXPORT(sem_trywait, void *semaphore)
{
    struct call call = THIS_CALL;
    struct thread *thread = counting_thread();
    struct lock lock;
    bool is_counted = thread && find_lock(thread, ON(semaphore, call), &lock);
    int result = CALL(real_sem_trywait, semaphore);
    if (is_counted && result == 0)
        note_taking(thread, &lock, semaphore, stack_of(thread, call, settings.frames));
    else if (is_counted)
        lock.counters->failed_tries++;
    return result;
}

HOOK(sem_post, void *semaphore)
{
    struct call call = THIS_CALL;
    struct thread *thread = counting_thread();
    struct lock lock;
    if (thread && find_lock(thread, ON(semaphore, call), &lock)) {
        struct permit *permit = permit_for(thread, semaphore);
        bool was_held = permit && !LOAD(lock.side->is_signal);
        if (!was_held)
            note_signal(&lock);
        else if (!LOAD(lock.side->is_lock))
            STORE(lock.side->is_lock, true);
        note_wake_up(thread, semaphore, was_held ? ROLE_HOLDER : ROLE_WAKER, was_held ? permit->stack : 0, call);
        lock.counters->signals++, lock.counters->marks |= was_held ? MARK_USED_AS_LOCK : 0;
        if (permit)
            permit->semaphore = NULL;
    }
    return CALL(real_sem_post, semaphore);
}

HOOK(sem_init, void *semaphore, int is_shared, unsigned value)
{
    struct thread *thread = counting_thread();
    const struct attempt *attempt = ON(semaphore, THIS_CALL);
    int result = created(((int (*)(void *, int, unsigned))real_sem_init.function)(semaphore, is_shared, value), attempt);
    struct lock lock;
    if (!thread || result != 0 || !find_words(attempt, &lock))
        return result;
    lock.side->is_signal = value == 0, lock.side->is_binary = lock.side->is_lock = value == 1;
    if (PyThread_allocate_lock && !thread->has_made_semaphore && thread->shown.id != file.header->pid)
        thread->first_semaphore = semaphore;
    thread->has_made_semaphore = true;
    return result;
}

HOOK(sem_destroy, void *semaphore) { return destroy(&real_sem_destroy, semaphore, KIND_SEMAPHORE); }

#define TIMED_HOOKS(before, after, time_type)                                                                        \
    HOOK(before##sem_timedwait##after, void *semaphore, const time_type *time)                                       \
    {                                                                                                                \
        return take_semaphore(&real_##before##sem_timedwait##after, semaphore, &BY(time), THIS_CALL);                \
    }                                                                                                                \
    HOOK(before##sem_clockwait##after, void *semaphore, clockid_t clock, const time_type *time)                      \
    {                                                                                                                \
        return take_semaphore(&real_##before##sem_clockwait##after, semaphore, &BY_CLOCK(clock, time), THIS_CALL);   \
    }

FOR_EACH_TIME(TIMED_HOOKS)
