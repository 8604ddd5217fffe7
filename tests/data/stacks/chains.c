/* Planted call chains, as C or C++. Each function notes its own return address, and the stack that is taken at the end of
 * the chain must have exactly those. With a plugin's path and its twin's, it also goes through both. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <time.h>
#include <tracekit.h>
#include <ucontext.h>
#include <unistd.h>

#define LINK __attribute__((noinline, noclone)) static
#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define PLANT() planted[planted_count++] = (uintptr_t)__builtin_return_address(0) & ADDRESS_MASK
#if defined(__x86_64__) || defined(__aarch64__)
#define IS_FULL 1
#define ADDRESS_MASK UINTPTR_MAX
#else
#define IS_FULL 0
#define ADDRESS_MASK (UINTPTR_MAX - 1)
#endif

static tk_unwinder *unwinder;
static uint64_t planted[64], frames[128];
static size_t planted_count, depth;
static void (*volatile innermost)(void);
static const char *scene;

static void fail(int line, const char *what)
{
    fprintf(stderr, "%s: line %d: %s\n", scene, line, what);
    for (size_t i = 0; i < depth || i < planted_count; i++)
        fprintf(stderr, "%16llx %16llx\n", i < depth ? frames[i] + 0ull : 0, i < planted_count ? planted[planted_count - 1 - i] + 0ull : 0);
    _exit(1);
}

LINK void take(void)
{
    PLANT();
    errno = EDOM;
    depth = tk_unwind(unwinder, NULL, frames, 128);
    CHECK(errno == EDOM);
}

LINK void plain(int levels)
{
    PLANT();
    levels > 0 ? plain(levels - 1) : innermost();
    __asm__ volatile("" ::: "memory");
}

LINK void with_large_frame(void)
{
    volatile char large[70000];
    PLANT();
    large[0] = 3;
    plain(large[0]);
    large[sizeof large - 1] = 0;
}

LINK void with_alloca(size_t len)
{
    volatile char *room = (char *)alloca(len);
    PLANT();
    room[0] = 0;
    with_large_frame();
    room[len - 1] = 0;
}

/* On x86-64 its frame is described by expressions. */
LINK void with_realigned_stack(size_t len, int a, int b, int c, int d, int e, int on_stack)
{
    volatile char aligned[64] __attribute__((aligned(64))), *room = (char *)alloca(len);
    PLANT();
    aligned[0] = room[0] = (char)(a + b + c + d + e);
    with_alloca(len);
    aligned[1] = (char)(on_stack + aligned[0]);
}

#ifdef __cplusplus
struct Guard { ~Guard() { __asm__ volatile("" ::: "memory"); } };
LINK void chain(void)
{
    Guard guard;
    PLANT();
    try {
        throw 100;
    } catch (int len) {
        with_realigned_stack((size_t)len, len, len, len, len, len, len);
    }
}
#else
LINK void chain(void)
{
    volatile int len = 100;
    PLANT();
    with_realigned_stack((size_t)len, len, len, len, len, len, len);
    len = 0;
}
#endif

static bool is_cut(void) { return depth > 0 && frames[depth - 1] == TK_STACK_CUT; }

/* The planted addresses are there in order, with at most `others` before and among them. */
static void expect_chain(size_t others)
{
    size_t at = 0;
    CHECK(planted_count >= 8 && frames[depth] == 0);
    for (size_t left = planted_count; left > 0; at++) {
        CHECK(at < depth);
        if (frames[at] == planted[left - 1])
            left--;
        else
            CHECK(others-- > 0);
    }
}

/* Three times, so that cached rules are used too. */
static void play(const char *name, void (*end)(void), size_t others, bool reaches_the_bottom)
{
    for (int round = 0; round < 3; round++) {
        scene = name, innermost = end, planted_count = depth = 0;
        chain();
        expect_chain(others);
        CHECK(!IS_FULL || is_cut() != reaches_the_bottom);
    }
}

LINK void take_in_handler(int number, siginfo_t *info, void *context)
{
    (void)info;
    depth = tk_unwind(unwinder, number == SIGUSR1 ? context : NULL, frames, 128);
    __asm__ volatile("" ::: "memory");
}

LINK void raise_for_context(void) { PLANT(); raise(SIGUSR1); __asm__ volatile(""); }
LINK void raise_for_handler(void) { PLANT(); raise(SIGUSR2); __asm__ volatile(""); }

static void through_signals(int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = take_in_handler, action.sa_flags = SA_SIGINFO | flags;
    sigaction(SIGUSR1, &action, NULL), sigaction(SIGUSR2, &action, NULL);
    play("from a context", raise_for_context, 4, true);
    play("through a signal's frame", raise_for_handler, 6, true);
}

static volatile sig_atomic_t samples_in_vdso, samples;

