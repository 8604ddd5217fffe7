#include "futex.h"
#include "sleeps.h"
#include <errno.h>

static long call_kernel(long number, const long *arguments)
{
    long result = system_call(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    return result < 0 ? (errno = (int)-result, -1) : result;
}

/* The library inside the agent uses futexes too. */
static bool is_own(const void *code)
{
    extern const char __ehdr_start[] HIDDEN, __etext[] HIDDEN;
    return (uintptr_t)code - (uintptr_t)__ehdr_start < (uintptr_t)__etext - (uintptr_t)__ehdr_start;
}

static long wait_on(long number, const long *arguments, struct call call)
{
    struct attempt attempt = {(void *)arguments[0], KIND_FUTEX, false, call};
    struct sleeping sleeping;
    uint32_t flags = (arguments[3] != 0 ? FLAG_TIMED_WAIT : 0) | (arguments[1] & FUTEX_PRIVATE_FLAG ? 0 : FLAG_MAY_END);
    if (!prepare_sleep(&sleeping, &attempt, flags))
        return call_kernel(number, arguments);
    begin_sleep(&sleeping);
    long result = call_kernel(number, arguments);
    end_sleep(&sleeping, result < 0 && errno == ETIMEDOUT);
    return result;
}

long call_futex(long number, const long *arguments, struct call call)
{
    int operation = is_own(call.caller) ? -1 : (int)arguments[1] & FUTEX_CMD_MASK;
    if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI)
        return wait_on(number, arguments, call);
    bool wakes_some = operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET || operation == FUTEX_WAKE_OP ||
                      operation == FUTEX_REQUEUE || operation == FUTEX_CMP_REQUEUE;
    struct thread *thread = (wakes_some && (int)arguments[2] != 0) || operation == FUTEX_UNLOCK_PI ? counting_thread() : NULL;
    if (thread)
        note_wake_up(thread, (const void *)arguments[0], ROLE_RELEASER, 0, call);
    return call_kernel(number, arguments);
}
