/* Futexes, as programs reach them through the C library's `syscall`. */
#ifndef FUTEX_H
#define FUTEX_H

#include "reals.h"

/* Makes the call, whose six arguments are given, and returns as `syscall` does. */
HIDDEN long call_futex(long number, const long *arguments, struct call call);

#endif
