/* Records the scene that its argument names, through rastro.h and the functions that generate.c makes. */
#include "events.h"
#include <assert.h>
#include <signal.h>

static timestamp_t ticks;
static int raised_by_clock;

static timestamp_t counter(void)
{
    int number = raised_by_clock;
    raised_by_clock = 0;
    if (number)
        raise(number);
    return ticks++;
}

static timestamp_t thousand(void) { return 1000; }
static timestamp_t seven(void) { return 7; }
static timestamp_t zero(void) { return 0; }

static void fields(void)
{
    static char text[6000];
    int16_t type = 5;
    int32_t number = -1;
    rst_buffer_t *first, *second = (rst_buffer_t *)malloc(sizeof *second);
    rst_init_timestamp(0, 0, counter, thousand);
    first = RST_PTR;
    rst_init_timestamp_ptr(second, UINT64_MAX, UINT64_MAX, zero, seven);
    assert(RST_PTR == second && second->id2 == UINT64_MAX && second->rst_buffer_ptr > second->rst_buffer);
    rst_event(9);
    RST_SET_PTR(first)
    rst_event(0);
    rst_event_is(16381, 42, "hi");
    ticks = 4000000;
    rst_event_scwifldsilcw(3, "a", 1, 2, 3, 0.5f, 4, 0.25, "", 5, 6, 7, 8);
    ticks = 10;
    rst_event_is_f_(&type, &number, "fortran");
    memset(text, 'x', sizeof text - 1);
    rst_event_is(6, 0, text);
    rst_finalize_ptr(second);
    assert(RST_PTR == first);
    rst_finalize();
}

static void *work(void *id)
{
    u_int32_t i;
    rst_init(1, (uintptr_t)id);
    for (i = 0; i < 3000; i++)
        rst_event_is((u_int16_t)(uintptr_t)id, i, "work");
    rst_finalize();
    return NULL;
}

static void threads(void)
{
    pthread_t workers[4];
    uintptr_t i;
    for (i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, work, (void *)i);
    for (i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

static void record_in_handler(int number)
{
    rst_event_is((u_int16_t)number, 0, "handler");
}

static void end_in_handler(int number)
{
    (void)number;
    rst_finalize();
    _exit(0);
}

static void handlers(void)
{
    signal(SIGUSR2, record_in_handler);
    signal(SIGTERM, end_in_handler);
    rst_init_timestamp(2, 0, counter, thousand);
    raised_by_clock = SIGUSR2;
    rst_event_is(1, 1, "interrupted");
    rst_finalize();
    rst_init_timestamp(2, 1, counter, thousand);
    rst_event(2);
    raised_by_clock = SIGTERM;
    rst_event(3);
}

static void forward(int number)
{
    (void)number;
    raise(SIGUSR1);
}

/* Flushes arrive at any point of any call, and the program never finalizes. */
static void flushes(void)
{
    struct itimerval often = {{0, 100}, {0, 100}};
    u_int32_t i;
    rst_init(3, 0);
    signal(SIGALRM, forward);
    setitimer(ITIMER_REAL, &often, NULL);
    for (i = 0; i < 30000; i++)
        rst_event_is(1, i, "work");
    raise(SIGUSR1);
    _exit(0);
}

static void failures(void)
{
    rst_event(1);
    rst_init_timestamp(4, 0, counter, zero);
    rst_event_is(1, 1, "no clock");
    rst_finalize();
    assert(mkdir("rastro-4-1.rst", 0777) == 0 && symlink("/dev/full", "rastro-4-2.rst") == 0);
    rst_init(4, 1);
    rst_event(1);
    rst_finalize();
    rst_init(4, 2);
    rst_event(RST_EVENT_INIT);
    rst_finalize();
    rst_event_is(1, 1, "too late");
    rst_finalize();
}

int main(int argc, char **argv)
{
    assert(argc == 2);
#define SCENE(name) if (strcmp(argv[1], #name) == 0) name()
    SCENE(fields);
    SCENE(threads);
    SCENE(handlers);
    SCENE(flushes);
    SCENE(failures);
    return 0;
}
