/* What the example needs from a board, and from any Cortex-M. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>
#include <tracekit/fault.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* microbit.c or mps2.c */
extern const uint32_t board_clock_hz, board_clock_bits;
void board_start(void);
uint64_t board_clock(void *user);
void board_start_timer(uint32_t per_second);
void board_acknowledge_timer(void);
void board_send(const void *bytes, size_t len);

/* mps2.c alone */
void board_start_sampler(uint32_t per_second);
void board_acknowledge_sampler(void);

/* cortex_m.c */
uint32_t mask_interrupts(void *user);
void restore_interrupts(void *user, uint32_t state);
void debugger_print(const char *text);
void debugger_print_number(uint32_t number);
void debugger_dump_ram(const char *path);
_Noreturn void debugger_exit(int status);

/* The application's, each of which it may leave out */
void on_supervisor_call(void);
void on_pended_call(void);
void on_tick(void);
void on_timer(void);
void on_sampler(void);
void on_fault(const tk_fault *fault);

#endif
