/* Lifetimes, misuse, and the ends of holds that others waited for. */
#include "count.h"
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

tk_lock_state state_of(const tk_lock *row)
{
    tk_lock_state state = {.site = SITE_UNKNOWN, .holder = UINT64_MAX};
    tk_lock_get(process.locks, row, &state);
    return state;
}

/* The position of the thread's latest hold on this lock, or MAX_HOLDS. */
static uint32_t find_hold(const void *address)
{
    for (uint32_t position = self.hold_count; position-- > 0;)
        if (self.holds[position].address == address)
            return position;
    return MAX_HOLDS;
}

void forget_hold(uint32_t position)
{
    if (position < self.hold_count)
        memmove(&self.holds[position], &self.holds[position + 1], (--self.hold_count - position) * sizeof *self.holds);
}

static void forget_holds_on(const void *address)
{
    for (uint32_t position; (position = find_hold(address)) < MAX_HOLDS;)
        forget_hold(position);
}

static uint64_t marks_of(const void *address, uint32_t kind)
{
    return kind == TK_MUTEX ? mutex_marks(address) : kind == TK_RWLOCK ? rwlock_marks(address) : 0;
}

int created(int result, void *address, uint32_t kind, const void *caller)
{
    if (result != 0)
        return result;
    forget_holds_on(address);
    tk_locks_created(process.locks, (uintptr_t)address, kind, site_of(address, caller));
    uint64_t marks = marks_of(address, kind);
    if (marks != 0)
        tk_lock_mark(tk_locks_find(process.locks, (uintptr_t)address, kind, 0), marks);
    return 0;
}

int destroy(const struct real *real, void *address)
{
    bool counts = is_counting();
    int result = CALL(*real, address);
    if (!counts || result != 0)
        return result;
    forget_holds_on(address);
    tk_locks_destroyed(process.locks, (uintptr_t)address);
    return 0;
}

tk_lock *first_use(void *address, uint32_t kind, const void *caller)
{
    tk_lock *row = tk_locks_find(process.locks, (uintptr_t)address, kind, site_of(address, caller));
    tk_lock_mark(row, marks_of(address, kind));
    return row;
}

void note_real_time(tk_lock *row)
{
    if (!(settings.features & TRACKS_REAL_TIME) || tk_lock_mark(row, 0) & MARK_REAL_TIME)
        return;
    int saved_errno = errno, policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    errno = saved_errno;
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        tk_lock_mark(row, MARK_REAL_TIME);
}

void note_misuse(tk_lock *row, const void *caller)
{
    uint64_t site = state_of(row).site, stack = stack_from(caller, (size_t)settings.frames);
    tally(KEY(KEY_MISUSE, site, stack), 0, NULL);
    if (settings.traps)
        raise(SIGTRAP);
}

void note_acquisition(uint32_t news, tk_lock *row, const void *caller)
{
    if (news == TK_LOCK_INCONSISTENT)
        note_misuse(row, caller);
    else /* Nobody held the lock while this waiting ran up. */
        tk_lock_take_waiting(row, ticks());
}

int settled(int result, const struct attempt *attempt, tk_lock *row)
{
    /* The holder of a robust mutex died. Its hold ends here, at a time that nobody knows. */
    while (result == EOWNERDEAD && state_of(row).holder != UINT64_MAX)
        tk_lock_released(process.locks, row, TK_LOCKS_UNTIMED);
    if (result == 0 || result == EOWNERDEAD)
        acquired(*attempt, row);
    else if (result == EBUSY && row)
        tk_locks_failed(process.locks, (uintptr_t)attempt->address);
    return result;
}

static struct debt debt_for(uint32_t news, const struct hold *hold, const void *caller)
{
    if (news == TK_LOCK_INCONSISTENT)
        note_misuse(hold->row, caller);
    if (news != TK_LOCK_AWAITED)
        return (struct debt){0};
    return (struct debt){state_of(hold->row).site, tk_lock_take_waiting(hold->row, ticks()), hold->caller};
}

/* A lock with no row was never taken, unless that was before a fork or found the table full. */
static bool may_have_missed_acquisitions(void)
{
    uint64_t calls, lifetimes, details;
    return process.is_forked || (tk_locks_dropped(process.locks, &calls, &lifetimes, &details) == TK_OK && calls != 0);
}

struct debt begin_release(void *address, uint32_t kind, const void *caller)
{
    uint32_t position = find_hold(address);
    struct hold hold = {.address = address, .caller = caller, .is_timed = true};
    if (position < MAX_HOLDS)
        hold = self.holds[position], forget_hold(position);
    else if (!(hold.row = tk_locks_find(process.locks, (uintptr_t)address, kind, 0)) && !may_have_missed_acquisitions())
        hold.row = first_use(address, kind, caller);
    return debt_for(tk_lock_released(process.locks, hold.row, hold.is_timed ? ticks() : TK_LOCKS_UNTIMED), &hold, caller);
}

void charge(const struct debt *debt, const void *caller)
{
    if (debt->waiting == 0)
        return;
    uint64_t taken = stack_from(debt->taken_by, 1), released = stack_from(caller, (size_t)settings.frames);
    tally(KEY(KEY_HOLDER, debt->site, taken, released), debt->waiting, NULL);
}

static int unlock_and_charge(const struct real *unlock, void *address, struct debt debt, const void *caller)
{
    int result = CALL(*unlock, address);
    charge(&debt, caller);
    return result;
}

int release_slowly(const struct real *unlock, void *address, uint32_t kind, const void *caller)
{
    if (kind == TK_MUTEX && is_anothers(address))
        return CALL(*unlock, address);
    return unlock_and_charge(unlock, address, begin_release(address, kind, caller), caller);
}

int release_with_news(const struct real *unlock, uint32_t news, const void *caller)
{
    struct hold hold = self.holds[--self.hold_count];
    return unlock_and_charge(unlock, hold.address, debt_for(news, &hold, caller), caller);
}
