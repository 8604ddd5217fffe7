/* Hooks on the calls with which a program gives up rights. A fork makes its file only when it first uses a lock, and by
 * then the system calls for that may fail or kill it. So it is made just before. */
#include "sandbox.h"
#include "file.h"
#include "process.h"
#include "reals.h"
#include "settings.h"
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/types.h>

/* libseccomp probes with a null filter. */
void before_filter(bool mode_is_strict, long filter)
{
    if (!mode_is_strict && filter == 0)
        return;
    if (start_counting())
        SET_BITS(file.header->notices, IS_SANDBOXED);
    STORE(process.is_sandboxed, true);
}

/* It takes its arguments in the same places as a variadic function does. */
HOOK(prctl, int option, long a, long b, long c, long d)
{
    find_reals();
    if (option == PR_SET_SECCOMP)
        before_filter(a == SECCOMP_MODE_STRICT, b);
    return ((int (*)(int, ...))real_prctl.function)(option, a, b, c, d);
}

#define BEFORE_LOSING_ACCESS(name, parameters, arguments)  \
    HOOK(name, UNWRAP parameters)                          \
    {                                                      \
        find_reals();                                      \
        if (settings.directory[0] != '\0')                 \
            start_file();                                  \
        return ((int(*) parameters)real_##name.function) arguments; \
    }
#define UNWRAP(...) __VA_ARGS__

BEFORE_LOSING_ACCESS(setuid, (uid_t user), (user))
BEFORE_LOSING_ACCESS(seteuid, (uid_t user), (user))
BEFORE_LOSING_ACCESS(setreuid, (uid_t real, uid_t effective), (real, effective))
BEFORE_LOSING_ACCESS(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))
BEFORE_LOSING_ACCESS(chroot, (const char *path), (path))
