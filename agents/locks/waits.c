#include "waits.h"
#include "blame.h"
#include "clock.h"
#include "holds.h"
#include "order.h"
#include "settings.h"
#include "stacks.h"
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>

int created(int result, const struct attempt *attempt)
{
    struct thread *thread = result == 0 ? counting_thread() : NULL;
    if (thread) {
        forget_holds(thread, attempt->address);
        start_lifetime(thread, attempt);
    }
    return result;
}

int destroy(const struct real *real, void *address, uint32_t kind)
{
    struct thread *thread = counting_thread();
    /* Afterwards a mutex no longer says where its words are. */
    uint64_t *tag = thread ? existing_tag(address, kind) : NULL;
    int result = CALL(*real, address);
    if (thread && result == 0) {
        forget_holds(thread, address);
        end_lifetime(thread, address, tag);
    }
    return result;
}

void note_real_time(struct counters *counters)
{
    if (!(settings.features & TRACKS_REAL_TIME) || counters->marks & MARK_REAL_TIME || process.is_sandboxed)
        return;
    long policy = system_call(SYS_sched_getscheduler, 0, 0, 0, 0, 0, 0) & ~SCHED_RESET_ON_FORK;
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        counters->marks |= MARK_REAL_TIME;
}

int call_blocking(const struct real *block, void *address, const struct deadline *deadline)
{
    if (deadline->form == ON_GIVEN_CLOCK)
        return ((int (*)(void *, clockid_t, const void *))block->function)(address, deadline->clock, deadline->time);
    return deadline->form == NEVER ? CALL(*block, address) : CALL_WITH(*block, address, deadline->time);
}

bool show_wait(struct thread *thread, const void *address, struct holder waiter, uint64_t flags, uint64_t now)
{
    struct wait *wait = &thread->shown.wait;
    if (wait->address != 0)
        return false;
    name_thread(thread, now);
    thread->wait_prepaid = 0;
    *wait = (struct wait){0, waiter.site, waiter.stack, now, flags};
    STORE(wait->address, (uintptr_t)address);
    return true;
}

void charge_last_wait(struct thread *thread)
{
    struct ended_wait last = thread->shown.uncharged;
    if (last.site == 0)
        return;
    STORE(thread->shown.uncharged.site, 0);
    charge(thread, ROLE_WAITER, (struct holder){last.site, last.stack}, NO_ROOT, true, last.duration);
    note_duration(thread, last.site, MEASURE_WAIT, last.duration, 1);
}

void charge_waiter(struct thread *thread, uint32_t site, uint32_t stack, uint64_t waited)
{
    charge_last_wait(thread);
    thread->shown.uncharged.stack = stack, thread->shown.uncharged.duration = waited;
    STORE(thread->shown.uncharged.site, site);
}

void count_wait(struct thread *thread, struct counters *counters, uint32_t stack, bool is_shared, uint64_t waited)
{
    counters->contended[is_shared]++;
    counters->waited[is_shared] += waited;
    counters->longest_wait[is_shared] = MAX(counters->longest_wait[is_shared], waited);
    charge_waiter(thread, counters->key.site, stack, waited);
}

struct blocking {
    struct thread *thread;
    const struct attempt *attempt;
    const struct lock *lock;
    uint32_t stack, generation;
    bool is_shown;
    uint64_t began, ended;
    /* It stays a timeout if the thread is cancelled, or leaves by longjmp. */
    int result;
};

static void stop_blocking(void *state)
{
    struct blocking *blocking = state;
    struct thread *thread = blocking->thread;
    struct counters *counters = blocking->lock->counters;
    const void *address = blocking->attempt->address;
    if (has_forked_since(blocking->generation)) {
        blocking->thread = NULL;
        return;
    }
    uint64_t now = blocking->ended = MAX(ticks(), blocking->began), waited = now - blocking->began;
    leave_queue(blocking->lock->queue, now);
    if (blocking->is_shown)
        STORE(thread->shown.wait.address, 0);
    end_span(LOCK_WAIT, (uintptr_t)address);
    if (is_long(waited))
        forget_partial_stacks(thread);
    if (is_long(waited) && thread->shown.hold_count > 0)
        pass_blame_on(thread, address, counters->key.site, blocking->began, now);
    if (blocking->result == 0 || blocking->result == EOWNERDEAD) {
        count_wait(thread, counters, blocking->stack, blocking->attempt->is_shared, waited);
    } else if (blocking->result == ETIMEDOUT) {
        counters->timeouts++, counters->timeout_ticks += waited;
        charge_waiter(thread, counters->key.site, blocking->stack, waited);
        blame_for_timeout(thread, blocking->attempt, counters->key.site, blocking->began, now);
    }
}

