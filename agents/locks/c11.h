/* glibc's mtx_t and cnd_t are its pthread objects, with other names for the results. */
#ifndef C11_H
#define C11_H

#include <errno.h>
#include <threads.h>

static inline int as_c11(int result)
{
    switch (result) {
    case 0: return thrd_success;
    case EBUSY: return thrd_busy;
    case ENOMEM: return thrd_nomem;
    case ETIMEDOUT: return thrd_timedout;
    default: return thrd_error;
    }
}

#endif
