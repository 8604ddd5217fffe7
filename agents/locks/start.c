/* What the loader and fork call. */
#include "clock.h"
#include "file.h"
#include "process.h"
#include "reals.h"
#include "settings.h"
#include "thread.h"
#include "trace.h"
#include <unistd.h>

int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void *module) __attribute__((weak));

/* glibc's stub would make that name a must, and musl lacks it. */
HIDDEN int pthread_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return __register_atfork(before, in_parent, in_child, NULL);
}

static void before_fork(void)
{
    if (process.state->has_file)
        ADD(file.header->forks, 1);
}

static void in_child(void)
{
    /* Some kernels and emulators do not wipe. An earlier handler may have started the child's own file. */
    if (process.state->has_file && (process.is_sandboxed || file.header->pid != (uint64_t)getpid()))
        *process.state = (struct since_fork){0};
}

__attribute__((constructor)) static void at_start(void)
{
    note_construction();
    if (!start_file() || !has_glibc())
        return;
    reserve_exit_key();
    pthread_atfork(before_fork, NULL, in_child);
    if (!start_trace())
        SET_BITS(file.header->notices, LACKS_TRACE);
}

/* Counting goes on, for the destructors that run later. */
__attribute__((destructor)) static void at_exit(void)
{
    if (process.state->has_file)
        file.header->exited_ns = system_ns(CLOCK_MONOTONIC);
    trace_modules();
}
