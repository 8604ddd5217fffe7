/* Charges holds with the waiting that they cause. Most of it is charged at a hold's end. What must not wait for that is
 * charged at once, and noted in the hold as prepaid. */
#ifndef BLAME_H
#define BLAME_H

#include "identity.h"

HIDDEN void charge_holder(struct thread *thread, struct holder holder, struct holder root, bool counts, uint64_t waiting);

/* For a wait that began at `began`, and has ended without the lock. Its holders may never let go. */
HIDDEN void blame_for_timeout(struct thread *thread, const struct attempt *attempt, uint32_t site, uint64_t began, uint64_t now);
HIDDEN void blame_for_failed_try(struct thread *thread, const struct attempt *attempt, uint32_t site);

/* What those who wait for a lock now have waited between two times. It asks them and not the lock, which the program may
 * have freed without unlocking it. If it `is_prepaid` they are told, so that they do not charge it again at a timeout. */
HIDDEN uint64_t waiting_for(uint64_t address, uint64_t from, uint64_t to, bool is_prepaid);

/* For a thread that has waited long for this lock while it held others. */
HIDDEN void pass_blame_on(struct thread *thread, const void *address, uint32_t site, uint64_t began, uint64_t now);
/* Before the release of a hold that has lasted long, so that such a thread can name it. */
HIDDEN void note_long_hold(const struct thread *thread, const struct hold *hold, uint64_t duration, uint64_t now);

#endif
