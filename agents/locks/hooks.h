/* How a hook is declared, and how it reaches the function that it stands in for. */
#ifndef HOOKS_H
#define HOOKS_H

#include "agent.h"

struct real {
    void (*function)(void);
    const char *name, *version;
};

/* The linker gathers these, so that all can be looked up at once: later, dlsym might wait for a thread that
 * is in dlopen, and that is itself waiting for the caller. */
#define REAL_VERSION(variable, name, version) \
    static struct real variable __attribute__((section("reals"), used, aligned(sizeof(void *)))) = {NULL, name, version}
#define REAL(name) REAL_VERSION(real_##name, #name, NULL)

/* Calls a real function whose arguments are one pointer, or two. */
#define CALL(real, object) ((int (*)(void *))(real).function)(object)
#define CALL_WITH(real, object, argument) ((int (*)(void *, const void *))(real).function)(object, argument)

/* The C name differs from the symbol, so that libc's headers can neither redirect it nor promise that its
 * arguments are not NULL. */
#define EXPORT(name, ...)                                                               \
    __attribute__((visibility("default"))) int hook_##name(__VA_ARGS__) __asm__(#name); \
    int hook_##name(__VA_ARGS__)
#define HOOK(name, ...) \
    REAL(name);         \
    EXPORT(name, __VA_ARGS__)

#define CALLER __builtin_return_address(0)

/* When a call gives up. */
struct deadline {
    enum { NEVER, ON_OWN_CLOCK, ON_GIVEN_CLOCK } form;
    clockid_t clock;
    const void *time;
    bool is_valid;
};

#define NO_DEADLINE ((struct deadline){.form = NEVER, .is_valid = true})

#define IS_VALID_TIME(time) ((time) != NULL && (unsigned long)(time)->nanoseconds < 1000000000ul)
#define BY(time) ((struct deadline){ON_OWN_CLOCK, 0, time, IS_VALID_TIME(time)})
#define BY_CLOCK(clock, time)                       \
    ((struct deadline){ON_GIVEN_CLOCK, clock, time, \
                       IS_VALID_TIME(time) && (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC)})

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

#endif
