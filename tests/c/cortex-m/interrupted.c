/* Runs calls of several shapes until SysTick stops it, after as many cycles as its command line says. */
#include "ram_dump.h"
#include <string.h>

static char buffer[200];
static volatile uint32_t sink;
static volatile float level;

TK_FAULT_HANDLER(stop, save_ram)

OPAQUE static void d(uint32_t n)
{
    volatile char room[20];
    room[0] = (char)n;
    memcpy(buffer, buffer + 100, n & 7);
    sink += (uint32_t)room[0];
}

OPAQUE static void c(uint32_t n)
{
    if (n & 1)
        return;
    volatile char room[700];
    room[3] = (char)n;
    float before = level;
    d(n);
    level = before + room[3];
}

OPAQUE static void b(uint32_t n)
{
    volatile uint32_t room[(n & 3) + 1];
    room[0] = n;
    c(n);
    sink += room[0] / (n | 1);
}

OPAQUE static void a(uint32_t n)
{
    b(n);
    b(n + 1);
    sink++;
}

void reset(void)
{
    start();
    uint32_t cycles = 0;
    for (const char *digit = scene; *digit; digit++)
        cycles = 10 * cycles + (uint32_t)(*digit - '0');
    REGISTER(0xe000e014) = cycles;
    REGISTER(0xe000e018) = 0;
    REGISTER(0xe000e010) = 7;
    for (uint32_t n = 2;; n++)
        a(n);
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {reset, stop, stop, [14] = stop}};
