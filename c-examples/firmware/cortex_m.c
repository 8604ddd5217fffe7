/* Start-up, critical sections, and semihosting, through which QEMU plays the debugger. */
#include "board.h"
#include <string.h>

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], ram_start[], ram_end[];
int main(void);

/* With a second core, take a hardware spin lock after this, and give it up before the next. */
uint32_t mask_interrupts(void *user)
{
    (void)user;
    uint32_t state;
    __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(state) : : "memory");
    return state;
}

void restore_interrupts(void *user, uint32_t state)
{
    (void)user;
    __asm__ volatile("msr primask, %0" : : "r"(state) : "memory");
}

enum { OPEN = 0x01, PRINT = 0x04, WRITE = 0x05, EXIT = 0x20, FOR_WRITING = 5, APPLICATION_EXIT = 0x20026 };

static uintptr_t ask_debugger(uintptr_t operation, const void *argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void debugger_print(const char *text) { ask_debugger(PRINT, text); }

void debugger_print_number(uint32_t number)
{
    char text[11], *digit = text + sizeof text;
    *--digit = 0;
    do
        *--digit = (char)('0' + number % 10);
    while (number /= 10);
    debugger_print(digit);
}

void debugger_dump_ram(const char *path)
{
    uintptr_t file = ask_debugger(OPEN, (uintptr_t[]){(uintptr_t)path, FOR_WRITING, strlen(path)});
    ask_debugger(WRITE, (uintptr_t[]){file, (uintptr_t)ram_start, (uintptr_t)ram_end - (uintptr_t)ram_start});
}

_Noreturn void debugger_exit(int status)
{
    for (;;)
        ask_debugger(EXIT, (int[]){APPLICATION_EXIT, status});
}

void reset(void)
{
#ifdef __ARM_FP
    REGISTER(0xe000ed88) |= 0xfu << 20; /* Turns the FPU on. */
    __asm__ volatile("dsb; isb");
#endif
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    board_start();
    debugger_exit(main());
}

static void unexpected(void) { debugger_exit(1); }
#define OPTIONAL __attribute__((weak, alias("unexpected")))
OPTIONAL void on_supervisor_call(void), on_pended_call(void), on_tick(void), on_timer(void), on_sampler(void);

__attribute__((weak)) void on_fault(const tk_fault *saved) { (void)saved, unexpected(); }

TK_FAULT_HANDLER(fault, on_fault)

/* Both boards have their second timer on IRQ 9, and the MPS2 has a third on 10. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*exceptions[15])(void), (*interrupts[11])(void);
} vectors = {ram_end, {reset, fault, fault, [10] = on_supervisor_call, [13] = on_pended_call, on_tick}, {[9] = on_timer, on_sampler}};