static void wait_for(const struct real *block, struct blocking *blocking, const struct deadline *deadline)
{
    const struct attempt *attempt = blocking->attempt;
    struct counters *counters = blocking->lock->counters;
    bool keeps_readers_out = !attempt->is_shared && marks_of(attempt->address, attempt->kind) & MARK_PREFER_WRITER_NONRECURSIVE;
    uint64_t flags = (attempt->is_shared ? FLAG_SHARED : 0) | (deadline->form != NEVER ? FLAG_TIMED_WAIT : 0) |
                     (keeps_readers_out ? FLAG_KEEPS_READERS_OUT : 0) |
                     (attempt->kind == TK_LOCK_SPINLOCK || is_process_shared(attempt->address, attempt->kind) ? FLAG_MAY_END : 0);
    /* All this comes before the holder can see the wait, so that a brief hold ends as if there had been none. */
    charge_last_wait(blocking->thread);
    blocking->is_shown = show_wait(blocking->thread, attempt->address, (struct holder){counters->key.site, blocking->stack}, flags, ticks());
    begin_span(LOCK_WAIT, (uintptr_t)attempt->address, (uintptr_t)attempt->call.caller);
    blocking->began = ticks();
    join_queue(blocking->lock->queue, blocking->began);

    struct _pthread_cleanup_buffer cleanup;
    _pthread_cleanup_push(&cleanup, stop_blocking, blocking);
    blocking->result = call_blocking(block, attempt->address, deadline);
    _pthread_cleanup_pop(&cleanup, true);
}

int settled(int result, struct thread *thread, const struct attempt *attempt, const struct lock *lock, uint32_t stack, uint64_t now)
{
    if (result == EBUSY) {
        lock->counters->failed_tries++;
        blame_for_failed_try(thread, attempt, lock->counters->key.site);
    }
    if (result == EOWNERDEAD)
        end_dead_hold(thread, attempt->address);
    if (result == 0 || result == EOWNERDEAD)
        begin_hold(thread, attempt, lock, stack, now);
    return result;
}

int finish_taking(int tried, const struct real *block, const struct attempt *attempt, const struct lock *lock, uint32_t stack,
                  const struct deadline *deadline)
{
    if (tried != EBUSY) {
        int result = tried == 0 || tried == EOWNERDEAD ? tried : call_blocking(block, attempt->address, deadline);
        return settled(result, self.thread, attempt, lock, stack, 0);
    }
    struct blocking blocking = {self.thread, attempt, lock, stack, process.generation, .result = ETIMEDOUT};
    wait_for(block, &blocking, deadline);
    return blocking.thread ? settled(blocking.result, blocking.thread, attempt, lock, stack, blocking.ended) : blocking.result;
}

/* What comes before any try. NULL if the call is not counted. */
INLINE struct thread *prepare(const struct attempt *attempt, struct lock *lock, uint32_t *stack)
{
    struct thread *thread = counting_thread();
    if (!thread)
        return NULL;
    *stack = stack_of(thread, attempt->call, settings.frames);
    prepare_to_write(attempt->address);
    if (!find_lock(thread, attempt, lock))
        return NULL;
    note_real_time(lock->counters);
    return thread;
}

int take(const struct real *try, const struct real *block, const struct attempt *attempt, const struct deadline *deadline)
{
    struct lock lock;
    uint32_t stack;
    struct thread *thread = prepare(attempt, &lock, &stack);
    if (!thread)
        return call_blocking(block, attempt->address, deadline);
    if (settings.features & TRACKS_ORDER && deadline->form == NEVER)
        note_order(thread, attempt, (struct holder){lock.counters->key.site, stack});
    /* A bad deadline can be an error even if the lock is free. */
    return finish_taking(deadline->is_valid ? CALL(*try, attempt->address) : NOT_TRIED, block, attempt, &lock, stack, deadline);
}

int try_to_take(const struct real *try, const struct attempt *attempt)
{
    struct lock lock;
    uint32_t stack;
    struct thread *thread = prepare(attempt, &lock, &stack);
    int result = CALL(*try, attempt->address);
    return thread ? settled(result, thread, attempt, &lock, stack, 0) : result;
}
