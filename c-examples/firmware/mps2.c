/* Arm's MPS2 with a Cortex-M4. Its clock has 32 bits, and is set to wrap half a second after the start. */
#include "board.h"

enum { UART = 0x40004000, CLOCK_TIMER = 0x40000000, TICK_TIMER = 0x40001000, TICK_IRQ = 9 };
enum { DUAL_TIMER = 0x40002000, DUAL_IRQ = 10, DUAL_LOAD = 0x0, DUAL_CONTROL = 0x8, PERIODIC_INTERRUPTS = 0xe2 };
enum { CONTROL = 0x0, VALUE = 0x4, RELOAD = 0x8, CLEAR = 0xc };
enum { DATA = 0x0, IS_FULL = 0x4, ENABLE = 0x8, DIVISOR = 0x10 };

const uint32_t board_clock_hz = 25000000, board_clock_bits = 32;

void board_start(void)
{
    REGISTER(UART + DIVISOR) = 16;
    REGISTER(UART + ENABLE) = 1;
    REGISTER(CLOCK_TIMER + RELOAD) = UINT32_MAX;
    REGISTER(CLOCK_TIMER + VALUE) = board_clock_hz / 2;
    REGISTER(CLOCK_TIMER + CONTROL) = 1;
}

/* The timer counts down. */
uint64_t board_clock(void *user)
{
    (void)user;
    return ~REGISTER(CLOCK_TIMER + VALUE);
}

void board_start_timer(uint32_t per_second)
{
    REGISTER(TICK_TIMER + RELOAD) = board_clock_hz / per_second - 1;
    REGISTER(TICK_TIMER + CONTROL) = 1 | 8;
    REGISTER(0xe000e100) = 1 << TICK_IRQ;
}

void board_acknowledge_timer(void) { REGISTER(TICK_TIMER + CLEAR) = 1; }

void board_start_sampler(uint32_t per_second)
{
    REGISTER(DUAL_TIMER + DUAL_LOAD) = board_clock_hz / per_second - 1;
    REGISTER(DUAL_TIMER + DUAL_CONTROL) = PERIODIC_INTERRUPTS;
    REGISTER(0xe000e100) = 1 << DUAL_IRQ;
}

void board_acknowledge_sampler(void) { REGISTER(DUAL_TIMER + CLEAR) = 1; }

void board_send(const void *bytes, size_t len)
{
    for (const uint8_t *next = bytes; len > 0; len--) {
        while (REGISTER(UART + IS_FULL) & 1) {
        }
        REGISTER(UART + DATA) = *next++;
    }
}
