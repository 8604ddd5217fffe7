/* What the kernel wants of the C library. calls.c defines them. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t len);
void *memset(void *to, int byte, size_t len);
