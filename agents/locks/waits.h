/* Calls that make, take and destroy locks. A function that is given a `result`, which is the real one's, returns it. */
#ifndef WAITS_H
#define WAITS_H

#include "identity.h"

HIDDEN int created(int result, const struct attempt *attempt);
HIDDEN int destroy(const struct real *real, void *address, uint32_t kind);

HIDDEN int call_blocking(const struct real *block, void *address, const struct deadline *deadline);

/* A call that may block. It is contended if `try` finds the lock taken. */
HIDDEN int take(const struct real *try, const struct real *block, const struct attempt *attempt, const struct deadline *deadline);
/* The rest of such a call, after the try has come to `tried`. */
HIDDEN int finish_taking(int tried, const struct real *block, const struct attempt *attempt, const struct lock *lock,
                         uint32_t stack, const struct deadline *deadline);
HIDDEN int try_to_take(const struct real *try, const struct attempt *attempt);
/* Counts what an attempt came to. `now` is 0 if it is not known. */
HIDDEN int settled(int result, struct thread *thread, const struct attempt *attempt, const struct lock *lock, uint32_t stack, uint64_t now);

/* A `tried` for when a try would not be harmless, and the lock is not known to be taken. */
enum { NOT_TRIED = -1 };

HIDDEN void note_real_time(struct counters *counters);
/* A wait gets its charge and its octave only at the thread's next, so that they are not looked for during a hold. */
HIDDEN void charge_waiter(struct thread *thread, uint32_t site, uint32_t stack, uint64_t waited);
HIDDEN void charge_last_wait(struct thread *thread);
HIDDEN void count_wait(struct thread *thread, struct counters *counters, uint32_t stack, bool is_shared, uint64_t waited);

/* Shows the command what this thread wants, in case it never wakes. False if it shows another wait already. */
HIDDEN bool show_wait(struct thread *thread, const void *address, struct holder waiter, uint64_t flags, uint64_t now);

#endif
