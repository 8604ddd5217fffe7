/* A thread's own sums, which it adds to with no atomic instruction and no cache miss that another thread has caused. */
#ifndef SUMS_H
#define SUMS_H

#include "file.h"
#include "thread.h"

INLINE uint32_t *head_for(struct thread *thread, uint32_t hash) { return &thread->sum_heads[hash * 0x9e3779b1u / (UINT32_MAX / SUM_HEADS + 1)]; }

/* NULL unless they are the first in their chain, as they nearly always are. */
INLINE struct counters *recent_counters(struct thread *thread, uint32_t site)
{
    uint32_t first = *head_for(thread, site);
    struct counters *counters = at_offset(first);
    return first != 0 && counters->key.site == site && counters->key.record.kind == RECORD_COUNTERS ? counters : NULL;
}

/* NULL if there is no room, which is counted. */
HIDDEN struct counters *counters_of(struct thread *thread, uint32_t site);

/* NULL likewise. */
HIDDEN struct charge *charge_of(struct thread *thread, uint32_t role, struct holder who, struct holder root);
HIDDEN void charge(struct thread *thread, uint32_t role, struct holder who, struct holder root, bool counts, uint64_t time);
HIDDEN void note_duration(struct thread *thread, uint32_t site, uint32_t measure, uint64_t duration, uint64_t weight);

#define NO_ROOT ((struct holder){0, 0})

#endif
