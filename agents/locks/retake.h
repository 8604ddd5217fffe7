/* A thread that has been woken from a condition wait takes its mutex again inside glibc, unseen. So a long hold of such
 * a mutex looks, as it ends, for those whom it has kept from going on. A shorter one is part of their waking. */
#ifndef RETAKE_H
#define RETAKE_H

#include "identity.h"

/* Before the release. Returns their waiting. */
HIDDEN uint64_t waiting_to_retake(const struct hold *hold, uint64_t now);
/* For a thread that is back from its wait: how long it was kept out. */
HIDDEN uint64_t time_kept_out(const struct thread *thread, uint64_t now);

#endif
