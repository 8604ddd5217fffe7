/* A CPU profiler for any program:  PROFILE=cpu.pprof LD_PRELOAD=build/examples/libsampler.so PROGRAM */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <tracekit/analysis.h>
#include <unistd.h>
static tk_unwinder *unwinder;
static tk_profile *profile;
static struct timespec tick; /* the kernel fires a CPU timer at most once in each */
static char path[8192];      /* whole, since the program may change its directory */
static pid_t pid;
/* A sample weighs its thread's CPU time since the last. The first weighs a tick, to make up for shorter threads that get none. */
static void take_sample(int signal, siginfo_t *info, void *context) {
    static _Thread_local uint64_t taken;
    uint64_t frames[256], ns = taken ? (1 + (uint64_t)info->si_overrun) * 1000000 : (uint64_t)tick.tv_nsec;
    if (signal == SIGURG && info->si_code == SI_TIMER)
        taken++, tk_profile_add(profile, frames, tk_unwind(unwinder, context, frames, 256), ns);
}
/* Each thread asks for a signal after every millisecond of its CPU time. Unlike SIGPROF, SIGURG can kill nobody. */
static bool start_timer(timer_t *timer) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, ._sigev_un._tid = gettid()};
    return !timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) && !timer_settime(*timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1}}, NULL);
}
struct job { void *(*run)(void *), *argument; timer_t timer; bool has_timer; };
static void end_job(struct job *job) { if (job->has_timer) timer_delete(job->timer); }
static void *run_job(void *given) {
    struct job job __attribute__((cleanup(end_job))) = *(struct job *)given;
    free(given), job.has_timer = start_timer(&job.timer);
    return job.run(job.argument);
}
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    static __typeof__(pthread_create) *create;
    struct job *job = malloc(sizeof *job);
    if (!job || !(create || (*(void **)&create = dlsym(RTLD_NEXT, "pthread_create"))))
        return EAGAIN;
    *job = (struct job){.run = run, .argument = argument};
    int failure = create(thread, attributes, run_job, job);
    return failure ? free(job), failure : 0;
}
int thrd_create(pthread_t *thread, void *(*run)(void *), void *argument) { return pthread_create(thread, NULL, run, argument) ? 2 : 0; }
__attribute__((constructor)) static void start(void) {
    const char *name = getenv("PROFILE") ? getenv("PROFILE") : "cpu.pprof";
    snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : getcwd((char[4096]){0}, 4096), name + (*name == '/'));
    tk_profile_options options = {.size = sizeof options, .weight_name = "cpu", .weight_unit = "nanoseconds"};
    tk_profile_open(&options, &profile);
    tk_unwinder_open(NULL, &unwinder, NULL);
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    sigaction(SIGURG, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK}, NULL);
    pid = getpid(), start_timer(&(timer_t){0});
}
__attribute__((destructor)) static void finish(void) {
    tk_error error;
    signal(SIGURG, SIG_IGN);
    if (getpid() == pid && tk_profile_write(profile, path, NULL, &error) != TK_OK)
        fprintf(stderr, "sampler in %s: %s\n", program_invocation_short_name, error.message);
}
