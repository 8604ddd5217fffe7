/* Starts the agent in a process, again after each fork, and in each thread. */
#include "hooks.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* All zeros in the child of a fork. The kernel sees to that, since other libraries' fork handlers take locks
 * before ours runs, and some forks run none. */
static struct since_fork {
    _Atomic uint32_t epoch; /* set once there is a table */
    _Atomic bool has_failed;
    bool has_image;
} *since_fork;

static const _Atomic uint32_t no_epoch;
static _Atomic bool knows_reals, is_unwanted;
static bool is_constructed;
static pid_t own_pid;

struct process process = {.epoch = &no_epoch};
_Thread_local struct thread self = {.epoch = UINT32_MAX, .quick_epoch = UINT32_MAX};

void find_reals(void)
{
    extern struct real __start_reals[] __attribute__((visibility("hidden")));
    extern struct real __stop_reals[] __attribute__((visibility("hidden")));
    if (knows_reals)
        return;
    for (struct real *real = __start_reals; real < __stop_reals; real++)
        *(void **)&real->function =
            real->version ? dlvsym(RTLD_NEXT, real->name, real->version) : dlsym(RTLD_NEXT, real->name);
    knows_reals = true;
}

/* The lock holds its owner's pid, so a child can tell that the owner was left behind. */
static _Atomic pid_t starter;

static void begin_starting(void)
{
    for (pid_t pid = getpid(); atomic_exchange(&starter, pid) == pid;)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

static bool set_up(void)
{
    /* The loader may allocate, and so lock, before libc has its environment. */
    if (!environ && !is_constructed)
        return false;
    void *page = MAP_FAILED;
    if (read_settings())
        page = mmap(NULL, sizeof *since_fork, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    is_unwanted = page == MAP_FAILED;
    if (is_unwanted)
        return false;
    madvise(page, sizeof *since_fork, MADV_WIPEONFORK);
    find_program();
    process.last_timed = (uint32_t)(UINT32_MAX / settings.sample);
    since_fork = page;
    process.epoch = &since_fork->epoch;
    return true;
}

static void advance(bool needs_table)
{
    static uint32_t epochs;
    if ((!since_fork && !set_up()) || since_fork->has_failed)
        return;
    if (!since_fork->has_image) {
        process.is_forked = own_pid != 0;
        own_pid = getpid();
        process.image = publish_image();
        since_fork->has_image = process.image != NULL;
        since_fork->has_failed = process.image == NULL;
    }
    if (needs_table && since_fork->has_image && since_fork->epoch == 0) {
        forget_stacks();
        tk_locks *locks = start_table();
        since_fork->has_failed = locks == NULL;
        if (locks)
            process.locks = locks, since_fork->epoch = ++epochs;
    }
}

static void start(bool needs_table)
{
    int saved_errno = errno, cancel_state;
    self.is_busy = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    find_reals();
    begin_starting();
    advance(needs_table);
    starter = 0;
    pthread_setcancelstate(cancel_state, NULL);
    self.is_busy = false;
    errno = saved_errno;
}

bool join_process(void)
{
    if (*process.epoch == 0 && !self.is_busy && !is_unwanted && !(since_fork && since_fork->has_failed))
        start(true);
    uint32_t epoch = *process.epoch;
    if (epoch == 0)
        return false;
    /* What it held when it forked was counted by the parent. */
    for (size_t i = 0; i < self.hold_count; i++)
        self.holds[i].row = NULL, self.holds[i].is_drawn = false;
    memset(self.recent_rows, 0, sizeof self.recent_rows);
    self.id = (uint32_t)syscall(SYS_gettid);
    self.sampler = self.id * 0x61c88647u;
    self.epoch = epoch;
    if (settings.features == 0 && settings.trace[0] == '\0')
        self.quick_epoch = epoch;
    return true;
}

static void after_fork(void)
{
    /* Some kernels and emulators do not wipe. */
    if (own_pid != getpid())
        memset(since_fork, 0, sizeof *since_fork);
    /* A child that is about to give up root's rights could not make its file later. */
    if (settings.folder[0] != '\0' && geteuid() == 0)
        start(false);
}

__attribute__((constructor)) static void at_start(void)
{
    is_constructed = true;
    start(false);
    if (since_fork)
        pthread_atfork(NULL, NULL, after_fork);
    if (!start_trace() && process.image)
        process.image->header.lacks_trace = 1;
}

/* Counting goes on, for the destructors that run later. */
__attribute__((destructor)) static void at_exit(void)
{
    if (since_fork && since_fork->has_image)
        process.image->header.exited_ns = monotonic_ns();
    trace_modules();
}

uint64_t tally(const uint64_t *key, size_t key_len, uint64_t time, bool *is_first)
{
    uint64_t id = 0;
    bool is_new = false;
    tk_locks_tally(process.locks, key, key_len, time, &id, &is_new);
    if (is_first)
        *is_first = is_new;
    return id;
}
