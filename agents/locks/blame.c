#include "blame.h"
#include "clock.h"

/* By a hash of the lock's address: the latest long hold, or what that was itself waiting for. */
static struct long_hold {
    uint64_t address, ended, duration;
    struct holder root;
} long_holds[256];

static struct long_hold *long_hold_for(uint64_t address) { return &long_holds[mix(0, address) % COUNT_OF(long_holds)]; }

static struct holder holder_of(const struct hold *hold) { return (struct holder){hold->site, hold->stack}; }

void charge_holder(struct thread *thread, struct holder holder, struct holder root, bool counts, uint64_t waiting)
{
    charge(thread, waiting >= 1000 * rate.microsecond ? ROLE_STALLER : ROLE_HOLDER, holder, root, counts, waiting);
}

void blame_for_timeout(struct thread *thread, const void *address, uint64_t began, uint64_t now)
{
    FOR_EACH_THREAD(other)
        FOR_EACH_HOLD(hold, other) {
            uint64_t overlap = LOAD(hold->address) == (uintptr_t)address ? elapsed(MAX(began, LOAD(hold->began)), now) : 0;
            if (overlap != 0)
                charge_holder(thread, holder_of(hold), NO_ROOT, ADD(hold->prepaid, overlap) == 0, overlap);
        }
}

/* Looking at a holder's memory slows that thread down, so one that spins on tries looks only now and then. */
void blame_for_failed_try(struct thread *thread, const void *address)
{
    uint64_t weight = spend(&thread->try_budget, ticks(), 4096, 20) ? 1 : draw(thread) <= UINT32_MAX / BUSY_SAMPLE ? BUSY_SAMPLE : 0;
    if (weight == 0)
        return;
    FOR_EACH_THREAD(other)
        FOR_EACH_HOLD(hold, other) {
            struct charge *sum = LOAD(hold->address) == (uintptr_t)address ? charge_of(thread, ROLE_REFUSER, holder_of(hold), NO_ROOT) : NULL;
            if (sum)
                sum->count += weight, sum->is_estimate |= weight > 1;
        }
}

/* What those who wait for a lock now have waited since `began`. It asks them and not the lock, which the program may have
 * freed without unlocking it. One who has a deadline blames the holder by itself. */
static uint64_t waiting_for(uint64_t address, uint64_t began, uint64_t now)
{
    uint64_t waiting = 0;
    FOR_EACH_THREAD(other) {
        const struct wait *wait = &other->shown.wait;
        if (LOAD(wait->address) == address && !(wait->flags & (FLAG_TIMED_WAIT | FLAG_IN_CONDVAR)))
            waiting += elapsed(MAX(began, wait->began), now);
    }
    return waiting;
}

void pass_blame_on(struct thread *thread, const void *address, uint32_t site, uint64_t began, uint64_t now)
{
    struct long_hold latest = *long_hold_for((uintptr_t)address);
    uint64_t waited = elapsed(began, now);
    bool is_known = latest.address == (uintptr_t)address && MIN(latest.duration, elapsed(began, latest.ended)) >= waited / 2;
    struct holder root = is_known ? latest.root : (struct holder){site, 0};
    thread->nesting.root = root, thread->nesting.duration = waited, thread->nesting.ended = now;
    FOR_EACH_HOLD(hold, thread) {
        uint64_t passed_on = hold->address != 0 ? waiting_for(hold->address, began, now) : 0;
        if (passed_on != 0)
            charge_holder(thread, holder_of(hold), root, ADD(hold->prepaid, passed_on) == 0, passed_on);
    }
}

void note_long_hold(const struct thread *thread, const struct hold *hold, uint64_t duration, uint64_t now)
{
    bool was_waiting = hold->prepaid != 0 && elapsed(thread->nesting.ended, now) < duration / 2 && thread->nesting.duration >= duration / 2;
    struct long_hold *place = long_hold_for(hold->address);
    /* The brief holds of the other waiters that were let in first must not hide it. */
    if (place->address != hold->address || duration >= place->duration / 2 || elapsed(place->ended, now) > place->duration)
        *place = (struct long_hold){hold->address, now, duration, was_waiting ? thread->nesting.root : holder_of(hold)};
}
