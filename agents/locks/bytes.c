/* The agent's own copies, since ThreadSanitizer takes the C library's for the program's, and would see races in them. */
#include "base.h"

HIDDEN void *memmove(void *to, const void *from, size_t len)
{
    volatile char *target = to;
    const char *source = from;
    if ((uintptr_t)to - (uintptr_t)from < len) {
        while (len-- > 0)
            target[len] = source[len];
    } else {
        for (size_t i = 0; i < len; i++)
            target[i] = source[i];
    }
    return to;
}

HIDDEN void *memcpy(void *to, const void *from, size_t len)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    size_t words = len / sizeof(word), done = words * sizeof(word);
    for (size_t i = 0; i < words; i++)
        ((volatile word *)to)[i] = ((const word *)from)[i];
    for (; done < len; done++)
        ((volatile char *)to)[done] = ((const char *)from)[done];
    return to;
}

HIDDEN void *memset(void *to, int byte, size_t len)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    size_t words = len / sizeof(word), done = words * sizeof(word);
    for (size_t i = 0; i < words; i++)
        ((volatile word *)to)[i] = (uint8_t)byte * UINT64_C(0x0101010101010101);
    for (; done < len; done++)
        ((volatile char *)to)[done] = (char)byte;
    return to;
}