/* At any instruction of the loop below, the PLT, libc or the vDSO. */
static void check_sample(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    depth = tk_unwind(unwinder, context, frames, 128);
    expect_chain(5);
    CHECK(!is_cut());
    samples++, samples_in_vdso += frames[0] - getauxval(AT_SYSINFO_EHDR) < 0x10000;
}

LINK void read_the_clock(void)
{
    PLANT();
    struct sigaction action;
    struct itimerval often = {{0, 200}, {0, 200}}, never = {{0, 0}, {0, 0}};
    struct timespec time;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = check_sample, action.sa_flags = SA_SIGINFO;
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    for (samples = 0; samples < 150 || (getauxval(AT_SYSINFO_EHDR) != 0 && samples_in_vdso == 0 && samples < 5000);)
        clock_gettime(CLOCK_MONOTONIC, &time);
    setitimer(ITIMER_REAL, &never, NULL);
    CHECK(getauxval(AT_SYSINFO_EHDR) == 0 || samples_in_vdso > 0);
}

static int compare(const void *left, const void *right) { return take(), left != right; }
LINK void sort(void) { PLANT(); qsort(planted + 62, 2, sizeof *planted, compare); __asm__ volatile(""); }

static void (*plugin_function)(void (*)(void));
LINK void call_plugin(void) { PLANT(); plugin_function(take); __asm__ volatile(""); }

static void *on_a_thread(void *unused)
{
    play("a thread", take, 1, true);
    return unused;
}

static ucontext_t caller, coroutine;

static void on_a_coroutine(void)
{
    for (int round = 0; round < 3; round++) {
        scene = "a coroutine", innermost = take, planted_count = 0;
        chain();
        expect_chain(1);
        /* At most its trampoline and a mark follow, and no frame of its creator. */
        CHECK(!IS_FULL || depth <= planted_count + 3);
    }
}

static ucontext_t saved_context;
static char saved_bytes[100000];

LINK void save(void)
{
    PLANT();
    getcontext(&saved_context);
#if defined(__x86_64__)
    const char *sp = (const char *)saved_context.uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    const char *sp = (const char *)saved_context.uc_mcontext.sp;
#else
    const char *sp = saved_bytes;
#endif
    size_t len = getauxval(AT_RANDOM) - (uintptr_t)sp;
    memmove(saved_bytes, sp, len < sizeof saved_bytes ? len : sizeof saved_bytes);
}

static void from_a_copy(void)
{
    scene = "a copy", innermost = save, planted_count = 0;
    chain();
    tk_saved_stack saved = {sizeof saved, saved_bytes, sizeof saved_bytes, &saved_context, 0, 0, 0, 0};
    depth = tk_unwind_saved(unwinder, &saved, frames, 128);
    expect_chain(1);
    CHECK(!is_cut());
    saved.len = 4096;
    depth = tk_unwind_saved(unwinder, &saved, frames, 128);
    /* Up to the large frame, whose return address AArch64 keeps at its near end. */
    CHECK(is_cut() && (depth == 7 || depth == 8) && frames[5] == planted[planted_count - 5]);
}

LINK void take_too_few(void)
{
    PLANT();
    CHECK((depth = tk_unwind(unwinder, NULL, frames, 4)) == 3 && frames[1] == planted[planted_count - 1] && is_cut());
    CHECK(tk_unwind(unwinder, NULL, frames, 1) == 0 && frames[0] == 0 && tk_unwind(unwinder, NULL, NULL, 0) == 0);
}

int main(int argc, char **argv)
{
    static char other_stack[1 << 18];
    scene = "opening";
    CHECK(tk_unwinder_open(NULL, &unwinder, NULL) == TK_OK);
    play("calls", take, 1, true);
    play("libc", sort, 6, true);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, on_a_thread, NULL) && !pthread_join(thread, NULL));
    innermost = take_too_few, planted_count = 0, chain();

    getcontext(&coroutine);
    coroutine.uc_stack.ss_sp = other_stack, coroutine.uc_stack.ss_size = sizeof other_stack, coroutine.uc_link = &caller;
    makecontext(&coroutine, on_a_coroutine, 0);
    swapcontext(&caller, &coroutine);

    for (int round = 0; round < 4 && argc == 3; round++) {
        void *plugin = dlopen(argv[1 + round % 2], RTLD_NOW);
        CHECK(plugin && (*(void **)&plugin_function = dlsym(plugin, "call_back")));
        play("a plugin", call_plugin, 2, true);
        dlclose(plugin);
    }
    if (IS_FULL) {
        through_signals(0);
        stack_t alternate = {other_stack, 0, sizeof other_stack};
        CHECK(!sigaltstack(&alternate, NULL));
        through_signals(SA_ONSTACK);
        play("any instruction", read_the_clock, 5, true);
        from_a_copy();
    }
    tk_unwinder_close(unwinder);
    return 0;
}
