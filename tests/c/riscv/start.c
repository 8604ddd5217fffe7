/* Starts main on QEMU's RISC-V board `virt`, and talks to QEMU by semihosting. It is linked with ../cortex-m/link.ld. */
#include "../cortex-m/start.h"

enum { WRITE_TEXT = 0x04, EXIT_WITH_STATUS = 0x20, APPLICATION_EXIT = 0x20026 };

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);

static void semihost(uint32_t operation, const void *argument)
{
    register uint32_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;
    __asm__ volatile(".balign 16; .option push; .option norvc; slli x0, x0, 0x1f; ebreak; srai x0, x0, 7; .option pop"
                     : "+r"(a0)
                     : "r"(a1)
                     : "memory");
}

void print(const char *text) { semihost(WRITE_TEXT, text); }

_Noreturn void finish(int status)
{
    for (;;)
        semihost(EXIT_WITH_STATUS, (const int[]){APPLICATION_EXIT, status});
}

__attribute__((used)) static void start(void)
{
    for (volatile uint32_t *from = data_image, *to = data_start; to < data_end;)
        *to++ = *from++;
    for (volatile uint32_t *to = bss_start; to < bss_end;)
        *to++ = 0;
    finish(main());
}

__attribute__((naked, section(".vectors"))) void reset(void) { __asm__("la sp, stack_top; j start"); }
