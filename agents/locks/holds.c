#include "holds.h"
#include "blame.h"
#include "clock.h"
#include "retake.h"
#include "settings.h"
#include "stacks.h"
#include <signal.h>

/* An rwlock's word for its readers: their count, then whether the stretch stands for many, then when it began, or 0. */
enum { READER_MASK = 0x7fff, STRETCH_IS_SAMPLED = 0x8000, STRETCH_SHIFT = 16 };

static uint32_t sample(void) { return settings.sample != 0 ? (uint32_t)settings.sample : BUSY_SAMPLE; }

void note_misuse(struct thread *thread, struct counters *counters, struct call call)
{
    counters->inconsistent++;
    charge(thread, ROLE_MISUSE, (struct holder){counters->key.site, stack_of(thread, call, settings.frames)}, NO_ROOT, true, 0);
    if (settings.traps)
        raise(SIGTRAP);
}

struct hold *own_hold(struct thread *thread, const void *address)
{
    FOR_EACH_HOLD(hold, thread)
        if (hold->address == (uintptr_t)address)
            return hold;
    return NULL;
}

/* Any thread may do this. Holds never move, so that others can look at them at any time. */
static void free_hold(struct hold *hold)
{
    hold->began = hold->prepaid = hold->flags = hold->inner_levels = 0;
    STORE(hold->address, 0);
}

static void free_own_hold(struct thread *thread, struct hold *hold)
{
    free_hold(hold);
    uint32_t count = thread->shown.hold_count;
    while (count > 0 && thread->shown.holds[count - 1].address == 0)
        count--;
    STORE(thread->shown.hold_count, count);
}

void forget_holds(struct thread *thread, const void *address)
{
    for (struct hold *hold; (hold = own_hold(thread, address));) {
        trace_release(thread, hold, 0);
        free_own_hold(thread, hold);
    }
}

static struct hold *claim_hold(struct thread *thread)
{
    uint32_t count = thread->shown.hold_count;
    if (count == MAX_HOLDS)
        return own_hold(thread, NULL);
    STORE(thread->shown.hold_count, count + 1);
    return &thread->shown.holds[count];
}

void clock_hold(struct hold *hold, const struct counters *counters, bool is_drawn, bool has_sleepers, uint64_t now)
{
    uint32_t timing = !is_drawn ? 0 : counters->timed_up_to == UINT32_MAX ? FLAG_TIMED : FLAG_SAMPLED;
    hold->flags |= FLAG_CLOCKED | timing | (has_sleepers ? FLAG_HAS_SLEEPERS : 0);
    STORE(hold->began, now != 0 ? now : ticks());
    hold->waiting_before = waiting_at(hold->waiting_before, hold->began);
}

static void add_reader(uint64_t *readers, const struct counters *counters, bool is_drawn)
{
    uint64_t stretch = !is_drawn ? 0 : ticks() << STRETCH_SHIFT | (counters->timed_up_to == UINT32_MAX ? 0 : STRETCH_IS_SAMPLED), old;
    do
        old = LOAD(*readers);
    while (!REPLACE_IF(*readers, old, old & READER_MASK ? old + 1 : stretch + 1));
}

/* The last one to leave counts the whole stretch as a hold. */
static void remove_reader(uint64_t *readers, struct ending *ending)
{
    uint64_t old;
    do
        old = LOAD(*readers);
    while (old & READER_MASK && !REPLACE_IF(*readers, old, old - 1));
    if ((old & READER_MASK) != 1 || old >> STRETCH_SHIFT == 0)
        return;
    ending->now = ending->now != 0 ? ending->now : ticks();
    ending->duration = waiting_between(old >> STRETCH_SHIFT << STRETCH_SHIFT, ending->now << STRETCH_SHIFT);
    ending->weight = old & STRETCH_IS_SAMPLED ? sample() : 1;
}

