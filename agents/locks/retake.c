#include "retake.h"
#include "clock.h"

/* When it was woken if it is among those that were, or UINT64_MAX. */
static uint64_t signalled_at(const struct thread *sleeper)
{
    const struct side *condvar = sleeper->sleep.condvar;
    return LOAD(condvar->woken) > 0 ? MAX(LOAD(condvar->woken_at), sleeper->shown.wait.began) : UINT64_MAX;
}

/* Whatever it was told in an earlier round was meant for another. */
static uint64_t round_of(const struct sleep *sleep, uint64_t now)
{
    return sleep->deadline <= now && LOAD(sleep->condvar->woken) == 0 ? UINT64_MAX : LOAD(sleep->condvar->rounds);
}

static bool sleeps_on(struct thread *sleeper, const struct hold *hold)
{
    return LOAD(sleeper->shown.wait.address) == hold->address && sleeper->shown.wait.flags & FLAG_IN_CONDVAR;
}

/* Nobody can enter or leave such a wait while the mutex is held, so these words stand still. Which of its sleepers a signal
 * wakes is glibc's secret, so each is told, and the hold is charged for as many as were woken. */
uint64_t waiting_to_retake(const struct hold *hold, uint64_t now)
{
    double waiting = 0;
    FOR_EACH_THREAD(sleeper) {
        if (!sleeps_on(sleeper, hold))
            continue;
        struct sleep *sleep = &sleeper->sleep;
        uint64_t woken = MIN(signalled_at(sleeper), sleep->deadline), overlap = elapsed(MAX(woken, hold->began), now);
        if (!is_long(overlap))
            continue;
        sleep->kept_out = (sleep->round == round_of(sleep, now) ? sleep->kept_out : 0) + overlap;
        sleep->round = round_of(sleep, now);
        uint32_t sleepers = MAX(LOAD(sleep->condvar->sleepers), 1), share = sleep->deadline <= now ? sleepers : LOAD(sleep->condvar->woken);
        waiting += (double)overlap * MIN(share, sleepers) / sleepers;
    }
    return (uint64_t)waiting;
}

uint64_t time_kept_out(const struct thread *thread, uint64_t now)
{
    const struct sleep *sleep = &thread->sleep;
    uint64_t woken = MIN(signalled_at(thread), sleep->deadline);
    return sleep->round == round_of(sleep, now) ? MIN(sleep->kept_out, elapsed(woken, now)) : 0;
}
