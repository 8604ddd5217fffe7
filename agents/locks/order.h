/* The order in which locks are asked for, with the other locks that were held and so may keep two paths apart. */
#ifndef ORDER_H
#define ORDER_H

#include "identity.h"

HIDDEN void note_order(struct thread *thread, const struct attempt *attempt, struct holder asker);

#endif