void begin_hold(struct thread *thread, const struct attempt *attempt, const struct lock *lock, uint32_t stack, uint64_t now)
{
    struct counters *counters = lock->counters;
    bool is_mutex = attempt->kind == TK_LOCK_MUTEX, is_drawn = draw(thread) <= counters->timed_up_to;
    counters->acquired[attempt->is_shared]++;
    note_owner(thread, lock->tag, counters, attempt->is_shared);
    struct hold *hold = own_hold(thread, attempt->address);
    if (hold && is_mutex && is_recursive(attempt->address)) {
        hold->inner_levels++;
        return;
    }
    if (hold && !(attempt->is_shared && hold->flags & FLAG_SHARED)) {
        forget_holds(thread, attempt->address);
        note_misuse(thread, counters, attempt->call);
    }
    if (attempt->is_shared)
        add_reader(lock->readers, counters, is_drawn);
    if (!(hold = claim_hold(thread))) {
        if (thread->untracked_holds++ == 0)
            thread->untracked_since = ticks();
        counters->marks |= MARK_UNSEEN_HOLDS;
        return;
    }
    hold->caller = (uintptr_t)attempt->call.caller;
    hold->flags = (attempt->is_shared ? FLAG_SHARED : 0) | (lock->side && is_process_shared(attempt->address, attempt->kind) ? FLAG_MAY_MOVE : 0);
    if (settings.features & TRACKS_ORDER)
        hold->flags |= (uint32_t)lifetime_of(attempt->address) << LIFETIME_SHIFT;
    fill_hold(hold, attempt->address, counters->key.site, stack, lock->queue);
    bool has_sleepers = is_mutex && has_condition_waiters(attempt->address);
    if ((is_drawn &= !attempt->is_shared) || has_sleepers || waiters_in(hold->waiting_before) != 0)
        clock_hold(hold, counters, is_drawn, has_sleepers, now);
    trace_hold(hold);
}

/* `now` is 0 if it is not known. */
static void measure(struct thread *thread, const struct hold *hold, uint64_t queue, uint64_t now, struct ending *ending)
{
    bool may_keep_sleepers_out = hold->flags & FLAG_HAS_SLEEPERS && may_have_sleepers((const void *)(uintptr_t)hold->address);
    *ending = (struct ending){{hold->site, hold->stack}, ROLE_HOLDER, .is_shared = hold->flags & FLAG_SHARED};
    if (queue == hold->waiting_before && !may_keep_sleepers_out && !(hold->flags & (FLAG_TIMED | FLAG_SAMPLED)))
        return;
    ending->now = now = now != 0 ? now : ticks();
    uint64_t prepaid = LOAD(hold->prepaid);
    uint64_t waiting = waiting_between(hold->waiting_before, waiting_at(queue, now));
    /* A hold that was not clocked has lasted at least as long as its waiters have waited on average. */
    uint64_t duration = hold->began != 0 ? elapsed(hold->began, now) : prepaid == 0 ? waiting / MAX(waiters_in(queue), 1) : 0;
    if (may_keep_sleepers_out && is_long(duration))
        waiting += waiting_to_retake(hold, now);
    if (is_long(waiting))
        note_long_hold(thread, hold, duration != 0 ? duration : waiting / MAX(waiters_in(queue), 1), now);
    ending->waiting = elapsed(prepaid, waiting), ending->is_first_charge = prepaid == 0;
    if (ending->is_shared)
        return;
    /* A hold that has made others wait long is never missed, and so stands for no others. */
    ending->duration = duration;
    if (is_long(waiting) && settings.sample == 0)
        ending->weight = duration != 0;
    else
        ending->weight = hold->flags & FLAG_SAMPLED ? sample() : (hold->flags & FLAG_TIMED) != 0;
}

/* Ends the hold that another thread began. */
static bool end_anothers_hold(struct thread *thread, const void *address, struct ending *ending)
{
    FOR_EACH_THREAD(other)
        FOR_EACH_HOLD(hold, other)
            if (other != thread && LOAD(hold->address) == (uintptr_t)address) {
                measure(thread, hold, queue_of(hold), 0, ending);
                free_hold(hold);
                return true;
            }
    return false;
}

void end_dead_hold(struct thread *thread, const void *address)
{
    struct ending ending;
    if (end_anothers_hold(thread, address, &ending))
        account_for(thread, &ending);
}

static void end_by_release(struct thread *thread, const struct attempt *attempt, const struct lock *lock, uint64_t waiting, struct ending *ending)
{
    struct holder releaser = {lock->counters->key.site, stack_of(thread, attempt->call, settings.frames)};
    *ending = (struct ending){releaser, ROLE_RELEASER, .is_first_charge = true, .waiting = waiting};
}

/* The lock was taken before a fork, through another mapping, when there was no room, or not at all. */
static NOINLINE void end_unknown_hold(struct thread *thread, const struct attempt *attempt, struct ending *ending)
{
    struct lock lock;
    *ending = (struct ending){0};
    if (is_free(attempt->address, attempt->kind)) {
        if (find_lock(thread, attempt, &lock))
            note_misuse(thread, lock.counters, attempt->call);
        return;
    }
    if (thread->untracked_holds > 0) {
        thread->untracked_holds--;
        if (find_lock(thread, attempt, &lock) && waiters_in(LOAD(*lock.queue)) != 0)
            end_by_release(thread, attempt, &lock, waiting_for((uintptr_t)attempt->address, thread->untracked_since, ticks(), false), ending);
        return;
    }
    if (end_anothers_hold(thread, attempt->address, ending))
        return;
    FOR_EACH_HOLD(hold, thread)
        if (hold->address != 0 && hold->flags & FLAG_MAY_MOVE && is_process_shared(attempt->address, attempt->kind)) {
            trace_release(thread, hold, 0);
            free_own_hold(thread, hold);
            return;
        }
    /* Its words are new if a waiter has made them since, so all their waiting is this hold's. */
    if (find_words(attempt, &lock) && site_in(LOAD(*lock.tag), attempt->address) != 0 && find_lock(thread, attempt, &lock) &&
         (LOAD(*lock.tag) & OWNER_MASK) == 0)
        end_by_release(thread, attempt, &lock, waiting_between(0, waiting_at(LOAD(*lock.queue), ticks())), ending);
}

