/* What the hooks of every kind of lock have in common. */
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

/* count.c. A function that is given a `result`, which is the real function's, returns it. */

tk_lock_row_state state_of(const tk_lock_row *row);
/* Starts a lifetime if this is the first use. NULL if the table is full. */
tk_lock_row *row_of(void *address, uint32_t kind, const void *caller);
int created(int result, void *address, uint32_t kind, const void *caller);
int destroy(const struct real *real, void *address);
bool is_holding(const void *address);
void note_real_time(tk_lock_row *row);
void note_misuse(tk_lock_row *row, const void *caller);
/* For what tk_lock_row_acquired said of the thread's newest hold. Returns 0. */
int note_acquisition(tk_status news, uint32_t kind, uint32_t access);
/* Counts what an attempt came to. */
int settled(int result, const struct attempt *attempt, tk_lock_row *row);

/* What a hold that is ending has cost others. */
struct debt {
    uint64_t site, waiting;
    const void *taken_by, *address;
    uint32_t stack;
};

/* Before the real unlock, since after it the lock may be gone. */
struct debt begin_release(void *address, uint32_t kind, const void *caller);
void charge(const struct debt *debt, const void *caller);
int release(const struct real *unlock, void *address, uint32_t kind, const void *caller);
/* The rest of a release of the newest hold, given what tk_lock_row_released said. */
int finish_release(const struct real *unlock, tk_status news, const void *caller);

/* waits.c */

/* A call that may block. It is contended if `try` finds the lock taken. */
int take(const struct real *try, const struct real *block, const struct attempt *attempt,
         const struct deadline *deadline);
/* The rest of such a call, after the try has come to `tried`. */
int finish_taking(int tried, const struct real *block, const struct attempt *attempt, tk_lock_row *row,
                  const struct deadline *deadline);
int try_to_take(const struct real *try, const struct attempt *attempt);

/* Shows the command what this thread wants and what it has, in case it never wakes. */
struct waiter *announce(const struct attempt *attempt, const tk_lock_row *row, uint64_t stack, enum timeout timeout);
void withdraw(struct waiter *waiter);

/* A `tried` for when a try would not be harmless, and the lock is not known to be taken. */
enum { NOT_TRIED = -1 };

INLINE struct recent_row *recent_row(const void *address)
{
    return &self.recent_rows[(uint32_t)(uintptr_t)address * 0x9e3779b1u / (UINT32_MAX / RECENT_ROWS + 1)];
}

/* `position` is the thread's count of holds, and must leave room. Returns what tk_lock_row_acquired does. */
INLINE tk_status begin_hold(size_t position, void *address, uint32_t access, tk_lock_row *row, const void *caller)
{
    /* Steps of the golden ratio spread evenly, and fall in with no loop of the program's. */
    self.sampler += 0x9e3779b9u;
    bool is_shared = access == TK_ACCESS_SHARED, is_timed = is_shared || self.sampler <= process.last_timed;
    self.hold_count = position + 1;
    self.holds[position] = (struct hold){address, row, caller, is_timed, is_shared, false, 0};
    uint64_t now = is_timed ? ticks() : TK_LOCKS_UNTIMED;
    return tk_lock_row_acquired(row, (uintptr_t)address, access, self.id, (uintptr_t)caller, now);
}

INLINE tk_status end_hold(const struct hold *hold)
{
    return tk_lock_row_released(process.locks, hold->row, hold->is_timed ? ticks() : TK_LOCKS_UNTIMED);
}

#pragma GCC visibility pop

#endif
