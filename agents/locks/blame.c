#include "blame.h"
#include "clock.h"

/* By a hash of the lock's address: a few of the latest long holds, or what those were themselves waiting for. */
static struct long_hold {
    uint64_t address, ended, duration;
    struct holder root;
} long_holds[128][4];

#define FOR_EACH_LONG_HOLD(each, address)                                                                    \
    for (struct long_hold *each = long_holds[mix(0, address) % COUNT_OF(long_holds)], *end = each + COUNT_OF(*long_holds); \
         each != end; each++)

static struct holder holder_of(const struct hold *hold) { return (struct holder){hold->site, hold->stack}; }

void charge_holder(struct thread *thread, struct holder holder, struct holder root, bool counts, uint64_t waiting)
{
    charge(thread, waiting >= 1000 * rate.microsecond ? ROLE_STALLER : ROLE_HOLDER, holder, root, counts, waiting);
}

/* A lock that was freed while it was held leaves a hold behind, which has nothing to do with the next at its address. */
static bool is_in_the_way(const struct thread *owner, const struct hold *hold, const struct attempt *attempt, uint32_t site)
{
    if (LOAD(hold->address) != (uintptr_t)attempt->address || hold->site != site)
        return false;
    uint32_t known_owner = attempt->kind == TK_LOCK_MUTEX ? owner_of(attempt->address) : 0;
    return known_owner == 0 || known_owner == owner->shown.id;
}

void blame_for_timeout(struct thread *thread, const struct attempt *attempt, uint32_t site, uint64_t began, uint64_t now)
{
    began += LOAD(thread->wait_prepaid);
    FOR_EACH_THREAD(other)
        FOR_EACH_HOLD(hold, other) {
            uint64_t overlap = is_in_the_way(other, hold, attempt, site) ? elapsed(MAX(began, LOAD(hold->began)), now) : 0;
            if (overlap != 0)
                charge_holder(thread, holder_of(hold), NO_ROOT, ADD(hold->prepaid, overlap) == 0, overlap);
        }
}

/* Looking at a holder's memory slows that thread down, so one that spins on tries looks only now and then. */
void blame_for_failed_try(struct thread *thread, const struct attempt *attempt, uint32_t site)
{
    uint64_t weight = spend(&thread->try_budget, ticks(), 4096, 20) ? 1 : draw(thread) <= UINT32_MAX / BUSY_SAMPLE ? BUSY_SAMPLE : 0;
    if (weight == 0)
        return;
    FOR_EACH_THREAD(other)
        FOR_EACH_HOLD(hold, other) {
            struct charge *sum = is_in_the_way(other, hold, attempt, site) ? charge_of(thread, ROLE_REFUSER, holder_of(hold), NO_ROOT) : NULL;
            if (sum)
                sum->count += weight, sum->is_estimate |= weight > 1;
        }
}

uint64_t waiting_for(uint64_t address, uint64_t from, uint64_t to, bool is_prepaid)
{
    uint64_t waiting = 0;
    FOR_EACH_THREAD(other) {
        const struct wait *wait = &other->shown.wait;
        if (LOAD(wait->address) != address || wait->flags & FLAG_IN_CONDVAR)
            continue;
        uint64_t overlap = elapsed(MAX(from, wait->began), to);
        waiting += overlap;
        if (is_prepaid)
            ADD(other->wait_prepaid, overlap);
    }
    return waiting;
}

static void pass_on_stretch(struct thread *thread, struct holder root, uint64_t from, uint64_t to)
{
    if (elapsed(from, to) > thread->nesting.longest)
        thread->nesting.root = root, thread->nesting.longest = to - from;
    FOR_EACH_HOLD(hold, thread) {
        uint64_t passed_on = hold->address != 0 ? waiting_for(hold->address, from, to, true) : 0;
        if (passed_on != 0)
            charge_holder(thread, holder_of(hold), root, ADD(hold->prepaid, passed_on) == 0, passed_on);
    }
}

void pass_blame_on(struct thread *thread, const void *address, uint32_t site, uint64_t began, uint64_t now)
{
    thread->nesting.longest = 0, thread->nesting.duration = elapsed(began, now), thread->nesting.ended = now;
    for (uint64_t from = began; from < now;) {
        struct long_hold next = {0, UINT64_MAX, 0, NO_ROOT};
        FOR_EACH_LONG_HOLD(each, (uintptr_t)address) {
            struct long_hold copy = *each;
            if (copy.address == (uintptr_t)address && copy.ended > from && copy.ended < next.ended)
                next = copy;
        }
        uint64_t start = next.address != 0 ? MIN(MAX(from, elapsed(next.duration, next.ended)), now) : now, end = MIN(next.ended, now);
        /* A short gap is the waking of a thread, and stays with this one's own hold. */
        if (start - from > thread->nesting.duration / 8)
            pass_on_stretch(thread, (struct holder){site, 0}, from, start);
        if (start < end)
            pass_on_stretch(thread, next.root, start, end);
        from = end;
    }
}

void note_long_hold(const struct thread *thread, const struct hold *hold, uint64_t duration, uint64_t now)
{
    bool was_waiting = hold->prepaid != 0 && elapsed(thread->nesting.ended, now) < duration / 2 && thread->nesting.duration >= duration / 2;
    /* The brief holds of the other waiters that were let in first must not hide a long one. */
    struct long_hold *least = NULL;
    FOR_EACH_LONG_HOLD(each, hold->address)
        if (!least || each->ended + each->duration < least->ended + least->duration)
            least = each;
    *least = (struct long_hold){hold->address, now, duration, was_waiting ? thread->nesting.root : holder_of(hold)};
}
