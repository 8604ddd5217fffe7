/* What the hooks of every kind of lock have in common. The uncontended paths are inline. */
#ifndef COUNT_H
#define COUNT_H

#include "hooks.h"

#pragma GCC visibility push(hidden)

/* One call of the program's on one lock. */
struct attempt {
    void *address;
    const void *caller;
    uint32_t kind, access;
};

/* The marks that the object itself shows. In mutex.c and rwlock.c. */
uint64_t mutex_marks(const void *mutex);
uint64_t rwlock_marks(const void *rwlock);
/* Whether glibc will refuse to unlock this mutex for the calling thread. */
bool is_anothers(const void *mutex);
uint32_t mutex_access(const void *mutex);

/* count.c. Those with a `result`, which is the real function's, return it. */
tk_lock_state state_of(const tk_lock *row);
int created(int result, void *address, uint32_t kind, const void *caller);
int destroy(const struct real *real, void *address);
tk_lock *first_use(void *address, uint32_t kind, const void *caller);
void note_real_time(tk_lock *row);
void note_misuse(tk_lock *row, const void *caller);
void note_acquisition(uint32_t news, tk_lock *row, const void *caller);
void forget_hold(uint32_t position);
/* Counts what a call came to that did not have to wait. */
int settled(int result, const struct attempt *attempt, tk_lock *row);

/* What a hold that is ending has cost others. */
struct debt {
    uint64_t site, waiting;
    const void *taken_by;
};

/* Before the real unlock, since after it the lock may be gone. */
struct debt begin_release(void *address, uint32_t kind, const void *caller);
void charge(const struct debt *debt, const void *caller);
int release_slowly(const struct real *unlock, void *address, uint32_t kind, const void *caller);
int release_with_news(const struct real *unlock, uint32_t news, const void *caller);

/* waits.c */
int call_blocking(const struct real *block, void *address, const struct deadline *deadline);
/* Makes the blocking call after a try has come to `tried`. */
int take_slowly(int tried, const struct real *block, const struct attempt *attempt, tk_lock *row,
                const struct deadline *deadline);
void watch(const struct attempt *attempt, tk_lock *row, bool may_block_for_ever);

/* What to pass as `tried` if a try would not be harmless, and the lock is not known to be taken. */
enum { NOT_TRIED = -1 };

INLINE tk_lock *row_of(void *address, uint32_t kind, const void *caller)
{
    tk_lock *row = tk_locks_find(process.locks, (uintptr_t)address, kind, 0);
    return LIKELY(row) ? row : first_use(address, kind, caller);
}

INLINE void acquired(struct attempt attempt, tk_lock *row)
{
    /* Steps of the golden ratio spread evenly, and fall in with no loop of the program's. */
    self.sampler += 0x9e3779b9u;
    bool is_shared = attempt.access == TK_SHARED, is_timed = is_shared || self.sampler <= process.last_timed;
    if (UNLIKELY(self.hold_count == MAX_HOLDS))
        forget_hold(0);
    struct hold *hold = &self.holds[self.hold_count++];
    hold->address = attempt.address, hold->row = row, hold->caller = attempt.caller;
    hold->is_shared = is_shared, hold->is_timed = is_timed;
    uint32_t news = tk_lock_acquired(row, attempt.access, self.id, is_timed ? ticks() : TK_LOCKS_UNTIMED);
    if (UNLIKELY(news))
        note_acquisition(news, row, attempt.caller);
}

/* A call that may block. It is contended if a try finds the lock taken. */
INLINE int take(const struct real *try, const struct real *block, struct attempt attempt, struct deadline deadline)
{
    if (UNLIKELY(!is_counting()))
        return call_blocking(block, attempt.address, (struct deadline[]){deadline});
    tk_lock *row = row_of(attempt.address, attempt.kind, attempt.caller);
    if (UNLIKELY(process.is_watchful))
        watch((struct attempt[]){attempt}, row, deadline.form == NEVER);
    /* A bad deadline can be an error even if the lock is free. */
    int tried = deadline.is_valid ? CALL(*try, attempt.address) : NOT_TRIED;
    if (UNLIKELY(tried != 0))
        return take_slowly(tried, block, (struct attempt[]){attempt}, row, (struct deadline[]){deadline});
    acquired(attempt, row);
    return 0;
}

INLINE int try_to_take(const struct real *try, struct attempt attempt)
{
    if (UNLIKELY(!is_counting()))
        return CALL(*try, attempt.address);
    tk_lock *row = row_of(attempt.address, attempt.kind, attempt.caller);
    if (UNLIKELY(process.is_watchful))
        watch((struct attempt[]){attempt}, row, false);
    int result = CALL(*try, attempt.address);
    if (UNLIKELY(result != 0))
        return settled(result, (struct attempt[]){attempt}, row);
    acquired(attempt, row);
    return 0;
}

INLINE int release(const struct real *unlock, void *address, uint32_t kind, const void *caller)
{
    if (UNLIKELY(!is_counting()))
        return CALL(*unlock, address);
    uint32_t last = self.hold_count - 1;
    if (UNLIKELY(last >= MAX_HOLDS || self.holds[last].address != address))
        return release_slowly(unlock, address, kind, caller);
    uint32_t news =
        tk_lock_released(process.locks, self.holds[last].row, self.holds[last].is_timed ? ticks() : TK_LOCKS_UNTIMED);
    if (UNLIKELY(news))
        return release_with_news(unlock, news, caller);
    self.hold_count = last;
    return CALL(*unlock, address);
}

#pragma GCC visibility pop

#endif
