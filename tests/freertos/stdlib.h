/* The kernel wants only size_t and NULL of this. */
#include <stddef.h>
