/* Real-time programs lock all their memory. The table is large and mostly unused, so it is left out: it would
 * count against their limit, and be made resident. */
#include "hooks.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* As mlockall does, it fails for the limit, and not for pages that cannot be brought in. */
static int lock_range(uintptr_t start, uintptr_t end, int flags)
{
    uintptr_t image;
    size_t image_size = image_extent(&image);
    bool is_the_kernels = sizeof start == 8 && (intptr_t)start < 0;
    if (start - image < image_size || is_the_kernels)
        return 0;
    if (mlock2((void *)start, end - start, MLOCK_ONFAULT) != 0)
        return -1;
    if (!(flags & MCL_ONFAULT))
        mlock((void *)start, end - start);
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

HOOK(mlockall, int flags)
{
    find_reals();
    int (*real)(int) = (int (*)(int))real_mlockall.function;
    int saved_errno = errno, known = MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT;
    bool would_take_table = flags & MCL_CURRENT && !(flags & ~known) && image_extent(&(uintptr_t){0}) > 0;
    int maps = would_take_table ? open("/proc/self/maps", O_RDONLY | O_CLOEXEC) : -1;
    if (maps < 0)
        return errno = saved_errno, real(flags);
    /* Without MCL_FUTURE, the call ends an earlier one's hold on new memory. */
    int result = flags & MCL_FUTURE ? real(flags & ~MCL_CURRENT) : munlockall();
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
