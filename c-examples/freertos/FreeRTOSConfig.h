/* tracekit needs only the last #include. */
#ifndef FREERTOS_CONFIG_H
#define FREERTOS_CONFIG_H

#include <stdint.h>

#define configCPU_CLOCK_HZ 25000000
#define configTICK_RATE_HZ 1000
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configMAX_PRIORITIES 6
#define configMINIMAL_STACK_SIZE 160
#define configTOTAL_HEAP_SIZE 7168
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configUSE_PREEMPTION 1
#define configUSE_MUTEXES 1
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configQUEUE_REGISTRY_SIZE 4
#define INCLUDE_xTaskDelayUntil 1
#define INCLUDE_xTaskGetIdleTaskHandle 1
#define configASSERT(condition) ((condition) ? (void)0 : __builtin_trap())

/* The kernel's own count of each task's CPU time, to compare the trace with. */
uint32_t time_outside_handlers(void);
#define configGENERATE_RUN_TIME_STATS 1
#define portCONFIGURE_TIMER_FOR_RUN_TIME_STATS()
#define portGET_RUN_TIME_COUNTER_VALUE() time_outside_handlers()

#define vPortSVCHandler on_supervisor_call
#define xPortPendSVHandler on_pended_call

#include <tracekit/freertos.h>

#endif
