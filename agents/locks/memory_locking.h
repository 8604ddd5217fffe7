/* Real-time programs lock all their memory. The file is large and mostly unused, so it is left out: it would
 * count against their limit, and be made resident. */
#ifndef MEMORY_LOCKING_H
#define MEMORY_LOCKING_H

#include "base.h"

/* As mlockall. */
HIDDEN int lock_all_but_the_file(int flags);

#endif
