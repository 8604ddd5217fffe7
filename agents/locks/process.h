/* Starts the agent in a process, and again after each fork. */
#ifndef PROCESS_H
#define PROCESS_H

#include "base.h"

/* All zeros in the child of a fork. The kernel sees to that, since other libraries' fork handlers take locks
 * before ours runs, and some forks run none. Its pointers are into the file. */
struct since_fork {
    /* Not 0 once counting has begun. It changes when a library is unloaded, and so makes every thread look again. */
    uint32_t epoch;
    bool has_file, has_failed;
    tk_stacks *keys;
    uint64_t *key_cache;
    uint32_t *side_heads, side_count, newest_variable_side;
    struct thread *newest_thread;
    uint32_t newest_order, order_count;
};

struct process {
    struct since_fork *state;
    /* It starts anywhere, and grows with each file that this process and its ancestors make. */
    uint32_t generation;
    bool uses_spare_words;
    /* Any system call but futex may now kill it. */
    bool is_sandboxed;
    tk_unwinder *unwinder;
    char program_path[1024];
};

extern HIDDEN struct process process;

/* A signal handler may fork during a wait, which is then the parent's to count. */
static inline bool has_forked_since(uint32_t generation)
{
    return !process.state->has_file || generation != process.generation;
}

/* Makes the file unless this process has one, and then is true. It keeps errno. */
HIDDEN bool start_file(void);
/* Likewise, and prepares all that counting needs. Either way, the real functions are then known. */
HIDDEN bool start_counting(void);
/* Call it before the last two in the constructor, since libc may have no environment before then. */
HIDDEN void note_construction(void);
/* For when addresses may have changed their meaning. */
HIDDEN void advance_epoch(void);

#endif
