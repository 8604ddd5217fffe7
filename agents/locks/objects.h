/* What glibc keeps in its locks. Static initialisers compile these layouts into programs, so they cannot change. */
#ifndef OBJECTS_H
#define OBJECTS_H

#include "base.h"
#include <linux/futex.h>
#include <pthread.h>

/* The bits of a mutex's kind. */
enum { MUTEX_TYPE = 3, MUTEX_ROBUST = 16, MUTEX_INHERIT = 32, MUTEX_PROTECT = 64, MUTEX_SHARED = 128 };

#define FIELD(type, object, name) __atomic_load_n(&((const type *)(object))->__data.name, __ATOMIC_RELAXED)

INLINE int mutex_bits(const void *mutex) { return FIELD(pthread_mutex_t, mutex, __kind); }
INLINE bool is_recursive(const void *mutex) { return (mutex_bits(mutex) & MUTEX_TYPE) == PTHREAD_MUTEX_RECURSIVE; }

/* Reading a lock and then taking it would otherwise fetch its cache line twice. Do all else before this: the longer a
 * thread has the line without the lock, the more often it meets another. */
INLINE void prepare_to_write(const void *lock)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)lock));
#else
    __builtin_prefetch(lock, 1);
#endif
}

/* For its holder to ask. */
INLINE bool has_condition_waiters(const void *mutex) { return FIELD(pthread_mutex_t, mutex, __nusers) > 1; }
INLINE bool may_have_sleepers(const void *mutex) { return FIELD(pthread_mutex_t, mutex, __lock) != 1; }

INLINE uint32_t owner_of(const void *mutex)
{
    bool is_in_lock_word = mutex_bits(mutex) & (MUTEX_ROBUST | MUTEX_INHERIT);
    return (uint32_t)(is_in_lock_word ? FIELD(pthread_mutex_t, mutex, __lock) : FIELD(pthread_mutex_t, mutex, __owner)) & FUTEX_TID_MASK;
}

/* Whether glibc will refuse to unlock this mutex for that thread. A destroyed mutex has all the bits, and is refused. */
INLINE bool is_anothers(const void *mutex, uint32_t thread)
{
    int bits = mutex_bits(mutex), type = bits & MUTEX_TYPE;
    bool is_checked = bits & (MUTEX_ROBUST | MUTEX_INHERIT) || type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
    return is_checked && owner_of(mutex) != thread;
}

INLINE bool is_free(const void *lock, uint32_t kind)
{
    enum { WRITE_LOCKED = 2, READER_SHIFT = 3 };
    if (kind == TK_LOCK_MUTEX)
        return FIELD(pthread_mutex_t, lock, __lock) == 0;
    if (kind == TK_LOCK_RWLOCK) {
        unsigned state = FIELD(pthread_rwlock_t, lock, __readers);
        return !(state & WRITE_LOCKED) && state >> READER_SHIFT == 0;
    }
#if defined(__x86_64__) || defined(__i386__)
    return *(const volatile int *)lock > 0;
#else
    return *(const volatile int *)lock == 0;
#endif
}

/* A spinlock does not say. */
INLINE bool is_process_shared(const void *lock, uint32_t kind)
{
    /* glibc marks every robust mutex so. */
    if (kind == TK_LOCK_MUTEX)
        return mutex_bits(lock) & (MUTEX_SHARED | MUTEX_ROBUST);
    return kind == TK_LOCK_RWLOCK && FIELD(pthread_rwlock_t, lock, __shared) != 0;
}

INLINE clockid_t clock_of(const void *condvar)
{
    return FIELD(pthread_cond_t, condvar, __wrefs) & 2 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

INLINE uint64_t marks_of(const void *lock, uint32_t kind)
{
    static const uint64_t of_type[] = {0, MARK_RECURSIVE, MARK_ERROR_CHECKING, MARK_ADAPTIVE};
    static const uint64_t of_preference[] = {0, MARK_PREFER_WRITER, MARK_PREFER_WRITER_NONRECURSIVE, 0};
    uint64_t marks = is_process_shared(lock, kind) ? MARK_UNSEEN_HOLDS : 0;
    if (kind == TK_LOCK_RWLOCK)
        return marks | of_preference[FIELD(pthread_rwlock_t, lock, __flags) % COUNT_OF(of_preference)];
    int bits = kind == TK_LOCK_MUTEX ? mutex_bits(lock) : 0;
    return marks | of_type[bits & MUTEX_TYPE] | (bits & MUTEX_INHERIT ? MARK_INHERIT : 0) | (bits & MUTEX_PROTECT ? MARK_PROTECT : 0);
}

/* The words that glibc zeroes and never reads: a mutex's links in the list of robust ones, and an rwlock's padding. */
#if defined(__x86_64__) && defined(__LP64__) || defined(__aarch64__)
#define HAS_SPARE_WORDS true
_Static_assert(offsetof(pthread_mutex_t, __data.__list) == 24 && offsetof(pthread_rwlock_t, __data.__pad3) == 16 &&
               offsetof(pthread_rwlock_t, __data.__pad2) == 40, "glibc's layout");
#else
#define HAS_SPARE_WORDS false
#endif
enum { MUTEX_TAG_WORD = 3, MUTEX_QUEUE_WORD = 4, RWLOCK_TAG_WORD = 2, RWLOCK_READERS_WORD = 4, RWLOCK_QUEUE_WORD = 5 };

#endif
