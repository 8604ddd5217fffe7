/* Faults in the way that its command line names, and saves its RAM. It stands alone, with no ring. */
#include "ram_dump.h"
#include <string.h>

static _Alignas(8) uint32_t task_stack[256];
static volatile uint32_t sink, count = 3;
static void (*volatile nowhere)(void);

static int is_in_scene(const char *word) { return strstr(scene, word) != NULL; }

TK_FAULT_HANDLER(fault_handler, save_ram)

/* As in a C library, it has no table of any kind. */
void in_assembly(void);
__asm__(".section .text.in_assembly\n .thumb_func\n .type in_assembly, %function\n in_assembly:\n"
        "push {r4, r5, lr}\n sub sp, #12\n movs r4, #0\n mov lr, r4\n udf #0\n .size in_assembly, . - in_assembly\n .text");

OPAQUE static void leaf(void) { __asm__ volatile("udf #0"); /* line: leaf */ }

static inline __attribute__((always_inline)) void choose(void)
{
    if (is_in_scene("null"))
        nowhere();
    else if (is_in_scene("assembly"))
        in_assembly();
    else
        leaf(); /* line: choose */
    sink++;
}

/* Its frame is found by r7, and leaves the stack pointer out of line with 8 bytes on some processors. */
OPAQUE static void variable(uint32_t words)
{
    volatile uint32_t room[words];
    room[0] = 1;
    uint32_t filler = is_in_scene("zeros") ? 0 : 0x41414141;
    if (is_in_scene("smash"))
        for (uint32_t at = 0; at < words + 9; at++)
            room[at] = filler;
    choose(); /* line: variable */
    sink = room[0];
}

OPAQUE static void large(void)
{
    volatile char room[600];
    room[599] = 1;
    variable(count);
    sink = (uint32_t)room[599];
}

static void on_pendsv(void)
{
    large();
    sink++;
}

/* The odd push makes the processor realign the stack. */
OPAQUE static void pend(void)
{
    volatile uint32_t odd = 1u << 28;
    REGISTER(0xe000ed04) = odd;
    __asm__ volatile("dsb; isb" ::: "memory");
    sink++;
}

OPAQUE static void work(void)
{
    volatile float gain = 1.5f;
    float held = is_in_scene("float") ? gain * gain : 0;
    if (is_in_scene("wild"))
        __asm__ volatile("mov sp, %0; udf #0" : : "r"(0xf0000000u));
    if (is_in_scene("handler"))
        pend();
    else
        large();
    gain = held;
}

OPAQUE static void task(void)
{
    work();
    sink++;
}

OPAQUE static void task_returned(void) { sink = 0; }

OPAQUE static void start_task(void)
{
    __asm__ volatile("msr psp, %0; msr control, %1; isb; mov lr, %2; bx %3"
                     :
                     : "l"(task_stack + 256), "l"(2), "l"(task_returned), "l"(task));
}

void reset(void)
{
    start();
    count = 3;
    if (is_in_scene("task"))
        start_task();
    work();
    sink++;
}

/* The linker drops this, and leaves its table at address 0, over the code that is there. */
void unused(void)
{
    __asm__ volatile("push {r4}; .rept 1000; nop; .endr; pop {r4}");
    large();
    sink++;
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {reset, fault_handler, fault_handler, [13] = on_pendsv}};
