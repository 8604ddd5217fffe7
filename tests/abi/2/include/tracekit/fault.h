/* A fault handler for Cortex-M that leaves in RAM what `tracekit backtrace` needs. It uses no library and no recorder.
 * MIT OR Apache-2.0.
 *
 *     static void on_fault(const tk_fault *fault) { ...stop, or save the RAM and reset... }
 *     TK_FAULT_HANDLER(HardFault_Handler, on_fault)
 */
#ifndef TRACEKIT_FAULT_H
#define TRACEKIT_FAULT_H

#include <stdint.h>

/* The processor's state as the handler began. The other registers are on the stack that `exc_return` names. */
typedef struct tk_fault {
    uint32_t exc_return, msp, psp;
    uint32_t r4_to_r11[8];
    /* The registers of these names, or 0 on a processor that lacks them. */
    uint32_t cfsr, hfsr, mmfar, bfar;
    /* 3 for a HardFault. */
    uint32_t exception;
    /* The address of tk_fault_saved, which tells builds apart, and that of this struct, which places the dump. */
    uint32_t saver_address, own_address;
    /* Written last. */
    uint32_t magic[2];
} tk_fault;

/* Where the processor was stopped. This reads the stack, so it faults again if the stack pointer is wild. */
static inline uint32_t tk_fault_pc(const tk_fault *fault)
{
    uintptr_t frame = fault->exc_return & 4 ? fault->psp : fault->msp;
    return ((const uint32_t *)frame)[fault->exc_return & 0x20 ? 6 : 16];
}

#if defined __ARM_ARCH_ISA_THUMB && __ARM_ARCH_ISA_THUMB >= 2
#define TK_FAULT_STATUS_ \
    "ldr r4, =0xe000ed28\n ldr r1, [r4]\n ldr r2, [r4, #4]\n ldr r3, [r4, #12]\n ldr r4, [r4, #16]\n"
#else
#define TK_FAULT_STATUS_ "movs r1, #0\n movs r2, #0\n movs r3, #0\n movs r4, #0\n"
#endif

#ifdef __cplusplus
#define TK_FAULT_EXTERN_ extern "C"
#else
#define TK_FAULT_EXTERN_ extern
#endif

/* Defines the function `handler`, for the vector table. Use it once, at file scope, with GCC or Clang; the vectors of
 * all faults may point to the one handler. It saves the state with no use of the stack, and then calls
 * `then(const tk_fault *)`. If that returns, it waits for a debugger.
 *
 * The code holds the magic numbers inverted, so that only the struct is found by them. */
#define TK_FAULT_HANDLER(handler, then) \
    TK_FAULT_EXTERN_ tk_fault tk_fault_record; \
    TK_FAULT_EXTERN_ void tk_fault_saved(void); \
    TK_FAULT_EXTERN_ void handler(void); \
    __attribute__((used)) tk_fault tk_fault_record; \
    __attribute__((used)) void tk_fault_saved(void) \
    { \
        then(&tk_fault_record); \
        for (;;) \
            __asm__ volatile(""); \
    } \
    __attribute__((naked)) void handler(void) \
    { \
        __asm__ volatile(".syntax unified\n ldr r0, =tk_fault_record\n" \
                         "mov r1, lr\n mrs r2, msp\n mrs r3, psp\n stmia r0!, {r1-r7}\n" \
                         "mov r1, r8\n mov r2, r9\n mov r3, r10\n mov r4, r11\n stmia r0!, {r1-r4}\n" \
                         TK_FAULT_STATUS_ "stmia r0!, {r1-r4}\n" \
                         "mrs r1, ipsr\n ldr r2, =tk_fault_saved\n ldr r3, =tk_fault_record\n" \
                         "ldr r4, =0x9e99948b\n mvns r4, r4\n ldr r5, =0xfe8b938a\n mvns r5, r5\n" \
                         "stmia r0!, {r1-r5}\n movs r4, #0\n movs r5, #0\n bx r2\n .ltorg\n"); \
    }

#endif
