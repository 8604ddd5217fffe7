/* Preloaded beside the sampler, it puts that one's timers on the wall clock. A kernel fires a CPU timer only at its own
 * ticks, often 250 a second. These fire at the full 1 kHz, and also while a thread sleeps. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <time.h>

int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    __typeof__(timer_create) *real = dlsym(RTLD_NEXT, "timer_create");
    return real(event && event->sigev_signo == SIGURG ? CLOCK_MONOTONIC : clock, event, timer);
}
