/* Waits for things that have no owner: futexes, semaphores, threads and barriers. Only a wake-up tells who was in the way,
 * so whoever wakes an address is charged with what its waiters have waited since the wake-up before. */
#ifndef SLEEPS_H
#define SLEEPS_H

#include "identity.h"

struct sleeping {
    struct thread *thread;
    const struct attempt *attempt;
    struct counters *counters;
    uint32_t stack, flags;
    /* It is idle if it ends with this false. NULL leaves that to the reader. */
    const bool *is_lock;
    /* It stays true if the thread is cancelled, or leaves by longjmp. */
    bool has_given_up;
    /* The rest is this module's own. */
    bool is_shown;
    uint32_t generation;
    uint64_t began;
    struct _pthread_cleanup_buffer cleanup;
};

/* Fills in the first few members, for something that is never created. False if the call is not counted. */
HIDDEN bool prepare_sleep(struct sleeping *sleeping, const struct attempt *attempt, uint32_t flags);
/* Before and after the real call. They keep errno. */
HIDDEN void begin_sleep(struct sleeping *sleeping);
HIDDEN void end_sleep(struct sleeping *sleeping, bool has_timed_out);

/* Before the real call. With no `stack`, that of the call is charged. */
HIDDEN void note_wake_up(struct thread *thread, const void *address, uint32_t role, uint32_t stack, struct call call);

#endif
