/* The BBC micro:bit: an nRF51, with a Cortex-M0. Its clock has 24 bits, and wraps about once a second. */
#include "board.h"

enum { UART = 0x40002000, CLOCK_TIMER = 0x40008000, TICK_TIMER = 0x40009000, TICK_IRQ = 9 };
enum { START = 0x000, CAPTURE = 0x040, COMPARED = 0x140, SHORTS = 0x200, INTERRUPTS = 0x304, WIDTH = 0x508,
       PRESCALER = 0x510, COMPARE = 0x540 };
enum { START_SENDING = 0x008, SENT = 0x11c, ENABLE = 0x500, DATA = 0x51c };

const uint32_t board_clock_hz = 16000000, board_clock_bits = 24;

void board_start(void)
{
    REGISTER(UART + ENABLE) = 4;
    REGISTER(UART + START_SENDING) = 1;
    REGISTER(CLOCK_TIMER + WIDTH) = 2;
    REGISTER(CLOCK_TIMER + PRESCALER) = 0;
    REGISTER(CLOCK_TIMER + START) = 1;
}

uint64_t board_clock(void *user)
{
    (void)user;
    REGISTER(CLOCK_TIMER + CAPTURE) = 1;
    return REGISTER(CLOCK_TIMER + COMPARE);
}

void board_start_timer(uint32_t per_second)
{
    REGISTER(TICK_TIMER + PRESCALER) = 4;
    REGISTER(TICK_TIMER + COMPARE) = 1000000 / per_second;
    REGISTER(TICK_TIMER + SHORTS) = 1;
    REGISTER(TICK_TIMER + INTERRUPTS) = 1 << 16;
    REGISTER(TICK_TIMER + START) = 1;
    REGISTER(0xe000e100) = 1 << TICK_IRQ;
}

void board_acknowledge_timer(void) { REGISTER(TICK_TIMER + COMPARED) = 0; }

void board_send(const void *bytes, size_t len)
{
    for (const uint8_t *next = bytes; len > 0; len--) {
        REGISTER(UART + SENT) = 0;
        REGISTER(UART + DATA) = *next++;
        while (!REGISTER(UART + SENT)) {
        }
    }
}
