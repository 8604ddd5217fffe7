/* Uses each kind of object of the real kernel in a known order, and prints the packets in hex. */
#include "../c/cortex-m/bare.h"
#include "FreeRTOS.h"
#include "event_groups.h"
#include "semphr.h"
#include "stream_buffer.h"
#include "task.h"

static SemaphoreHandle_t lock, slots;
static QueueHandle_t mail;
static EventGroupHandle_t flags;
static StreamBufferHandle_t bytes;

static uint64_t clock(void *user)
{
    static uint64_t ticks;
    return (void)user, ticks++;
}

/* Each runs at once, being more urgent than the director. */
static void contender(void *unused)
{
    (void)unused;
    xSemaphoreTakeRecursive(lock, portMAX_DELAY);
    xSemaphoreGiveRecursive(lock);
    vTaskDelete(NULL);
}

static void listener(void *unused)
{
    char text[4];
    (void)unused;
    xQueuePeek(mail, text, portMAX_DELAY);
    xEventGroupWaitBits(flags, 4, pdFALSE, pdFALSE, portMAX_DELAY);
    ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
    vTaskSuspend(NULL);
    xStreamBufferReceive(bytes, text, 2, 0);
    vTaskDelete(NULL);
}

#ifdef __riscv
void freertos_risc_v_trap_handler(void);
static void use_the_kernels_handlers(void) { __asm__ volatile("csrw mtvec, %0" : : "r"(freertos_risc_v_trap_handler)); }
static void raise_interrupts(void) {}
#else
static void give_slot(void)
{
    BaseType_t has_woken = pdFALSE;
    xSemaphoreGiveFromISR(slots, &has_woken);
    portYIELD_FROM_ISR(has_woken);
}

static void marked_handler(void)
{
    traceISR_ENTER();
    give_slot();
}

void vPortSVCHandler(void), xPortPendSVHandler(void), xPortSysTickHandler(void);

static void use_the_kernels_handlers(void)
{
    extern uint32_t stack_top[];
    static const _Alignas(256) struct {
        uint32_t *stack;
        void (*handlers[17])(void);
    } vectors = {stack_top, {[10] = vPortSVCHandler, [13] = xPortPendSVHandler, xPortSysTickHandler, marked_handler, give_slot}};
    *(volatile uintptr_t *)0xe000ed08 = (uintptr_t)&vectors;
}

static void raise_interrupts(void)
{
    tk_freertos_name_interrupt(0, "marked");
    *(volatile uint16_t *)0xe000e400 = 0x8080;
    *(volatile uint32_t *)0xe000e100 = 3;
    *(volatile uint32_t *)0xe000e200 = 3;
    __asm__ volatile("dsb; isb");
}
#endif

static void director(void *unused)
{
    TaskHandle_t other;
    (void)unused;
    xSemaphoreTakeRecursive(lock, 0), xSemaphoreTakeRecursive(lock, 0);
    xTaskCreate(contender, "contender", 512, NULL, 3, NULL);
    xSemaphoreGiveRecursive(lock), xSemaphoreGiveRecursive(lock);
    /* The idle task frees the contender's memory meanwhile, so the next task has its address. */
    xSemaphoreTake(slots, 2);

    xTaskCreate(listener, "listener", 512, NULL, 2, &other);
    xQueueSend(mail, "one", 0), xQueueSend(mail, "two", 0);
    xEventGroupSetBits(flags, 6);
    xTaskNotifyGive(other);
    xStreamBufferSend(bytes, "abc", 3, 0);
    vTaskPrioritySet(other, 4);
    vTaskResume(other);
    ulTaskNotifyTake(pdTRUE, 1);
    vQueueDelete(mail);
    raise_interrupts();

    static uint8_t packets[TK_DRAIN_BYTES];
    for (size_t len; tk_recorder_drain(tk_freertos_recorder(), packets, sizeof packets, &len) == TK_OK && len > 0;)
        print_hex(packets, len);
    finish(0);
}

int main(void)
{
    static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(8192, 0)];
    tk_ring_options options = {.size = sizeof options, .buffer_bytes = 8192, .clock = clock};
    if (tk_freertos_start(memory, sizeof memory, &options) != TK_OK)
        return 1;
    lock = xSemaphoreCreateRecursiveMutex(), slots = xSemaphoreCreateCounting(3, 0), mail = xQueueCreate(1, 4);
    flags = xEventGroupCreate(), bytes = xStreamBufferCreate(16, 1);
    tk_freertos_name(lock, "lock"), tk_freertos_name(slots, "slots"), tk_freertos_name(mail, "mail");
    tk_freertos_name_event_group(flags, "flags"), tk_freertos_name_stream_buffer(bytes, "bytes");
    xTaskCreate(director, "director", 512, NULL, 1, NULL);
    use_the_kernels_handlers();
    vTaskStartScheduler();
    return 2;
}
