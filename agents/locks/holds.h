/* The beginnings and ends of holds. */
#ifndef HOLDS_H
#define HOLDS_H

#include "identity.h"
#include "queue.h"
#include "trace.h"

/* In a hold's flags. Its duration is wanted, for itself or for many; others' durations are only of use to blame. */
enum { FLAG_TIMED = 2 * FLAG_DRAWN, FLAG_SAMPLED = 4 * FLAG_DRAWN, FLAG_CLOCKED = 8 * FLAG_DRAWN };
/* Threads are in condition waits on the mutex. */
enum { FLAG_HAS_SLEEPERS = 16 * FLAG_DRAWN };
/* The lock may be unlocked through another mapping of its memory. */
enum { FLAG_MAY_MOVE = 32 * FLAG_DRAWN };

/* Its thread has waited for events since it began. */
enum { FLAG_HAS_POLLED = 64 * FLAG_DRAWN };
/* Where lock order is tracked, the rest are the low bits of the lock's lifetime. */
enum { LIFETIME_SHIFT = 16 };

/* False if the lock was freed while it was held, and another has come in its place. It needs lock order. */
INLINE bool is_current(const struct hold *hold)
{
    return hold->address != 0 && hold->flags >> LIFETIME_SHIFT == (uint16_t)lifetime_of((const void *)(uintptr_t)hold->address);
}

/* Fills in a free hold, whose other members are zeros, for a lock that has just been taken. */
INLINE void fill_hold(struct hold *hold, const void *address, uint32_t site, uint32_t stack, const uint64_t *queue)
{
    hold->site = site, hold->stack = stack, hold->queue = (uintptr_t)queue;
    hold->waiting_before = LOAD(*queue);
    STORE(hold->address, (uintptr_t)address);
}

/* For one that was drawn to be timed, or whose lock has waiters or sleepers. `now` is 0 if it is not known. */
HIDDEN void clock_hold(struct hold *hold, const struct counters *counters, bool is_drawn, bool has_sleepers, uint64_t now);

/* The thread's latest hold on this lock, or NULL. */
HIDDEN struct hold *own_hold(struct thread *thread, const void *address);
HIDDEN void begin_hold(struct thread *thread, const struct attempt *attempt, const struct lock *lock, uint32_t stack, uint64_t now);
/* Ends a hold that a thread which has died left behind. */
HIDDEN void end_dead_hold(struct thread *thread, const void *address);
/* For a lock that is made anew, or destroyed. */
HIDDEN void forget_holds(struct thread *thread, const void *address);

/* What is left to do for a hold that has ended. */
struct ending {
    struct holder holder;
    uint32_t role, weight;
    bool is_shared, is_first_charge;
    uint64_t duration, waiting, now;
};

/* The first comes before the real unlock, since after it the lock may be gone. */
HIDDEN void end_hold(struct thread *thread, const struct attempt *attempt, struct ending *ending);
HIDDEN void account_for(struct thread *thread, const struct ending *ending);
/* All three. */
HIDDEN int release(const struct real *unlock, void *address, uint32_t kind, struct call call);
/* The same for the thread's newest hold, of a plain mutex, with no trace. It does less before the unlock. */
HIDDEN int release_newest(const struct real *unlock, void *mutex, struct thread *thread, struct hold *hold, struct call call);

HIDDEN void note_misuse(struct thread *thread, struct counters *counters, struct call call);

#endif
