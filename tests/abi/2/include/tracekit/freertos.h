// The port for FreeRTOS on one Cortex-M or RISC-V core, with GCC or Clang. MIT OR Apache-2.0.
//
// Include it at the end of FreeRTOSConfig.h, and start it before creating any task or queue:
//
//     static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(8192, 1024)];
//     tk_ring_options options = {.size = sizeof options, .buffer_bytes = 8192, .flags = TK_RING_OVERWRITE,
//                                .clock = read_cycles, .clock_bits = 32, .ticks_per_second = configCPU_CLOCK_HZ};
//     tk_freertos_start(memory, sizeof memory, &options);
//
// Begin each of your handlers with traceISR_ENTER(), and end it with portYIELD_FROM_ISR() or traceISR_EXIT().
// Define TK_FREERTOS_NO_TICK to leave out the tick's handler, whose time then counts as the tasks'.
// With TK_NO_TRACE defined it records nothing and needs no library.

#if !defined(TRACEKIT_FREERTOS_H) && !defined(__ASSEMBLER__)
#define TRACEKIT_FREERTOS_H

#include "trace.h"

#ifdef TK_NO_TRACE
#define tk_freertos_start(memory, size, options) ((void)(memory), (void)(size), (void)(options), (tk_status)TK_OK)
#define tk_freertos_start_constant(ring, options) ((void)(ring), (void)(options), (tk_status)TK_OK)
#define tk_freertos_recorder() ((tk_recorder *)0)
#define tk_freertos_name_interrupt(number, name) ((void)(number), (void)(name))
#define tk_freertos_name(queue, name) ((void)(queue), (void)(name))
#define tk_freertos_name_event_group(group, name) ((void)(group), (void)(name))
#define tk_freertos_name_stream_buffer(buffer, name) ((void)(buffer), (void)(name))
#else

#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES > 1
#error "tracekit/freertos.h is for one core"
#endif

// The kernel then has a number for each task and object, and tells which task is idle.
#undef configUSE_TRACE_FACILITY
#define configUSE_TRACE_FACILITY 1
#undef INCLUDE_xTaskGetIdleTaskHandle
#define INCLUDE_xTaskGetIdleTaskHandle 1

// The ring, for tk_recorder_drain and your own events. It is NULL until tk_freertos_start.
#define tk_freertos_recorder() (tk_freertos_.recorder)

// Names a queue, a mutex or a semaphore, as vQueueAddToRegistry does; or another object.
#define tk_freertos_name(queue, name) tk_freertos_name_(uxQueueGetQueueNumber(queue), name)
#define tk_freertos_name_event_group(group, name) tk_freertos_name_(uxEventGroupGetNumber(group), name)
#define tk_freertos_name_stream_buffer(buffer, name) tk_freertos_name_(uxStreamBufferGetStreamBufferNumber(buffer), name)

// Names an interrupt by its IRQ number on Cortex-M, or by its cause on RISC-V.
#define tk_freertos_name_interrupt(number, name) \
    ((void)tk_recorder_name(tk_freertos_.recorder, TK_ROW_INTERRUPT, (uint32_t)((number) + TK_FREERTOS_FIRST_IRQ_), name))

