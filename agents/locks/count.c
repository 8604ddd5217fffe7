/* Lifetimes, misuse, and the ends of holds that others waited for. */
#include "count.h"
#include <errno.h>
#include <sched.h>
#include <signal.h>

tk_lock_row_state state_of(const tk_lock_row *row)
{
    tk_lock_row_state state = {.site = SITE_UNKNOWN, .holder = UINT64_MAX};
    tk_lock_row_get_state(process.locks, row, &state);
    return state;
}

/* The position of the thread's latest hold on this lock, or MAX_HOLDS. */
static size_t find_hold(const void *address)
{
    for (size_t position = self.hold_count; position-- > 0;)
        if (self.holds[position].address == address)
            return position;
    return MAX_HOLDS;
}

bool is_holding(const void *address) { return find_hold(address) < MAX_HOLDS; }

static void forget_hold(size_t position, uint64_t waiting)
{
    struct hold hold = self.holds[position];
    self.hold_count--;
    for (size_t later = position; later < self.hold_count; later++)
        self.holds[later] = self.holds[later + 1];
    trace_release(&hold, position, waiting);
}

static void forget_lifetime(const void *address)
{
    for (size_t position; (position = find_hold(address)) < MAX_HOLDS;)
        forget_hold(position, 0);
    recent_row(address)->address = NULL;
}

static uint64_t marks_of(const void *address, uint32_t kind)
{
    return kind == TK_LOCK_MUTEX ? mutex_marks(address) : kind == TK_LOCK_RWLOCK ? rwlock_marks(address) : 0;
}

int created(int result, void *address, uint32_t kind, const void *caller)
{
    if (result != 0)
        return result;
    forget_lifetime(address);
    tk_locks_created(process.locks, (uintptr_t)address, kind, site_of(address, caller));
    uint64_t marks = marks_of(address, kind);
    if (marks != 0)
        tk_lock_row_mark(tk_locks_find_row(process.locks, (uintptr_t)address, kind, 0), marks);
    return 0;
}

int destroy(const struct real *real, void *address)
{
    bool counts = is_counting();
    int result = CALL(*real, address);
    if (!counts || result != 0)
        return result;
    forget_lifetime(address);
    tk_locks_destroyed(process.locks, (uintptr_t)address);
    return 0;
}

tk_lock_row *row_of(void *address, uint32_t kind, const void *caller)
{
    tk_lock_row *row = tk_locks_find_row(process.locks, (uintptr_t)address, kind, 0);
    if (!row) {
        row = tk_locks_find_row(process.locks, (uintptr_t)address, kind, site_of(address, caller));
        tk_lock_row_mark(row, marks_of(address, kind));
    }
    if (row && kind == TK_LOCK_MUTEX && address != self.suspect)
        *recent_row(address) = (struct recent_row){address, row};
    return row;
}

void note_real_time(tk_lock_row *row)
{
    if (!(settings.features & TRACKS_REAL_TIME) || tk_lock_row_mark(row, 0) & MARK_REAL_TIME)
        return;
    int saved_errno = errno, policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    errno = saved_errno;
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        tk_lock_row_mark(row, MARK_REAL_TIME);
}

void note_misuse(tk_lock_row *row, const void *caller)
{
    uint64_t site = state_of(row).site, stack = stack_from(caller, settings.frames);
    tally(WORDS(KEY_MISUSE, site, stack), 0, NULL);
    if (settings.traps)
        raise(SIGTRAP);
}

int note_acquisition(tk_status news, uint32_t kind, uint32_t access)
{
    struct hold *hold = &self.holds[self.hold_count - 1];
    if (news == TK_STALE) {
        hold->row = row_of(hold->address, kind, hold->caller);
        uint64_t now = hold->is_timed ? ticks() : TK_LOCKS_UNTIMED;
        news = tk_lock_row_acquired(hold->row, (uintptr_t)hold->address, access, self.id, (uintptr_t)hold->caller, now);
    }
    if (news == TK_INCONSISTENT)
        note_misuse(hold->row, hold->caller);
    /* Nobody held the lock while this waiting ran up. */
    if (news == TK_AWAITED)
        tk_lock_row_take_waiting(hold->row, ticks());
    trace_hold(hold);
    return 0;
}

