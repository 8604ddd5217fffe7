/* The timeline: waits and holds as spans, and each hand-off as an arrow from the unlock to the waiter.
 * Without a trace, these do nothing. */
#ifndef TRACE_H
#define TRACE_H

#include "thread.h"

enum span { LOCK_WAIT, CONDITION_WAIT, HOLD };

/* In a hold's flags: its span has begun. */
enum { FLAG_DRAWN = FLAG_FIRST_PRIVATE };

/* Not for hooks of locks, since these two allocate. The first is false if it failed. */
HIDDEN bool start_trace(void);
HIDDEN void trace_modules(void);

HIDDEN void begin_span(enum span span, uint64_t address, uint64_t caller);
HIDDEN void end_span(enum span span, uint64_t address);
HIDDEN void trace_hold(struct hold *hold);
/* For a hold of the calling thread's that has made others wait for so many ticks. */
HIDDEN void trace_release(struct thread *thread, const struct hold *hold, uint64_t waiting);

#endif
