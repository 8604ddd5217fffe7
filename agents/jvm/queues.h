/* How busy each lock is. That only decides which waits and releases get a stack, so two locks may share an entry. */
#ifndef TRACEKIT_JVM_QUEUES_H
#define TRACEKIT_JVM_QUEUES_H

#include <stdbool.h>
#include <stdint.h>

/* For a new recording. */
void clear_queues(void);
/* False once the lock's waiters have had their share of stacks for now. */
bool can_afford_stack(uint32_t lock, uint64_t time_ns);
/* When a waiter last got a monitor. */
void note_hand_over(uint32_t lock, uint64_t time_ns);
uint64_t last_hand_over_ns(uint32_t lock);

/* The rest is for java.util.concurrent. */
void join_queue(uint32_t lock, uint64_t time_ns);
void leave_queue(uint32_t lock);
/* A quick test, for which the lock need not be known. */
bool may_any_release_be_due(void);
bool has_queue(uint32_t lock);
/* Whether the lock has had waiters for long enough, both at all and since the last release that was noted. */
bool is_release_due(uint32_t lock);
void note_release(uint32_t lock);

#endif
