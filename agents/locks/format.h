/* What the agent leaves for the command: one file for each program that a process runs.
 * cli/src/commands/locks/image.rs reads it. All of it is 64-bit words in the machine's byte order. */
#ifndef FORMAT_H
#define FORMAT_H

#include <stdatomic.h>
#include <stdint.h>

/* "tkimage" and the version. */
#define IMAGE_MAGIC UINT64_C(0x746b696d61676501)

enum { MAX_HOLDS = 32, MAX_WAITERS = 1024, MAX_FRAMES = 64 };

enum feature { TRACKS_REAL_TIME = 1, TRACKS_ORDER = 2 };

struct header {
    uint64_t magic, pid, features, sample;
    uint64_t started_ns, exited_ns; /* CLOCK_MONOTONIC; the second only if destructors ran */
    uint64_t failure;               /* why there is no table, as an errno */
    _Atomic uint64_t has_table;     /* there is none until a lock is used */
    _Atomic uint64_t waiters_used, dropped_waiters, dropped_orders;
    uint64_t lacks_trace; /* one was asked for, and could not be started */
    _Atomic uint64_t unseen_forks; /* that could make no file of their own */
    uint64_t unused[11];
    char program[64];
};

/* A lock, and where and how a thread took it or asked for it. */
struct use {
    uint64_t lifetime, site, address, is_shared, stack;
};

/* The last is a thread in a condition wait, which cannot go on without its mutex. */
enum patience { FOR_EVER, UNTIL_DEADLINE, ONCE_WOKEN };

/* A thread that is blocked on a lock. Only such threads can be part of a deadlock. */
struct waiter {
    _Atomic uint64_t thread; /* 0 if this place is free */
    _Atomic uint64_t serial; /* odd while the rest is valid */
    uint64_t since_ns, patience, hold_count;
    /* When it blocked: a thread, or UINT64_MAX for readers, and a bare return address. Another thread's
     * address cannot safely be looked up, as its library may be unloaded at any moment. */
    uint64_t holder, holder_address;
    char name[16];
    struct use wanted, holds[MAX_HOLDS];
};

struct image {
    struct header header;
    struct waiter waiters[MAX_WAITERS];
    uint64_t table[]; /* a tk_locks */
};

/* The first word of a tally's key, and the words that follow. A module, stack or site is a tally's id. */
enum key {
    KEY_MODULE = 1, /* the lengths of the build id and the path, then the bytes of both */
    KEY_STACK,      /* places, innermost first */
    KEY_VARIABLE,   /* a site: the place of a lock in a module's data */
    KEY_CREATOR,    /* a site: a short stack that created locks, or first used them */
    KEY_ORIGIN,     /* a site, and the whole stack of its first lock */
    KEY_WAITER,     /* a site and a stack; times are waits */
    KEY_HOLDER,     /* a site, a stack of just the lock call, and the unlock's, or the lock call's whole stack
                       twice; times are waiting caused */
    KEY_MISUSE,     /* a site and a stack */
    KEY_PAIR,       /* the lifetime and is_shared of a lock held, and of one asked for meanwhile */
    KEY_ORDER,      /* the first such case: both as a struct use */
    KEY_LOADED,     /* a module, and a start, end and bias that it had in memory */
};

/* A place is an address in no module, or this bit, a module, and an address as the module's file has it. */
#define PLACE_IN_MODULE (UINT64_C(1) << 63)
enum { PLACE_MODULE_SHIFT = 40 };

/* The site of all locks that came when the details were full. */
#define SITE_UNKNOWN UINT64_MAX

enum mark {
    MARK_REAL_TIME = 1,
    MARK_RECURSIVE = 2,
    MARK_ERROR_CHECKING = 4,
    MARK_ADAPTIVE = 8,
    MARK_INHERIT = 16,
    MARK_PROTECT = 32,
    MARK_PREFER_WRITER = 64,
    MARK_PREFER_WRITER_NONRECURSIVE = 128,
};

#endif
