/* For a program with no C library: the memory routines, which make no unaligned access, and printing in hex. */
#ifndef BARE_H
#define BARE_H

#include "start.h"
#include <stddef.h>

void *memmove(void *to, const void *from, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : len - 1 - i;
        ((volatile char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t len) { return memmove(to, from, len); }

void *memset(void *to, int byte, size_t len)
{
    while (len > 0)
        ((volatile char *)to)[--len] = (char)byte;
    return to;
}

static void print_hex(const void *bytes, size_t len)
{
    for (const uint8_t *next = bytes; len > 0; len--, next++)
        print((const char[]){"0123456789abcdef"[*next / 16], "0123456789abcdef"[*next % 16], 0});
}

#endif
