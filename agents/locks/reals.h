/* How a hook is declared, and how it reaches the function that it stands in for. */
#ifndef REALS_H
#define REALS_H

#include "base.h"
#include <time.h>

struct real {
    void (*function)(void);
    const char *name, *version;
};

/* The linker gathers these, so that all can be looked up at once: later, dlsym might wait for a thread that
 * is in dlopen, and that is itself waiting for the caller. */
#define REAL_VERSION(variable, name, version) \
    static struct real variable __attribute__((section("reals"), used, aligned(sizeof(void *)))) = {NULL, name, version}
#define REAL(name) REAL_VERSION(real_##name, #name, NULL)

HIDDEN void find_reals(void);
HIDDEN bool has_glibc(void);
/* False if another library stands in for glibc's locks, and so may keep its own things in them. */
HIDDEN bool are_locks_glibcs(void);
/* Past the agent's hook. It keeps errno, and returns its negative on failure. */
HIDDEN long system_call(long number, long a, long b, long c, long d, long e, long f);

/* Calls a real function whose arguments are one pointer, or two. */
#define CALL(real, object) ((int (*)(void *))(real).function)(object)
#define CALL_WITH(real, object, argument) ((int (*)(void *, const void *))(real).function)(object, argument)

/* The C name differs from the symbol, so that libc's headers can neither redirect it nor promise that its
 * arguments are not NULL. */
#define EXPORT_AS(type, name, ...)                                                       \
    __attribute__((visibility("default"))) type hook_##name(__VA_ARGS__) __asm__(#name); \
    type hook_##name(__VA_ARGS__)
#define EXPORT(name, ...) EXPORT_AS(int, name, __VA_ARGS__)
#define HOOK(name, ...) \
    REAL(name);         \
    EXPORT(name, __VA_ARGS__)

/* Where the program called a hook: the return address, and the hook's frame. */
struct call {
    const void *caller, *frame;
};

/* Its frame pointer at that call, which tells how large a frame of variable size is. */
extern HIDDEN _Thread_local uintptr_t callers_fp;

#if UINTPTR_MAX > UINT32_MAX
#define NOTE_FP (callers_fp = *(const uintptr_t *)__builtin_frame_address(0))
#else
#define NOTE_FP ((void)0)
#endif
#define THIS_CALL (NOTE_FP, (struct call){__builtin_return_address(0), __builtin_dwarf_cfa()})

/* When a call gives up. */
struct deadline {
    enum { NEVER, ON_OWN_CLOCK, ON_GIVEN_CLOCK } form;
    clockid_t clock;
    const void *time;
    bool is_valid;
    int64_t seconds, nanoseconds;
};

#define NO_DEADLINE ((struct deadline){.form = NEVER, .is_valid = true})

#define IS_VALID_TIME(time) ((time) != NULL && (unsigned long)(time)->nanoseconds < 1000000000ul)
#define PARTS_OF(time) (time) ? (time)->seconds : 0, (time) ? (time)->nanoseconds : 0
#define BY(time) ((struct deadline){ON_OWN_CLOCK, 0, time, IS_VALID_TIME(time), PARTS_OF(time)})
#define BY_CLOCK(clock, time)                       \
    ((struct deadline){ON_GIVEN_CLOCK, clock, time, \
                       IS_VALID_TIME(time) && (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC), PARTS_OF(time)})

struct native_time {
    long seconds, nanoseconds;
};

/* A 32-bit system has each timed function twice. `hooks` gets what is before and after the name, and the type. */
#if __TIMESIZE == 32
struct wide_time {
    int64_t seconds;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    long padding;
#endif
    long nanoseconds;
};
#define FOR_EACH_TIME(hooks) hooks(, , struct native_time) hooks(__, 64, struct wide_time)
#else
#define FOR_EACH_TIME(hooks) hooks(, , struct native_time)
#endif

/* The old form of pthread_cleanup_push, whose function also runs if the thread leaves by longjmp. The usual form
 * would leave a dangling buffer after a longjmp. */
struct _pthread_cleanup_buffer;
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*cleanup)(void *), void *argument) __attribute__((weak));
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int runs) __attribute__((weak));

#endif
