/* A FreeRTOS application with a priority inversion, traced and streamed over the UART.
 *
 * `bus` is a binary semaphore used as a lock, so its holder inherits no priority. Every 50 ms `logger` holds it,
 * `control` waits for it, and `radio` runs in the meantime. `settings` is a mutex, and does better. After half a
 * second `monitor` prints the kernel's own count of each task's CPU time, and faults. The handler dumps the RAM.
 *
 * Build it with the kernel, and with board.h, cortex_m.c, mps2.c and link.ld from ../firmware. */
#include "FreeRTOS.h"
#include "board.h"
#include "semphr.h"
#include "task.h"

enum { RING_BYTES = 4096, TIMER_IRQ = 9, READINGS_PER_SECOND = 200, PERIOD_MS = 50, LAST_REPORT = 50 };
/* A prime rate, so that the samples keep step with no task. */
enum { SAMPLER_IRQ = 10, SAMPLES_PER_SECOND = 331 };

static SemaphoreHandle_t bus, settings;
static QueueHandle_t readings;
static TaskHandle_t tasks[6];
static const tk_event_type *level, *sample;
static volatile uint32_t handler_ticks;

static void start_tracing(void)
{
    static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(RING_BYTES, 1024)];
    tk_ring_options options = {.size = sizeof options, .buffer_bytes = RING_BYTES, .flags = TK_RING_OVERWRITE,
                               .clock = board_clock, .clock_bits = 32, .ticks_per_second = configCPU_CLOCK_HZ};
    tk_freertos_start(memory, sizeof memory, &options);
    tk_freertos_name_interrupt(TIMER_IRQ, "sensor");
}

static void send_trace(void)
{
    static uint8_t packets[TK_DRAIN_BYTES];
    for (size_t len; tk_recorder_drain(tk_freertos_recorder(), packets, sizeof packets, &len) == TK_OK && len > 0;)
        board_send(packets, len);
}

/* QEMU gives an instruction 64 ns, and a round has two. */
static inline __attribute__((always_inline)) void work(uint32_t microseconds)
{
    uint32_t rounds = microseconds * 1000 / 128;
    __asm__ volatile("1: subs %0, #1; bne 1b" : "+l"(rounds) : : "cc");
}

static void hold(SemaphoreHandle_t lock, void (*job)(void))
{
    xSemaphoreTake(lock, portMAX_DELAY);
    job();
    xSemaphoreGive(lock);
}

static void write_log(void) { work(4000); }
static void steer(void) { work(1000); }

/* Sleeps until this many milliseconds into the period. */
static void sleep_until(TickType_t *last, uint32_t offset_ms)
{
    xTaskDelayUntil(last, (offset_ms + PERIOD_MS - 1 - *last % PERIOD_MS) % PERIOD_MS + 1);
}

static void logger(void *unused)
{
    (void)unused;
    for (TickType_t last = 0;;) {
        sleep_until(&last, 4), hold(bus, write_log);
        sleep_until(&last, 34), hold(settings, write_log);
    }
}

static void control(void *unused)
{
    (void)unused;
    for (TickType_t last = 0;;) {
        sleep_until(&last, 6), hold(bus, steer);
        sleep_until(&last, 36), hold(settings, steer);
    }
}

static void radio(void *unused)
{
    (void)unused;
    for (TickType_t last = 0;;) {
        sleep_until(&last, 7), work(12000);
        sleep_until(&last, 37), work(2000);
    }
}

static void filter(void *monitor)
{
    for (uint32_t reading; xQueueReceive(readings, &reading, portMAX_DELAY);) {
        work(750);
        TK_RECORD(level, reading * 7 % 40);
        if (reading % 2 == 0)
            xTaskNotifyGive(monitor);
    }
}

