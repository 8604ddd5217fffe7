/* Which lock an address is: its site, and the few words of state that all threads must share.
 *
 * Those words are in the lock itself, where glibc leaves room. Whoever uses the lock has that cache line anyway, and a
 * new object at an old address starts with them zeroed, though std::mutex calls neither init nor destroy. A lock that
 * has no room, or that other processes may see, has them in a `side` of the agent's. */
#ifndef IDENTITY_H
#define IDENTITY_H

#include "objects.h"
#include "reals.h"
#include "sums.h"

struct side {
    uintptr_t address;
    uint32_t next, next_variable;
    uint64_t tag, queue, readers, lifetime;
    /* For a condition variable: the threads inside a wait, their mutex, how many of them have been woken and
     * when on average, how often that number has left 0, and when a second one last came. */
    uint32_t sleepers, woken, rounds;
    uint64_t woken_at, crowded_at;
    const void *mutex;
    /* And when it was last signalled, with its queue's waiting then. */
    uint64_t signalled_at, signalled_waiting;
    /* For a semaphore: whether it started at 1, whether it is known to tell of events, and whether it seems to be a lock. */
    bool is_binary, is_signal, is_lock;
};

/* One call of the program's on one lock. */
struct attempt {
    void *address;
    uint32_t kind;
    bool is_shared;
    struct call call;
};

struct lock {
    /* A tag is the site, the last thread to take the lock, and a check that it was made here, in this process. */
    uint64_t *tag, *queue, *readers;
    struct counters *counters;
    struct side *side;
};

enum { SITE_BITS = 25, OWNER_BITS = 22 };
#define OWNER_MASK (((UINT64_C(1) << OWNER_BITS) - 1) << SITE_BITS)

INLINE uint64_t check_for(const void *address)
{
    return (uint64_t)(((uintptr_t)address >> 3) + process.generation) << (SITE_BITS + OWNER_BITS);
}

/* 0 if it is no valid tag. */
INLINE uint32_t site_in(uint64_t tag, const void *address)
{
    return (tag ^ check_for(address)) >> (SITE_BITS + OWNER_BITS) == 0 ? tag & ((1u << SITE_BITS) - 1) : 0;
}

/* For a thread that has just taken the lock. Readers may do so at once. */
INLINE void note_owner(const struct thread *thread, uint64_t *place, struct counters *counters, bool is_shared)
{
    uint64_t tag = LOAD(*place), own = (tag & ~OWNER_MASK) | ((uint64_t)thread->shown.id << SITE_BITS & OWNER_MASK);
    if (LIKELY(tag == own))
        return;
    if (is_shared)
        tag = __atomic_exchange_n(place, own, __ATOMIC_RELAXED);
    else
        STORE(*place, own);
    counters->owner_changes += (tag & OWNER_MASK) != 0;
}

/* Sets all but the counters, whether the words are valid or not. False if there is no room, which is counted. */
HIDDEN bool find_words(const struct attempt *attempt, struct lock *lock);
/* Starts a lifetime if this is the first use. False if there is no room, which is counted. */
HIDDEN bool find_lock(struct thread *thread, const struct attempt *attempt, struct lock *lock);
/* For a wait on something that is never created. NULL if there is no room, which is counted. */
HIDDEN struct counters *counters_of_waiter(struct thread *thread, const struct attempt *attempt, uint32_t stack);
/* Starts a lifetime for a lock that has just been initialised. */
HIDDEN void start_lifetime(struct thread *thread, const struct attempt *attempt);
/* NULL if the lock has none. */
HIDDEN uint64_t *existing_tag(void *address, uint32_t kind);
/* For a lock that has just been destroyed, given that tag. */
HIDDEN void end_lifetime(struct thread *thread, const void *address, uint64_t *tag);
/* Ends the lifetimes of the variables of libraries that are gone. */
HIDDEN void end_unloaded_lifetimes(void);
/* Tells the lock from earlier ones at its address, if lock order is tracked; else 0. */
HIDDEN uint64_t lifetime_of(const void *address);

#endif