#ifdef __cplusplus
extern "C" {
#endif

struct tk_freertos_state_ {
    tk_recorder *recorder;
    uint32_t running, objects;
    // A bit for each handler that has begun with traceISR_ENTER.
    volatile uint32_t entered[16];
};
// Weak, so that every file may define it.
__attribute__((weak)) struct tk_freertos_state_ tk_freertos_;

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define TK_FREERTOS_FIRST_IRQ_ 16
#define TK_FREERTOS_TICK_ 15u
#define TK_FREERTOS_MASK_ "mrs %0, primask; cpsid i"
#define TK_FREERTOS_RESTORE_ "msr primask, %0"
#define TK_FREERTOS_CAUSE_ "mrs %0, ipsr"
#elif defined(__riscv)
#define TK_FREERTOS_FIRST_IRQ_ 0
#define TK_FREERTOS_TICK_ 7u
#define TK_FREERTOS_MASK_ "csrrci %0, mstatus, 8; andi %0, %0, 8"
#define TK_FREERTOS_RESTORE_ "csrs mstatus, %0"
#define TK_FREERTOS_CAUSE_ "csrr %0, mcause"
#else
#error "tracekit/freertos.h is for Cortex-M and RISC-V"
#endif

static inline uint32_t tk_freertos_mask_(void *user)
{
    uint32_t state;
    (void)user;
    __asm__ volatile(TK_FREERTOS_MASK_ : "=r"(state) : : "memory");
    return state;
}

static inline void tk_freertos_restore_(void *user, uint32_t state)
{
    (void)user;
    __asm__ volatile(TK_FREERTOS_RESTORE_ : : "r"(state) : "memory");
}

static inline tk_ring_options tk_freertos_with_hooks_(const tk_ring_options *options)
{
    tk_ring_options own = *options;
    if (!own.enter && !own.leave)
        own.enter = tk_freertos_mask_, own.leave = tk_freertos_restore_;
    return own;
}

static inline tk_status tk_freertos_started_(tk_status status)
{
    if (status == TK_OK)
        (void)tk_recorder_name(tk_freertos_.recorder, TK_ROW_INTERRUPT, TK_FREERTOS_TICK_, "tick");
    return status;
}

// Like tk_recorder_init_ring. Unless the options have hooks, each event masks all interrupts.
static inline tk_status tk_freertos_start(void *memory, size_t size, const tk_ring_options *options)
{
    tk_ring_options own;
    if (!options)
        return TK_BAD_ARGUMENT;
    own = tk_freertos_with_hooks_(options);
    return tk_freertos_started_(tk_recorder_init_ring(memory, size, &own, &tk_freertos_.recorder));
}

#ifndef TK_HOSTED
// Likewise for a ring of tracekit/constant.h. Give it room for the names of tasks and objects.
static inline tk_status tk_freertos_start_constant(const tk_constant_ring *ring, const tk_ring_options *options)
{
    tk_ring_options own;
    if (!options)
        return TK_BAD_ARGUMENT;
    own = tk_freertos_with_hooks_(options);
    return tk_freertos_started_(tk_recorder_init_constant(ring, &own, &tk_freertos_.recorder));
}
#endif

// The rest serves the kernel's trace macros, which see its private structs.

static inline void tk_freertos_name_(uint32_t object, const char *name)
{
    (void)tk_recorder_name(tk_freertos_.recorder, TK_NAME_OBJECT, object, name);
}

static inline uint32_t tk_freertos_new_object_(void)
{
    uint32_t state = tk_freertos_mask_(0), object = ++tk_freertos_.objects;
    tk_freertos_restore_(0, state);
    return object;
}

// portYIELD_FROM_ISR ends a handler whether or not its start was recorded. A handler that interrupts this has
// restored its own bit by the time it returns.
static inline void tk_freertos_handler_(uint32_t begins)
{
    uint32_t number;
    __asm__ volatile(TK_FREERTOS_CAUSE_ : "=r"(number));
    number &= 511u;
#ifdef TK_FREERTOS_NO_TICK
    if (number == TK_FREERTOS_TICK_)
        return;
#endif
    if ((tk_freertos_.entered[number / 32u] >> number % 32u & 1u) == begins)
        return;
    tk_freertos_.entered[number / 32u] ^= (uint32_t)1 << number % 32u;
    (void)(begins ? tk_record_interrupt(tk_freertos_.recorder, number) : tk_record_return(tk_freertos_.recorder));
}

#ifdef __cplusplus
}
#endif

