// The lock file, which the agent keeps for each program that a process runs. Numbers are in the machine's
// byte order, and times are in ticks unless a name says ns.
// Generated from core/src/locks/file/layout.rs by `make header`.

#ifndef FORMAT_H
#define FORMAT_H

#include <stdint.h>

// "tkimage" and the version, which is the lowest byte.
#define LOCK_FILE_MAGIC 8388914649414198530ull

#define MAX_HOLDS 64

#define MAX_FRAMES 64

// Unless the user gives a number, a thread that takes a site's locks very often times one hold in so many.
#define BUSY_SAMPLE 64

// Bits of the header's `features`.
#define TRACKS_REAL_TIME 1

#define TRACKS_ORDER 2

// Bits of the header's `notices`. A trace was asked for, and could not be started.
#define LACKS_TRACE 1

// The program has installed a seccomp filter, so stacks have one frame from then on.
#define IS_SANDBOXED 2

// Its C library is not glibc, so nothing is counted.
#define HAS_OTHER_LIBC 4

#define DROPPED_ORDERS 8

// Records start at multiples of this. A reader passes over that many bytes where none has been written yet.
#define RECORD_ALIGN 64

// Only the agent reads it.
#define RECORD_PRIVATE 1

// A stack table of keys, from the next multiple on. A key's id is its id there plus the table's place in words.
#define RECORD_KEYS 2

#define RECORD_THREAD 3

// These three are sums, which one thread at a time adds to. Many may have one `sum_key`.
#define RECORD_COUNTERS 4

#define RECORD_CHARGE 5

#define RECORD_OCTAVE 6

// The first word of a key says what the rest is. A module, stack or site is the id of another key.
// This one has the lengths of a build id and a path, then the bytes of both.
#define KEY_MODULE 1

// Two places for each frame, innermost first: its return address, and what the call before that calls, or 0.
#define KEY_STACK 2

// A site: a TK_LOCK_ kind, and the place of a lock in a module's data.
#define KEY_VARIABLE 3

// A site: a kind, and a short stack that created locks or first used them.
#define KEY_CREATOR 4

// Each a `use`: a lock that was held, one that was asked for meanwhile, and the others that were held.
#define KEY_ORDER 5

// A site: a kind, the place of a variable or 0, and the stack of a wait. It is for things that are never created,
// so that an address does not tell one from the last.
#define KEY_WAITER 6

// The kinds of site beyond the `TK_LOCK_` ones.
#define KIND_SEMAPHORE 16

#define KIND_FUTEX 17

#define KIND_JOIN 18

#define KIND_BARRIER 19

// A place is an address in no module, or this bit, a module, and an address as the module's file has it.
#define PLACE_IN_MODULE (1ull << 63)

#define PLACE_MODULE_SHIFT 38

// The site of all locks that came when there was no room for keys.
#define SITE_UNKNOWN 1

// Bits of a hold's or a wait's `flags`.
#define FLAG_SHARED 1

// A wait has a deadline.
#define FLAG_TIMED_WAIT 2

// The thread is in a condition wait, and cannot go on without its mutex once it is woken.
#define FLAG_IN_CONDVAR 4

// A writer that waits keeps new readers out.
#define FLAG_KEEPS_READERS_OUT 8

// The wait is for something that has no owner, such as a futex.
#define FLAG_UNOWNED 16

// It is known to be for an event, and not for a lock.
#define FLAG_IDLE 32

// A deadline, a signal handler or another process may end it, though no thread of this one runs.
#define FLAG_MAY_END 64

// The bits from this one up are the agent's own.
#define FLAG_FIRST_PRIVATE 256

// Bits of the counters' `marks`.
#define MARK_REAL_TIME 1

#define MARK_RECURSIVE 2

#define MARK_ERROR_CHECKING 4

#define MARK_ADAPTIVE 8

#define MARK_INHERIT 16

#define MARK_PROTECT 32

#define MARK_PREFER_WRITER 64

#define MARK_PREFER_WRITER_NONRECURSIVE 128

// Not every hold was timed.
#define MARK_SAMPLED 256

// Another process may hold it, or some holds found no room.
#define MARK_UNSEEN_HOLDS 512

// A semaphore has been posted by a thread that had taken it.
#define MARK_USED_AS_LOCK 1024

// One hold has lasted through several turns of an event loop.
#define MARK_SPANS_EVENT_LOOP 2048

// A semaphore is known to tell of events.
#define MARK_USED_AS_SIGNAL 4096

// Its times are waits.
#define ROLE_WAITER 1

// The stack is an acquisition's, and its times are the waiting that the hold caused.
#define ROLE_HOLDER 2

// Likewise for holds that caused a millisecond or more.
#define ROLE_STALLER 3

// Likewise where only the stack of the release is known.
#define ROLE_RELEASER 4

// A hold during which tries failed. Its count is of those, and may be an estimate.
#define ROLE_REFUSER 5

#define ROLE_MISUSE 6

