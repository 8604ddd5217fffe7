/* The lock profiler's agent, which is preloaded into the program. Its hooks run inside allocators and before
 * constructors, so nothing that they reach may allocate, print, take a lock, or change errno.
 *
 * While a lock is held, a hook touches only that lock's own bytes and memory that no other thread writes.
 * Each module uses only those in the rows above it:
 *
 *   reals, settings, objects    the C library's functions, the environment, and the insides of glibc's locks
 *   clock, file, process        ticks, the shared file, and its start in each process
 *   keys, modules               ids for stacks, sites and modules
 *   thread, sums                what each thread holds, wants and has counted
 *   stacks, identity            the stack of a call, and the site and state of a lock
 *   trace, blame, retake        the timeline, and who is charged with waiting
 *   holds, order, waits         acquisitions and releases
 *   sleeps                      waits for things that have no owner, and their waking
 *   mutex, rwlock, condvar,     the hooks of waiting
 *   semaphore, futex, idle
 *   loader, sandbox, syscall,   the other hooks
 *   memory_locking */
#ifndef BASE_H
#define BASE_H

#include "format.h"
#include <stdbool.h>
#include <stddef.h>
#include <tracekit.h>

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define HIDDEN __attribute__((visibility("hidden")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* For words that other threads use too. */
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#define ADD(word, amount) __atomic_fetch_add(&(word), amount, __ATOMIC_ACQ_REL)
#define SET_BITS(word, bits) __atomic_fetch_or(&(word), bits, __ATOMIC_ACQ_REL)
#define REPLACE_IF(word, old, value) __sync_bool_compare_and_swap(&(word), old, value)

/* Two arguments: an array of these words, and its length. */
#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))

INLINE uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

#endif
