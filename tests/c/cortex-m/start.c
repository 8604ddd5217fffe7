/* Starts main, and talks to QEMU by semihosting. */
#include "start.h"

enum { WRITE_TEXT = 0x04, EXIT_WITH_STATUS = 0x20, APPLICATION_EXIT = 0x20026 };

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];
int main(void);

static void semihost(uint32_t operation, const void *argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text) { semihost(WRITE_TEXT, text); }

_Noreturn void finish(int status)
{
    for (;;)
        semihost(EXIT_WITH_STATUS, (const int[]){APPLICATION_EXIT, status});
}

void reset(void)
{
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20; /* Turns the FPU on. */
    __asm__ volatile("dsb; isb");
#endif
    for (volatile uint32_t *from = data_image, *to = data_start; to < data_end;)
        *to++ = *from++;
    for (volatile uint32_t *to = bss_start; to < bss_end;)
        *to++ = 0;
    finish(main());
}

__attribute__((weak)) void on_fault(uint32_t pc, uint32_t lr)
{
    (void)pc, (void)lr;
    finish(255);
}

/* The processor has pushed r0 to r3, r12, lr and pc. */
__attribute__((naked)) static void fault(void)
{
    __asm__("ldr r0, [sp, #24]; ldr r1, [sp, #20]; bl on_fault");
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
