/* What a program on QEMU's Cortex-M boards has in place of a C library. */
#ifndef START_H
#define START_H

#include <stdint.h>

void print(const char *text);
_Noreturn void finish(int status);

/* A program may define this; by default a fault finishes with 255. */
void on_fault(uint32_t pc, uint32_t lr);

#endif
