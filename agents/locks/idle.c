/* Hooks on the calls in which a thread has nothing to do: joins, barriers and event loops. */
#include "holds.h"
#include "sleeps.h"

static int sleep_in(const struct real *real, const struct attempt *attempt, void *argument)
{
    struct sleeping sleeping;
    if (!prepare_sleep(&sleeping, attempt, FLAG_IDLE | (attempt->kind == KIND_BARRIER ? FLAG_MAY_END : 0)))
        return CALL_WITH(*real, attempt->address, argument);
    begin_sleep(&sleeping);
    int result = CALL_WITH(*real, attempt->address, argument);
    end_sleep(&sleeping, false);
    return result;
}

#define ON(address, kind) (&(struct attempt){address, kind, false, THIS_CALL})

HOOK(pthread_join, void *thread, void *result) { return sleep_in(&real_pthread_join, ON(thread, KIND_JOIN), result); }
HOOK(thrd_join, void *thread, void *result) { return sleep_in(&real_thrd_join, ON(thread, KIND_JOIN), result); }
HOOK(pthread_barrier_wait, void *barrier) { return sleep_in(&real_pthread_barrier_wait, ON(barrier, KIND_BARRIER), NULL); }

/* A lock that is kept through turn after turn of an event loop guards no work. It keeps another thread parked. */
static NOINLINE void note_turn_of_event_loop(void)
{
    find_reals();
    struct thread *thread = self.epoch == LOAD(process.state->epoch) ? self.thread : NULL;
    if (!thread)
        return;
    FOR_EACH_HOLD(hold, thread) {
        struct counters *counters = hold->address != 0 && hold->flags & FLAG_HAS_POLLED ? counters_of(thread, hold->site) : NULL;
        if (counters)
            counters->marks |= MARK_SPANS_EVENT_LOOP;
        if (hold->address != 0)
            hold->flags |= FLAG_HAS_POLLED;
    }
}

HOOK(epoll_wait, int descriptor, void *events, int capacity, int timeout)
{
    note_turn_of_event_loop();
    return ((int (*)(int, void *, int, int))real_epoll_wait.function)(descriptor, events, capacity, timeout);
}

HOOK(epoll_pwait, int descriptor, void *events, int capacity, int timeout, const void *signals)
{
    note_turn_of_event_loop();
    return ((int (*)(int, void *, int, int, const void *))real_epoll_pwait.function)(descriptor, events, capacity, timeout, signals);
}
