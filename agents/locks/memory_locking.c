#include "memory_locking.h"
#include "file.h"
#include "process.h"
#include "reals.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RACE_TRIES = 100 };

/* As mlockall does, it fails for the limit, and not for pages that cannot be brought in. The kernel gives the same
 * error for a range that another thread is unmapping, so that is tried until the answer is clear. */
static int lock_range(uintptr_t start, uintptr_t end, int flags)
{
    bool is_the_kernels = sizeof start == 8 && (intptr_t)start < 0;
    if (start - (uintptr_t)file.header < file.size || is_the_kernels)
        return 0;
    for (int tries = 0; system_call(SYS_mlock2, (long)start, (long)(end - start), MLOCK_ONFAULT, 0, 0, 0) != 0; tries++) {
        if (msync((void *)start, end - start, MS_ASYNC) != 0) {
            /* What is left of it is locked in halves. */
            uintptr_t page = (uintptr_t)getpagesize(), middle = start + (end - start) / page / 2 * page;
            bool is_worth_halving = middle > start && end - start <= 4096 * page;
            return is_worth_halving && (lock_range(start, middle, flags) != 0 || lock_range(middle, end, flags) != 0) ? -1 : 0;
        }
        if (tries == RACE_TRIES)
            return mlock2((void *)start, end - start, MLOCK_ONFAULT);
    }
    if (!(flags & MCL_ONFAULT))
        system_call(SYS_mlock, (long)start, (long)(end - start), 0, 0, 0, 0);
    return 0;
}

/* Each line begins with START-END in hex. */
static int lock_each_range(int maps, int flags)
{
    uintptr_t bounds[2] = {0, 0};
    size_t column = 0;
    char chunk[512];
    for (ssize_t len; (len = read(maps, chunk, sizeof chunk)) > 0;) {
        for (const char *next = chunk; next < chunk + len; next++) {
            if (*next == '\n') {
                if (lock_range(bounds[0], bounds[1], flags) != 0)
                    return -1;
                bounds[0] = bounds[1] = column = 0;
            } else if (*next == '-' || *next == ' ') {
                column++;
            } else if (column < 2) {
                bounds[column] = bounds[column] * 16 + (uintptr_t)(*next <= '9' ? *next - '0' : *next - 'a' + 10);
            }
        }
    }
    return 0;
}

static int lock_all(int flags)
{
    long result = system_call(SYS_mlockall, flags, 0, 0, 0, 0, 0);
    return result == 0 ? 0 : (errno = (int)-result, -1);
}

int lock_all_but_the_file(int flags)
{
    int saved_errno = errno, known = MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT;
    /* Memory that is mapped later would count against the limit in full. */
    if (flags & MCL_FUTURE)
        start_counting();
    if (!(flags & MCL_CURRENT) || flags & ~known || !file.header || process.is_sandboxed)
        return lock_all(flags);
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC), result;
    if (maps < 0) {
        /* Without the list, pages are locked as they are first used. */
        errno = saved_errno;
        result = lock_all(flags | MCL_ONFAULT);
        system_call(SYS_munlock, (long)file.header, (long)file.size, 0, 0, 0, 0);
        return result;
    }
    /* Without MCL_FUTURE, the call ends an earlier one's hold on new memory. */
    result = flags & MCL_FUTURE ? lock_all(flags & ~MCL_CURRENT) : munlockall();
    if (result == 0 && (result = lock_each_range(maps, flags)) != 0) {
        saved_errno = errno;
        munlockall();
    } else if (result != 0) {
        saved_errno = errno;
    }
    close(maps);
    errno = saved_errno;
    return result;
}

EXPORT(mlockall, int flags)
{
    find_reals();
    return lock_all_but_the_file(flags);
}
