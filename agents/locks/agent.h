/* The lock profiler's agent, which is preloaded into the program. Its hooks run inside allocators and before
 * constructors, so nothing that they reach may allocate, print, take a lock, or change errno. */
#ifndef AGENT_H
#define AGENT_H

#include "format.h"
#include <stddef.h>
#include <time.h>
#include <tracekit.h>

#pragma GCC visibility push(hidden)

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* settings.c */

struct settings {
    uint64_t capacity, sample, features;
    size_t frames;
    bool traps;
    char folder[1024], trace[1024], command[128];
};

extern struct settings settings;

/* False if nothing says where the table is to go. */
bool read_settings(void);

/* clock.c */

extern bool has_counter;

uint64_t monotonic_ns(void);

INLINE uint64_t ticks(void)
{
#if defined(__x86_64__)
    if (LIKELY(has_counter))
        return __builtin_ia32_rdtsc();
#endif
    return monotonic_ns();
}

/* Chooses the clock on the first call. */
uint64_t ticks_per_second(void);

/* image.c */

/* Makes this process's file, with no table yet, and hands it over. NULL on failure. */
struct lock_file *publish_image(void);
/* Makes the table in the file last published. NULL on failure, which the file then tells of. */
tk_locks *start_table(void);
/* The file's place in memory; 0 bytes if there is none. */
size_t image_extent(uintptr_t *start);

/* process.c */

struct hold {
    void *address;
    tk_lock_row *row; /* NULL if the acquisition was not counted in this table */
    const void *caller;
    bool is_timed, is_shared, is_drawn;
    uint32_t stack; /* of the call that took it, or 0 if only `caller` is known */
};

enum { RECENT_ROWS = 16 };

struct thread {
    /* The second is set only if no option needs to see every call. */
    uint32_t epoch, quick_epoch;
    uint32_t id, sampler;
    size_t hold_count;
    struct recent_row {
        const void *address;
        tk_lock_row *row;
    } recent_rows[RECENT_ROWS];
    struct hold holds[MAX_HOLDS]; /* oldest first */
    /* A lock with which this thread has made others wait, and how many more acquisitions get a whole stack. */
    const void *suspect;
    uint64_t suspect_turns;
    uint32_t asking_stack; /* for the hold that is about to begin */
    uint64_t named_ns;
    char name[16];
    uint32_t waiter_place;
    bool is_busy; /* in code of the agent's that must not be entered again */
};

struct process {
    /* Points to a word that a fork wipes, so that a child never counts in its parent's table. */
    const _Atomic uint32_t *epoch;
    tk_locks *locks;
    uint32_t last_timed; /* a hold is timed if the thread's sampler is at most this */
    bool is_forked;
    struct lock_file *image;
};

extern struct process process;
extern _Thread_local struct thread self;

void find_reals(void);
bool join_process(void);

/* Every hook starts with this. Whatever the answer, the real functions are then known. */
INLINE bool is_counting(void)
{
    return LIKELY(self.epoch == atomic_load_explicit(process.epoch, memory_order_relaxed)) || join_process();
}

/* The key's id, or 0 if there is no room. `is_first` may be NULL. */
uint64_t tally(const uint64_t *key, size_t key_len, uint64_t time, bool *is_first);
/* Two arguments: an array of these words, and its length. */
#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))

/* modules.c */

/* The last module that an address was found in. Start it as zeros. */
struct module {
    uintptr_t start, end, bias;
    uint64_t id;
};

void find_program(void);
uint64_t place_of(uintptr_t address, struct module *recent);

/* stacks.c */

/* The stack from `caller`, a hook's return address, outwards; 0 if there is no room. With a depth of 1 it
 * may be any return address. */
uint64_t stack_from(const void *caller, size_t depth);
/* The site for a lock that `caller` has created, or is the first to use. */
uint64_t site_of(const void *address, const void *caller);
/* For when addresses or ids may have changed their meaning. */
void forget_stacks(void);

/* trace.c. Without a trace these do nothing. */

enum span { LOCK_WAIT, CONDITION_WAIT, HOLD };

/* Not for hooks of locks, since these two allocate. */
bool start_trace(void); /* false if it failed */
void trace_modules(void);
void begin_span(enum span span, const void *address, const void *caller);
void end_span(enum span span, const void *address);
void trace_hold(struct hold *hold);
/* For the hold that was at this position, and made others wait for so many ticks. */
void trace_release(const struct hold *hold, size_t position, uint64_t waiting);

#pragma GCC visibility pop

#endif