static void print_cpu_times(void)
{
    tasks[5] = xTaskGetIdleTaskHandle();
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) {
        debugger_print(pcTaskGetName(tasks[i]));
        debugger_print(" ran for ");
        debugger_print_number(ulTaskGetRunTimeCounter(tasks[i]) / (configCPU_CLOCK_HZ / 1000000));
        debugger_print(" us\n");
    }
}

__attribute__((noinline)) static void check_limits(uint32_t report)
{
    if (report == LAST_REPORT)
        __builtin_trap();
}

static void monitor(void *unused)
{
    (void)unused;
    for (uint32_t report = 1; ulTaskNotifyTake(pdTRUE, portMAX_DELAY); report++) {
        if (report == LAST_REPORT)
            print_cpu_times();
        check_limits(report);
        if (report % 20 == 0)
            tk_recorder_announce(tk_freertos_recorder()); /* for whoever plugs in late */
        send_trace();
    }
}

uint32_t time_outside_handlers(void) { return (uint32_t)board_clock(NULL) - handler_ticks; }

void xPortSysTickHandler(void);

void on_tick(void)
{
    uint32_t start = (uint32_t)board_clock(NULL);
    xPortSysTickHandler();
    handler_ticks += (uint32_t)board_clock(NULL) - start;
}

void on_timer(void)
{
    static uint32_t count;
    uint32_t start = (uint32_t)board_clock(NULL);
    BaseType_t has_woken = pdFALSE;
    traceISR_ENTER();
    board_acknowledge_timer();
    count++;
    xQueueSendFromISR(readings, &count, &has_woken);
    portYIELD_FROM_ISR(has_woken);
    handler_ticks += (uint32_t)board_clock(NULL) - start;
}

/* The task that was interrupted has its program counter on its own stack. These samples make a flat profile. */
void on_sampler(void)
{
    const uint32_t *frame;
    board_acknowledge_sampler();
    __asm__ volatile("mrs %0, psp" : "=r"(frame));
    TK_RECORD(sample, frame[6]);
}

void on_fault(const tk_fault *fault)
{
    (void)fault;
    send_trace();
    debugger_dump_ram("ram.bin");
    debugger_exit(0);
}

int main(void)
{
    extern const uint8_t text_start[], text_end[];
    start_tracing();
    tk_recorder_identify(tk_freertos_recorder(), text_start, (uintptr_t)text_end - (uintptr_t)text_start);
    tk_recorder_name(tk_freertos_recorder(), TK_ROW_PROCESS, 0, "rover");
    TK_DECLARE(tk_freertos_recorder(), level, TK_EVENT_COUNTER, "level", {TK_U32, "value"});
    TK_DECLARE(tk_freertos_recorder(), sample, TK_EVENT_INSTANT, NULL, {TK_CODE, "pc"});

    vQueueAddToRegistry(bus = xSemaphoreCreateBinary(), "bus");
    vQueueAddToRegistry(settings = xSemaphoreCreateMutex(), "settings");
    vQueueAddToRegistry(readings = xQueueCreate(4, sizeof(uint32_t)), "readings");
    xSemaphoreGive(bus);
    xTaskCreate(monitor, "monitor", 256, NULL, 5, &tasks[0]);
    xTaskCreate(filter, "filter", 192, tasks[0], 4, &tasks[1]);
    xTaskCreate(control, "control", 192, NULL, 3, &tasks[2]);
    xTaskCreate(radio, "radio", 192, NULL, 2, &tasks[3]);
    xTaskCreate(logger, "logger", 192, NULL, 1, &tasks[4]);

    /* The lowest priority, like the tick's, so that the handlers do not nest. */
    *(volatile uint8_t *)(0xe000e400 + TIMER_IRQ) = *(volatile uint8_t *)(0xe000e400 + SAMPLER_IRQ) = 0xff;
    board_start_timer(READINGS_PER_SECOND);
    board_start_sampler(SAMPLES_PER_SECOND);
    handler_ticks = (uint32_t)board_clock(NULL); /* so that the kernel's count starts at 0 */
    vTaskStartScheduler();
    return 1;
}