#define traceISR_ENTER() tk_freertos_handler_(1u)
#define traceISR_EXIT() tk_freertos_handler_(0u)
#define traceISR_EXIT_TO_SCHEDULER() tk_freertos_handler_(0u)
// The kernel's own timer handler for RISC-V calls none of those. Tasks catch up on ticks in a critical section.
#if defined(__riscv) && defined(configMTIME_BASE_ADDRESS) && configMTIME_BASE_ADDRESS != 0
#define traceENTER_xTaskIncrementTick() (xCriticalNesting == 0 ? traceISR_ENTER() : (void)0)
#define traceRETURN_xTaskIncrementTick(switches) (xCriticalNesting == 0 ? traceISR_EXIT() : (void)0)
#endif
// So that no wrap of the clock goes unseen, even where the tick records nothing.
#define traceTASK_INCREMENT_TICK(count) ((void)tk_recorder_tick(tk_freertos_.recorder))

// A task's id is the kernel's serial number, so it is never that of a deleted one.
#define TK_TASK_(change, task, value) \
    ((void)tk_record_task(tk_freertos_.recorder, (uint32_t)(task)->uxTCBNumber, TK_TASK_##change, (uint32_t)(value)))
#define traceTASK_CREATE(task) \
    do { \
        (task)->uxTaskNumber = (task)->uxTCBNumber; \
        (void)tk_recorder_name(tk_freertos_.recorder, TK_ROW_TASK, (task)->uxTCBNumber, (task)->pcTaskName); \
        TK_TASK_(CREATED, task, (task)->uxPriority); \
    } while (0)
#define traceTASK_SWITCHED_IN() \
    do { \
        if (tk_freertos_.running == 0) \
            (void)tk_recorder_name(tk_freertos_.recorder, TK_NAME_IDLE_TASK, xTaskGetIdleTaskHandle()->uxTCBNumber, ""); \
        if (tk_freertos_.running != pxCurrentTCB->uxTCBNumber) { \
            tk_freertos_.running = (uint32_t)pxCurrentTCB->uxTCBNumber; \
            (void)tk_record_priority_switch(tk_freertos_.recorder, tk_freertos_.running, (uint32_t)pxCurrentTCB->uxPriority); \
        } \
    } while (0)
#define traceTASK_DELETE(task) TK_TASK_(DELETED, task, 0)
#define traceMOVED_TASK_TO_READY_STATE(task) TK_TASK_(READY, task, (task)->uxPriority)
#define traceTASK_PRIORITY_SET(task, priority) TK_TASK_(PRIORITY, task, priority)
#define traceTASK_PRIORITY_INHERIT(task, priority) TK_TASK_(INHERITED, task, priority)
#define traceTASK_PRIORITY_DISINHERIT(task, priority) TK_TASK_(DISINHERITED, task, priority)
#define traceTASK_DELAY() TK_TASK_(DELAYED, pxCurrentTCB, 0)
#define traceTASK_DELAY_UNTIL(time) TK_TASK_(DELAYED, pxCurrentTCB, 0)
#define traceTASK_SUSPEND(task) TK_TASK_(SUSPENDED, task, 0)

#define traceTASK_NOTIFY(index) TK_TASK_(NOTIFIED, pxTCB, index)
#define traceTASK_NOTIFY_FROM_ISR(index) TK_TASK_(NOTIFIED, pxTCB, index)
#define traceTASK_NOTIFY_GIVE_FROM_ISR(index) TK_TASK_(NOTIFIED, pxTCB, index)
#define traceTASK_NOTIFY_TAKE_BLOCK(index) TK_TASK_(AWAITS_NOTIFICATION, pxCurrentTCB, index)
#define traceTASK_NOTIFY_WAIT_BLOCK(index) TK_TASK_(AWAITS_NOTIFICATION, pxCurrentTCB, index)
#define TK_NOTIFIED_IF_(has_come, index) \
    ((has_come) ? TK_TASK_(TOOK_NOTIFICATION, pxCurrentTCB, index) : TK_TASK_(NOTIFICATION_TIMED_OUT, pxCurrentTCB, index))
#define traceTASK_NOTIFY_TAKE(index) TK_NOTIFIED_IF_(pxCurrentTCB->ulNotifiedValue[index] != 0, index)
#define traceTASK_NOTIFY_WAIT(index) TK_NOTIFIED_IF_(pxCurrentTCB->ucNotifyState[index] == taskNOTIFICATION_RECEIVED, index)

#define TK_OBJECT_(action, object, kind, value) \
    ((void)tk_record_object(tk_freertos_.recorder, (uint32_t)(object), kind, TK_ACTION_##action, (uint32_t)(value)))

// The kernel's types of queue are 1 and 4 for mutexes, and 2 and 3 for counting and binary semaphores.
static inline uint32_t tk_freertos_kind_(uint32_t type)
{
    return type == 1 || type == 4 ? TK_OBJECT_MUTEX
           : type == 2            ? TK_OBJECT_COUNTING_SEMAPHORE
           : type == 3            ? TK_OBJECT_SEMAPHORE
                                  : TK_OBJECT_QUEUE;
}
#define TK_IS_MUTEX_(queue) (tk_freertos_kind_((queue)->ucQueueType) == TK_OBJECT_MUTEX)
#define TK_HOLDER_(queue) ((queue)->u.xSemaphore.xMutexHolder)
#define TK_QUEUE_(action, queue, value) \
    TK_OBJECT_(action, (queue)->uxQueueNumber, tk_freertos_kind_((queue)->ucQueueType), value)
#define TK_QUEUE_AS_IS_(action, queue) TK_QUEUE_(action, queue, (queue)->uxMessagesWaiting)
// These come before the count changes. xQueueOverwrite leaves a full queue's as it is.
#define TK_QUEUE_LESS_(action, queue) TK_QUEUE_(action, queue, (queue)->uxMessagesWaiting - 1u)
#define TK_QUEUE_MORE_(action, queue) \
    TK_QUEUE_(action, queue, (queue)->uxMessagesWaiting + ((queue)->uxMessagesWaiting < (queue)->uxLength))

#define traceQUEUE_CREATE(queue) \
    ((queue)->uxQueueNumber = tk_freertos_new_object_(), TK_QUEUE_(CREATED, queue, (queue)->uxLength))
#define traceQUEUE_DELETE(queue) TK_QUEUE_AS_IS_(DELETED, queue)
#define traceQUEUE_REGISTRY_ADD(queue, name) tk_freertos_name_((queue)->uxQueueNumber, name)
// The kernel makes a new mutex free by giving it.
#define traceQUEUE_SEND(queue) (TK_IS_MUTEX_(queue) && !TK_HOLDER_(queue) ? (void)0 : TK_QUEUE_MORE_(GAVE, queue))
#define traceQUEUE_SEND_FROM_ISR(queue) TK_QUEUE_MORE_(GAVE_FROM_INTERRUPT, queue)
#define traceQUEUE_SEND_FAILED(queue) TK_QUEUE_AS_IS_(GIVE_FAILED, queue)
#define traceQUEUE_SEND_FROM_ISR_FAILED(queue) TK_QUEUE_AS_IS_(GIVE_FAILED, queue)
#define traceBLOCKING_ON_QUEUE_SEND(queue) TK_QUEUE_AS_IS_(BLOCKED_GIVING, queue)
#define traceQUEUE_RECEIVE(queue) TK_QUEUE_LESS_(TOOK, queue)
#define traceQUEUE_RECEIVE_FROM_ISR(queue) TK_QUEUE_LESS_(TOOK_FROM_INTERRUPT, queue)
#define traceQUEUE_RECEIVE_FAILED(queue) TK_QUEUE_AS_IS_(TAKE_FAILED, queue)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue) \
    ((void)tk_record_object(tk_freertos_.recorder, (uint32_t)(queue)->uxQueueNumber, tk_freertos_kind_((queue)->ucQueueType), \
                            xTicksToWait == portMAX_DELAY ? TK_ACTION_BLOCKED_TAKING : TK_ACTION_BLOCKED_WITH_TIMEOUT, \
                            TK_IS_MUTEX_(queue) ? (uint32_t)uxTaskGetTaskNumber(TK_HOLDER_(queue)) : 0u))
#define traceQUEUE_PEEK(queue) TK_QUEUE_AS_IS_(PEEKED, queue)
#define traceQUEUE_PEEK_FAILED(queue) TK_QUEUE_AS_IS_(TAKE_FAILED, queue)
#define traceBLOCKING_ON_QUEUE_PEEK(queue) traceBLOCKING_ON_QUEUE_RECEIVE(queue)

#define TK_GROUP_(action, group, bits) TK_OBJECT_(action, (group)->uxEventGroupNumber, TK_OBJECT_EVENT_GROUP, bits)
#define TK_GROUP_AS_IS_(action, group) TK_GROUP_(action, group, (group)->uxEventBits)
#define traceEVENT_GROUP_CREATE(group) \
    ((group)->uxEventGroupNumber = tk_freertos_new_object_(), TK_GROUP_(CREATED, group, 0))
#define traceEVENT_GROUP_DELETE(group) TK_GROUP_AS_IS_(DELETED, group)
#define traceEVENT_GROUP_SET_BITS(group, bits) TK_GROUP_(GAVE, group, (group)->uxEventBits | (bits))
#define traceEVENT_GROUP_WAIT_BITS_BLOCK(group, bits) TK_GROUP_AS_IS_(BLOCKED_TAKING, group)
#define traceEVENT_GROUP_WAIT_BITS_END(group, bits, has_timed_out) \
    ((has_timed_out) ? TK_GROUP_AS_IS_(TAKE_FAILED, group) : TK_GROUP_AS_IS_(TOOK, group))
#define traceEVENT_GROUP_SYNC_BLOCK(group, set, bits) traceEVENT_GROUP_WAIT_BITS_BLOCK(group, bits)
#define traceEVENT_GROUP_SYNC_END(group, set, bits, has_timed_out) traceEVENT_GROUP_WAIT_BITS_END(group, bits, has_timed_out)

#define TK_STREAM_(action, buffer, value) TK_OBJECT_(action, (buffer)->uxStreamBufferNumber, TK_OBJECT_STREAM_BUFFER, value)
#define TK_STREAM_AS_IS_(action, buffer) TK_STREAM_(action, buffer, prvBytesInBuffer(buffer))
#define traceSTREAM_BUFFER_CREATE(buffer, type) \
    ((buffer)->uxStreamBufferNumber = tk_freertos_new_object_(), TK_STREAM_(CREATED, buffer, (buffer)->xLength - 1u))
#define traceSTREAM_BUFFER_DELETE(buffer) TK_STREAM_AS_IS_(DELETED, buffer)
#define traceSTREAM_BUFFER_SEND(buffer, bytes) TK_STREAM_AS_IS_(GAVE, buffer)
#define traceSTREAM_BUFFER_SEND_FROM_ISR(buffer, bytes) \
    ((bytes) ? TK_STREAM_AS_IS_(GAVE_FROM_INTERRUPT, buffer) : TK_STREAM_AS_IS_(GIVE_FAILED, buffer))
#define traceSTREAM_BUFFER_SEND_FAILED(buffer) TK_STREAM_AS_IS_(GIVE_FAILED, buffer)
#define traceBLOCKING_ON_STREAM_BUFFER_SEND(buffer) TK_STREAM_AS_IS_(BLOCKED_GIVING, buffer)
#define traceSTREAM_BUFFER_RECEIVE(buffer, bytes) TK_STREAM_AS_IS_(TOOK, buffer)
#define traceSTREAM_BUFFER_RECEIVE_FROM_ISR(buffer, bytes) ((bytes) ? TK_STREAM_AS_IS_(TOOK_FROM_INTERRUPT, buffer) : (void)0)
#define traceSTREAM_BUFFER_RECEIVE_FAILED(buffer) TK_STREAM_AS_IS_(TAKE_FAILED, buffer)
#define traceBLOCKING_ON_STREAM_BUFFER_RECEIVE(buffer) TK_STREAM_AS_IS_(BLOCKED_TAKING, buffer)

#endif
#endif
