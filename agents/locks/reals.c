#include "reals.h"
#include <dlfcn.h>
#include <errno.h>

/* Weak, so that a program with another C library can still load the agent. */
#pragma weak dlvsym
const char *gnu_get_libc_version(void) __attribute__((weak));

_Thread_local uintptr_t callers_fp;

REAL(syscall);
REAL(pthread_mutex_unlock);

bool has_glibc(void) { return dlvsym && gnu_get_libc_version; }

/* dlvsym passes over a function with no version, such as a sanitizer's, which the loader would take for any version. */
static void *find(const struct real *real)
{
    void *unversioned = dlsym(RTLD_NEXT, real->name);
    if (!real->version || !has_glibc())
        return unversioned;
    bool is_glibcs = unversioned == dlvsym(RTLD_NEXT, real->name, "GLIBC_2.2.5") ||
                     unversioned == dlvsym(RTLD_NEXT, real->name, "GLIBC_2.3.2");
    return is_glibcs ? dlvsym(RTLD_NEXT, real->name, real->version) : unversioned;
}

void find_reals(void)
{
    extern struct real __start_reals[] HIDDEN, __stop_reals[] HIDDEN;
    static bool are_known;
    if (LOAD(are_known))
        return;
    int saved_errno = errno;
    bool lacks_any = false;
    for (struct real *real = __start_reals; real < __stop_reals; real++)
        lacks_any |= !(*(void **)&real->function = find(real));
    STORE(are_known, true);
    if (lacks_any)
        dlerror();
    errno = saved_errno;
}

bool are_locks_glibcs(void)
{
    tk_module module;
    return tk_module_at((uintptr_t)real_pthread_mutex_unlock.function, &module) == TK_OK &&
           (uintptr_t)gnu_get_libc_version - module.start < module.length;
}

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    int saved_errno = errno;
    long result = ((long (*)(long, ...))real_syscall.function)(number, a, b, c, d, e, f);
    result = result == -1 ? -errno : result;
    errno = saved_errno;
    return result;
}
