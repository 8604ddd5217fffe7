/* The threads that wait for a lock, and all the waiting that they have ever run up, in one word.
 *
 * The low 16 bits count the waiters. The rest is the sum of the times at which waits ended, less those at which they
 * began. So the waiting up to now is that sum plus the waiters times now, and a hold has caused what this has grown by
 * since its start. A holder only reads the word, and needs no clock while nobody waits. */
#ifndef QUEUE_H
#define QUEUE_H

#include "base.h"

enum { WAITER_BITS = 16 };

INLINE uint64_t waiters_in(uint64_t queue) { return queue & ((1 << WAITER_BITS) - 1); }
INLINE void join_queue(uint64_t *queue, uint64_t now) { ADD(*queue, 1 - (now << WAITER_BITS)); }
INLINE void leave_queue(uint64_t *queue, uint64_t now) { ADD(*queue, (now << WAITER_BITS) - 1); }
INLINE uint64_t queue_of(const struct hold *hold) { return LOAD(*(const uint64_t *)(uintptr_t)hold->queue); }

/* The word as it would be if all waiters left now. */
INLINE uint64_t waiting_at(uint64_t queue, uint64_t now)
{
    return queue - waiters_in(queue) + (waiters_in(queue) * now << WAITER_BITS);
}

/* Of two such words. It would be below zero if a waiter read the clock after the caller did. */
INLINE uint64_t waiting_between(uint64_t before, uint64_t after)
{
    return (int64_t)(after - before) > 0 ? (after - before) >> WAITER_BITS : 0;
}

#endif
