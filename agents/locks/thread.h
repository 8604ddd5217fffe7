/* Each thread's part of the file. Only that thread writes it, except where a function says so. */
#ifndef THREAD_H
#define THREAD_H

#include "modules.h"
#include "process.h"

enum { SUM_HEADS = 2048, MEMO_SETS = 64, MEMO_WAYS = 8, MAX_OWN_FRAMES = 10 };

/* A lock, and the stack that took it. */
struct holder {
    uint32_t site, stack;
};

/* What a thread in a condition wait shows to the holders of its mutex. */
struct sleep {
    const struct side *condvar;
    uint64_t deadline;
    /* They add to this: for how long they have kept it from going on, in that round of waking. */
    uint64_t kept_out, round;
};

/* A stretch of a wait, and the stack that ended it. */
struct cause {
    uint64_t from, to;
    uint32_t stack;
};

/* Its latest wait for something that has no owner. */
struct unowned_wait {
    /* Those who wake it write these two. The causes are the longest few. */
    uint64_t charged_until;
    struct cause causes[3];
    const void *caller;
    /* These are set as it ends. */
    const void *address;
    bool has_woken;
    uint64_t ended;
    struct counters *counters;
};

/* A semaphore that it has taken, and has not posted since. */
struct permit {
    const void *semaphore;
    uint32_t stack;
};

struct thread {
    struct thread_state shown;
    struct thread *older;
    /* Its stacks are remembered with this. */
    uint32_t stamp;
    uint32_t sampler;
    /* Holds that found no room. */
    uint32_t untracked_holds;
    uint64_t untracked_since;
    /* Holders add to this: the part of its wait that they have been charged with already. */
    uint64_t wait_prepaid;
    bool has_ended;
    /* In code that uses `room`. */
    bool is_busy;
    /* It remembers stacks without their outer frames. */
    bool has_partial_stacks;
    uint64_t unwinding_budget, try_budget, timing_budget;
    struct sleep sleep;
    struct unowned_wait unowned;
    struct permit permits[8];
    uint32_t next_permit;
    bool has_made_semaphore;
    /* The first that it made, until it has taken that. */
    const void *first_semaphore;
    /* Its latest long wait with locks held, and what the longest part of that was behind. */
    struct {
        uint64_t duration, ended, longest;
        struct holder root;
    } nesting;
    uint32_t sum_heads[SUM_HEADS];
    uint32_t memos[MEMO_SETS][MEMO_WAYS];
    /* The program's stack may have little left. */
    struct {
        uint64_t frames[MAX_OWN_FRAMES + MAX_FRAMES + 2];
        const void *places[MAX_OWN_FRAMES + MAX_FRAMES + 2][2];
        uint64_t key[1 + 2 * MAX_FRAMES];
        struct module_room module;
    } room;
};

struct self {
    /* The second is set only if no option needs to see every call. */
    uint32_t epoch, quick_epoch;
    struct thread *thread;
    uint32_t generation;
};

extern HIDDEN _Thread_local struct self self;

HIDDEN struct thread *join_process(void);
/* Early, since only the first few keys can be used without allocating. */
HIDDEN void reserve_exit_key(void);

/* Every hook starts with this. NULL if the call is not to be counted. Either way, the real functions are then known. */
INLINE struct thread *counting_thread(void)
{
    return LIKELY(self.epoch == LOAD(process.state->epoch)) ? self.thread : join_process();
}

#define FOR_EACH_THREAD(each) for (struct thread *each = LOAD(process.state->newest_thread); each; each = each->older)
/* The newest first. Some are no holds. */
#define FOR_EACH_HOLD(each, owner) \
    for (struct hold *each = (owner)->shown.holds + LOAD((owner)->shown.hold_count); each-- != (owner)->shown.holds;)

/* Brings its name and its clocks up to date, if that is due. */
HIDDEN void name_thread(struct thread *thread, uint64_t now);

/* Steps of the golden ratio spread evenly, and fall in with no loop of the program's. */
INLINE uint32_t draw(struct thread *thread) { return thread->sampler += 0x9e3779b9u; }

#endif
