// The lock file, which the agent keeps for each program that a process runs. All of it is 64-bit words in the
// machine's byte order. Generated from core/src/locks/file/layout.rs by `make header`.

#ifndef FORMAT_H
#define FORMAT_H

#include <stdatomic.h>
#include <stdint.h>

// "tkimage" and the version, which is the lowest byte.
#define LOCK_FILE_MAGIC 8388914649414198529ull

#define MAX_HOLDS 32

#define MAX_WAITERS 1024

#define MAX_FRAMES 64

// Bits of the header's `features`.
#define TRACKS_REAL_TIME 1

#define TRACKS_ORDER 2

// The first word of an aggregate's key says what the rest is. A module, stack or site is the id of another
// aggregate. This one has the lengths of a build id and a path, then the bytes of both.
#define KEY_MODULE 1

// Addresses, innermost first.
#define KEY_STACK 2

// A site: the address of a lock in a module's data.
#define KEY_VARIABLE 3

// A site: a short stack that created locks, or first used them.
#define KEY_CREATOR 4

// A site, and the whole stack of its first lock.
#define KEY_ORIGIN 5

// A site and a stack. Its times are waits.
#define KEY_WAITER 6

// A site, a stack of just the lock call, and the unlock's; or the lock call's whole stack twice.
// Its times are the waiting that was caused.
#define KEY_HOLDER 7

// A site and a stack.
#define KEY_MISUSE 8

// The `lifetime` and `is_shared` of a lock held, and of one asked for meanwhile.
#define KEY_PAIR 9

// The first case of such a pair: both as a `use`.
#define KEY_ORDER 10

// A module, and a start, end and bias that it had in memory.
#define KEY_LOADED 11

// An address in a key is one in no module, or this bit, a module, and an address as the module's file has it.
#define PLACE_IN_MODULE (1ull << 63)

#define PLACE_MODULE_SHIFT 40

// The site of all locks that came when there was no room for aggregates.
#define SITE_UNKNOWN UINT64_MAX

// Bits of an entry's marks.
#define MARK_REAL_TIME 1

#define MARK_RECURSIVE 2

#define MARK_ERROR_CHECKING 4

#define MARK_ADAPTIVE 8

#define MARK_INHERIT 16

#define MARK_PROTECT 32

#define MARK_PREFER_WRITER 64

#define MARK_PREFER_WRITER_NONRECURSIVE 128

enum timeout {
    TIMEOUT_NEVER,
    TIMEOUT_AT_DEADLINE,
    // The thread is in a condition wait, and cannot go on without its mutex once it is woken.
    TIMEOUT_IN_CONDVAR,
};

struct header {
    uint64_t magic;
    uint64_t pid;
    uint64_t features;
    // One exclusive hold in so many is timed.
    uint64_t sample;
    // On CLOCK_MONOTONIC.
    uint64_t started_ns;
    // 0 unless destructors ran.
    uint64_t exited_ns;
    // Why there is no table, as an errno.
    uint64_t failure;
    // There is none until a lock is used.
    _Atomic uint64_t has_table;
    _Atomic uint64_t waiters_used;
    _Atomic uint64_t dropped_waiters;
    _Atomic uint64_t dropped_orders;
    // A trace was asked for, and could not be started.
    uint64_t lacks_trace;
    // Forks that could make no file of their own.
    _Atomic uint64_t unseen_forks;
    uint64_t unused[11];
    char program[64];
};

// A lock, and where and how a thread took it or asked for it.
struct use {
    uint64_t lifetime;
    uint64_t site;
    uint64_t address;
    uint64_t is_shared;
    uint64_t stack;
};

// A thread that is blocked on a lock. Only such threads can be part of a deadlock.
struct waiter {
    // 0 if this slot is free.
    _Atomic uint64_t thread;
    // Odd while the rest is valid.
    _Atomic uint64_t serial;
    uint64_t since_ns;
    // An `enum timeout`.
    uint64_t timeout;
    uint64_t hold_count;
    // The thread that had the lock when this one blocked, or UINT64_MAX for readers.
    uint64_t holder;
    // The holder's bare return address. Another thread's address cannot safely be looked up, as its library
    // may be unloaded at any moment.
    uint64_t holder_address;
    char name[16];
    struct use wanted;
    struct use holds[MAX_HOLDS];
};

// The start of the file. A lock table follows it.
struct lock_file {
    struct header header;
    struct waiter waiters[MAX_WAITERS];
    uint64_t table[];
};

#endif  /* FORMAT_H */