void end_hold(struct thread *thread, const struct attempt *attempt, struct ending *ending)
{
    struct hold *hold = own_hold(thread, attempt->address);
    struct lock lock;
    if (!hold) {
        end_unknown_hold(thread, attempt, ending);
    } else if (hold->inner_levels > 0) {
        hold->inner_levels--;
        *ending = (struct ending){0};
    } else {
        measure(thread, hold, queue_of(hold), 0, ending);
        trace_release(thread, hold, ending->waiting + hold->prepaid);
        free_own_hold(thread, hold);
    }
    /* A reader whose hold found no room must leave too. */
    if ((ending->is_shared || (!hold && attempt->kind == TK_LOCK_RWLOCK)) && find_words(attempt, &lock))
        remove_reader(lock.readers, ending);
}

INLINE void count_duration(struct thread *thread, const struct ending *ending)
{
    struct counters *counters = recent_counters(thread, ending->holder.site);
    if (!counters && !(counters = counters_of(thread, ending->holder.site)))
        return;
    counters->held[ending->is_shared] += ending->duration * ending->weight;
    counters->longest_hold[ending->is_shared] = MAX(counters->longest_hold[ending->is_shared], ending->duration);
    note_duration(thread, ending->holder.site, MEASURE_HOLD, ending->duration, ending->weight);
    if (settings.sample == 0) {
        /* A lock that is seldom used has a budget of its own, which a busy one cannot take. */
        bool is_busy = !spend(&counters->timing_budget, ending->now, 64, 100000) && !spend(&thread->timing_budget, ending->now, 4096, 1000);
        counters->timed_up_to = is_busy ? UINT32_MAX / BUSY_SAMPLE : UINT32_MAX;
        counters->marks |= is_busy ? MARK_SAMPLED : 0;
    }
}

void account_for(struct thread *thread, const struct ending *ending)
{
    if (ending->waiting != 0 && ending->role == ROLE_HOLDER)
        charge_holder(thread, ending->holder, NO_ROOT, ending->is_first_charge, ending->waiting);
    else if (ending->waiting != 0)
        charge(thread, ending->role, ending->holder, NO_ROOT, true, ending->waiting);
    if (is_long(ending->waiting))
        forget_partial_stacks(thread);
    if (ending->weight != 0 && ending->holder.site != 0)
        count_duration(thread, ending);
}

int release_newest(const struct real *unlock, void *mutex, struct thread *thread, struct hold *hold, struct call call)
{
    uint64_t queue = queue_of(hold), now = ticks();
    if (hold->flags & FLAG_HAS_SLEEPERS || is_long(waiting_between(hold->waiting_before, waiting_at(queue, now))))
        return release(unlock, mutex, TK_LOCK_MUTEX, call);
    const struct hold ended = *hold;
    free_hold(hold);
    STORE(thread->shown.hold_count, thread->shown.hold_count - 1);
    int result = CALL(*unlock, mutex);
    if (queue == ended.waiting_before && waiters_in(queue) == 0 && ended.flags & (FLAG_TIMED | FLAG_SAMPLED)) {
        uint32_t weight = ended.flags & FLAG_TIMED ? 1 : sample();
        count_duration(thread, &(struct ending){{ended.site, 0}, .weight = weight, .duration = elapsed(ended.began, now), .now = now});
        return result;
    }
    struct ending ending;
    measure(thread, &ended, queue, now, &ending);
    account_for(thread, &ending);
    return result;
}

int release(const struct real *unlock, void *address, uint32_t kind, struct call call)
{
    struct thread *thread = counting_thread();
    if (!thread || (kind == TK_LOCK_MUTEX && is_anothers(address, thread->shown.id)))
        return CALL(*unlock, address);
    struct ending ending;
    end_hold(thread, &(struct attempt){address, kind, false, call}, &ending);
    int result = CALL(*unlock, address);
    account_for(thread, &ending);
    return result;
}
