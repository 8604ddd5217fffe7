/* What must be done before a program gives up its right to system calls. */
#ifndef SANDBOX_H
#define SANDBOX_H

#include "base.h"

/* Before, since another thread may be filtered too by the time that the call returns. */
HIDDEN void before_filter(bool mode_is_strict, long filter);

#endif