// Like a waiter and a releaser, for waits that are known to be idle.
#define ROLE_SLEEPER 7

#define ROLE_WAKER 8

#define MEASURE_WAIT 0

#define MEASURE_HOLD 1

// The start of the file. Records follow, up to `used`.
struct header {
    uint64_t magic;
    uint64_t pid;
    uint64_t features;
    // One hold in so many is timed; 0 for all but those of busy locks.
    uint64_t sample;
    // On CLOCK_MONOTONIC.
    uint64_t started_ns;
    // 0 unless destructors ran.
    uint64_t exited_ns;
    // Why nothing is counted, as an errno.
    uint64_t failure;
    // In bytes, with the header.
    uint64_t used;
    uint64_t size;
    // 0 until a lock is used.
    uint64_t ticks_per_second;
    uint64_t notices;
    uint64_t dropped_calls;
    uint64_t dropped_lifetimes;
    // Stacks, charges and durations.
    uint64_t dropped_details;
    uint64_t forks;
    // Those that could make no file of their own.
    uint64_t unseen_forks;
    char program[64];
    // The end of the name of the first library that was opened so that it calls the C library past the agent.
    char unseen_library[64];
};

// A lock, and where and how a thread took it or asked for it.
struct use {
    // Tells the lock from earlier ones at its address.
    uint64_t lifetime;
    uint64_t site;
    uint64_t address;
    uint64_t is_shared;
    uint64_t stack;
};

// How every record starts. Its `kind` is written last.
struct record {
    uint32_t kind;
    uint32_t bytes;
};

struct wait {
    // 0 if the thread is not blocked. It is written last.
    uint64_t address;
    uint32_t site;
    uint32_t stack;
    uint64_t began;
    uint64_t flags;
};

// A wait that the counters have, but no charge or octave yet. Finding those would lengthen the hold.
struct ended_wait {
    // 0 if there is none.
    uint32_t site;
    uint32_t stack;
    uint64_t duration;
};

struct hold {
    // 0 if this is no hold.
    uint64_t address;
    uint32_t site;
    uint32_t stack;
    // It is 0 only if no thread was waiting then.
    uint64_t began;
    uint32_t flags;
    // The agent's own, from here on.
    uint32_t inner_levels;
    uint64_t waiting_before;
    uint64_t prepaid;
    uint64_t queue;
    uint64_t caller;
};

// What a thread holds and wants. A later thread takes it over once this one has ended and holds nothing.
struct thread_state {
    struct record record;
    // 0 if it is free.
    uint32_t id;
    // No later hold is in use.
    uint32_t hold_count;
    char name[16];
    struct wait wait;
    // One moment by both clocks, from shortly before its latest wait.
    uint64_t clocked_at;
    uint64_t clocked_ns;
    struct ended_wait uncharged;
    // In a condition wait, the site of its condition variable.
    uint64_t condvar_site;
    uint64_t unused[3];
    struct hold holds[MAX_HOLDS];
};

// How every sum starts.
struct sum_key {
    struct record record;
    // The agent's own.
    uint32_t next;
    uint32_t site;
    // For a charge, a ROLE_; for an octave, a MEASURE_.
    uint32_t role;
    // For an octave, its number.
    uint32_t stack;
    // For a holder that was itself waiting: the lock at the end of that chain, and its holder's stack or 0.
    uint32_t root_site;
    uint32_t root_stack;
};

// Of one site. Pairs are of exclusive and of shared use. For a condition variable, `acquired`, `waited` and
// `longest_wait` are of all its waits, and then of those that began beside another. For a semaphore, the second of
// a pair is of idle waits. For a futex, `signals` counts the waits after which the thread woke others on that word.
struct counters {
    struct sum_key key;
    uint64_t acquired[2];
    uint64_t owner_changes;
    // The agent's own, as is `timing_budget`. A hold is timed if it draws no more than this.
    uint64_t timed_up_to;
    uint64_t contended[2];
    uint64_t waited[2];
    uint64_t longest_wait[2];
    uint64_t held[2];
    uint64_t longest_hold[2];
    uint64_t failed_tries;
    uint64_t timeouts;
    uint64_t timeout_ticks;
    uint64_t inconsistent;
    uint64_t signals;
    uint64_t broadcasts;
    uint64_t unheard_signals;
    uint64_t marks;
    uint64_t lifetimes;
    // Of the first of those lifetimes, with its whole stack. For a `KEY_WAITER`: of the first wait, with its thread.
    uint64_t address;
    uint64_t origin;
    uint64_t timing_budget;
    uint64_t destroyed;
    uint64_t idle_timeouts;
};

struct charge {
    struct sum_key key;
    uint64_t count;
    uint64_t total;
    uint64_t longest;
    uint64_t is_estimate;
};

// Counts of durations. Octave 0 has those of 0 to 7 ticks, and octave n those from 2^(n+2), in eight equal steps.
struct octave {
    struct sum_key key;
    uint64_t counts[8];
    uint64_t unused[4];
};

#endif  /* FORMAT_H */