int settled(int result, const struct attempt *attempt, tk_lock_row *row)
{
    uint32_t stack = self.asking_stack;
    self.asking_stack = 0;
    if (result == EBUSY && row)
        tk_locks_failed(process.locks, (uintptr_t)attempt->address);
    if (result != 0 && result != EOWNERDEAD)
        return result;
    /* The holder of a robust mutex died. Its hold ends here, at a time that nobody knows. */
    while (result == EOWNERDEAD && state_of(row).holder != UINT64_MAX)
        tk_lock_row_released(process.locks, row, TK_LOCKS_UNTIMED);
    if (self.hold_count == MAX_HOLDS)
        forget_hold(0, 0);
    tk_status news = begin_hold(self.hold_count, attempt->address, attempt->access, row, attempt->caller);
    self.holds[self.hold_count - 1].stack = stack;
    note_acquisition(news, attempt->kind, attempt->access);
    return result;
}

/* A `position` of MAX_HOLDS is for a hold that the thread does not know of. */
static struct debt debt_for(tk_status news, struct hold hold, size_t position, const void *caller)
{
    struct debt debt = {0};
    if (news == TK_AWAITED)
        debt = (struct debt){state_of(hold.row).site, tk_lock_row_take_waiting(hold.row, ticks()), hold.caller,
                             hold.address, hold.stack};
    if (position < MAX_HOLDS)
        forget_hold(position, debt.waiting);
    if (news == TK_INCONSISTENT)
        note_misuse(hold.row, caller);
    return debt;
}

/* A lock with no row was never taken, unless that was before a fork or found the table full. */
static bool may_have_missed_acquisitions(void)
{
    tk_locks_counts counts;
    return process.is_forked || (tk_locks_get_counts(process.locks, &counts) == TK_OK && counts.dropped_calls != 0);
}

struct debt begin_release(void *address, uint32_t kind, const void *caller)
{
    size_t position = find_hold(address);
    struct hold hold = {.address = address, .caller = caller, .is_timed = true};
    if (position < MAX_HOLDS)
        hold = self.holds[position];
    else if (may_have_missed_acquisitions())
        hold.row = tk_locks_find_row(process.locks, (uintptr_t)address, kind, 0);
    else
        hold.row = row_of(address, kind, caller);
    return debt_for(end_hold(&hold), hold, position, caller);
}

/* The unlock's stack may not show who held the lock: wrappers hide that, and so does unlocking elsewhere. So
 * the next acquisitions get stacks of their own, for a small part of the time that this one cost others. */
static void suspect(const struct debt *debt)
{
#if defined(__x86_64__)
    enum { TICKS_PER_STACK = 4096 };
#else
    enum { TICKS_PER_STACK = 65536 };
#endif
    uint64_t turns = debt->waiting / TICKS_PER_STACK;
    if (turns <= self.suspect_turns || settings.frames == 1)
        return;
    self.suspect = debt->address, self.suspect_turns = turns;
    recent_row(debt->address)->address = NULL;
}

void charge(const struct debt *debt, const void *caller)
{
    if (debt->waiting == 0)
        return;
    suspect(debt);
    uint64_t taken = debt->stack ? debt->stack : stack_from(debt->taken_by, 1);
    uint64_t released = debt->stack ? debt->stack : stack_from(caller, settings.frames);
    tally(WORDS(KEY_HOLDER, debt->site, taken, released), debt->waiting, NULL);
}

static int unlock_and_charge(const struct real *unlock, void *address, struct debt debt, const void *caller)
{
    int result = CALL(*unlock, address);
    charge(&debt, caller);
    return result;
}

int release(const struct real *unlock, void *address, uint32_t kind, const void *caller)
{
    if (!is_counting() || (kind == TK_LOCK_MUTEX && is_anothers(address)))
        return CALL(*unlock, address);
    return unlock_and_charge(unlock, address, begin_release(address, kind, caller), caller);
}

int finish_release(const struct real *unlock, tk_status news, const void *caller)
{
    struct hold hold = self.holds[self.hold_count - 1];
    return unlock_and_charge(unlock, hold.address, debt_for(news, hold, self.hold_count - 1, caller), caller);
}
