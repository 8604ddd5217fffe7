/* The hook on `syscall`, which is how programs reach what the C library has no function for. */
#include "futex.h"
#include "memory_locking.h"
#include "sandbox.h"
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifndef SYS_futex_time64
#define SYS_futex_time64 SYS_futex
#endif

REAL(syscall);

/* It takes its arguments in the same places as a variadic function does. */
EXPORT_AS(long, syscall, long number, long a, long b, long c, long d, long e, long f)
{
    find_reals();
    if (number == SYS_futex || number == SYS_futex_time64) {
        const long arguments[] = {a, b, c, d, e, f};
        return call_futex(number, arguments, THIS_CALL);
    }
    if (number == SYS_seccomp && (a == SECCOMP_SET_MODE_FILTER || (a == SECCOMP_SET_MODE_STRICT && b == 0)))
        before_filter(a == SECCOMP_SET_MODE_STRICT, c);
    else if (number == SYS_prctl && a == PR_SET_SECCOMP)
        before_filter(b == SECCOMP_MODE_STRICT, c);
    else if (number == SYS_mlockall)
        return lock_all_but_the_file((int)a);
    return ((long (*)(long, ...))real_syscall.function)(number, a, b, c, d, e, f);
}
