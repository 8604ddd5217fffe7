/* Samples its own stacks with SIGPROF, and prints its hottest functions by name. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <tracekit.h>
#include <unwind.h>

enum { SAMPLES = 200, FUNCTIONS = 256 };

static tk_space *space;
static struct function { const char *name; int self, total; } functions[FUNCTIONS];
static volatile sig_atomic_t samples;

/* A name lives as long as the space, so its pointer identifies the function. */
static _Unwind_Reason_Code count_frame(struct _Unwind_Context *frame, void *state)
{
    int is_interrupted, *is_below_handler = state;
    uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
    *is_below_handler |= is_interrupted;
    tk_symbol symbol; /* A return address may be just past its function, hence the minus one. */
    if (!*is_below_handler || tk_space_lookup(space, address - !is_interrupted, &symbol, NULL) != TK_OK)
        return _URC_NO_REASON;
    for (struct function *f = functions; f < functions + FUNCTIONS; f++) {
        if (f->name == NULL || f->name == symbol.name) {
            f->name = symbol.name, f->self += is_interrupted, f->total++;
            break;
        }
    }
    return _URC_NO_REASON;
}

/* With glibc 2.35 and GCC 12 or later the unwinder takes no lock. With older ones, follow frame pointers. */
static void take_sample(int signal_number)
{
    _Unwind_Backtrace(count_frame, &(int){0});
    samples += signal_number == SIGPROF;
}

static volatile unsigned sink;
__attribute__((noinline)) static void compress(void) { for (unsigned i = 0; i < 80000; i++) sink += i; }
__attribute__((noinline)) static void checksum(void) { for (unsigned i = 0; i < 20000; i++) sink ^= i; }

static int hottest_first(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return a->self != b->self ? b->self - a->self : b->total - a->total;
}

int main(void)
{
    if (tk_space_open_process(NULL, &space) != TK_OK)
        return 1;
    tk_space_load_all(space, NULL, NULL); /* from here on, lookups are safe in a handler */
    take_sample(0);                       /* the unwinder's first use is not */

    sigaction(SIGPROF, &(struct sigaction){.sa_handler = take_sample, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (samples < SAMPLES)
        compress(), checksum();
    signal(SIGPROF, SIG_IGN);

    qsort(functions, FUNCTIONS, sizeof *functions, hottest_first);
    puts(" self  total  function");
    for (struct function *f = functions; f < functions + 8 && f->name; f++)
        printf("%4d%%  %4d%%  %s\n", 100 * f->self / samples, 100 * f->total / samples, f->name);
    tk_space_close(space);
    return 0;
}
