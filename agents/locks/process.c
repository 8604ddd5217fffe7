#include "process.h"
#include "clock.h"
#include "file.h"
#include "reals.h"
#include "settings.h"
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct since_fork unstarted;
static bool is_unwanted, is_constructed;
static uint32_t last_epoch;
static _Thread_local bool is_starting;

struct process process = {.state = &unstarted};

void note_construction(void) { is_constructed = true; }

/* The lock holds its owner's pid, so a child can tell that the owner was left behind. */
static pid_t starter;

static void begin_starting(void)
{
    for (pid_t pid = getpid(); __atomic_exchange_n(&starter, pid, __ATOMIC_ACQ_REL) == pid;)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

static bool set_up(void)
{
    /* The loader may allocate, and so lock, before libc has its environment. */
    if (!environ && !is_constructed)
        return false;
    void *page = MAP_FAILED;
    if (read_settings())
        page = mmap(NULL, sizeof unstarted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    is_unwanted = page == MAP_FAILED;
    if (is_unwanted)
        return false;
    madvise(page, sizeof unstarted, MADV_WIPEONFORK);
    if (readlink("/proc/self/exe", process.program_path, sizeof process.program_path - 1) < 0)
        process.program_path[0] = '\0';
    /* A lock in a mapped file keeps its tag, which must mean nothing to the next run. */
    process.generation = (uint32_t)mix(system_ns(CLOCK_MONOTONIC), (uint64_t)getpid());
    STORE(process.state, (struct since_fork *)page);
    return true;
}

static void advance(bool counts)
{
    if ((process.state == &unstarted && !set_up()) || process.state->has_failed)
        return;
    struct since_fork *state = process.state;
    if (!state->has_file) {
        process.generation++;
        state->has_file = publish_file(has_glibc() ? 0 : HAS_OTHER_LIBC);
        state->has_failed = !state->has_file || !has_glibc();
    }
    if (!counts || state->has_failed || state->epoch != 0)
        return;
    choose_clock();
    if (!process.unwinder) {
        process.uses_spare_words = are_locks_glibcs();
        tk_unwinder_open(NULL, &process.unwinder, NULL);
    }
    file.header->ticks_per_second = rate.ticks_per_second;
    STORE(state->epoch, ADD(last_epoch, 1) + 1);
}

static void start(bool counts)
{
    find_reals();
    struct since_fork *state = process.state;
    if (is_starting || is_unwanted || state->has_failed)
        return;
    /* A child inherits its parent's filter. */
    if (process.is_sandboxed) {
        state->has_failed = true;
        if (file.header)
            ADD(file.header->unseen_forks, 1);
        return;
    }
    int saved_errno = errno, cancel_state;
    is_starting = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    begin_starting();
    advance(counts);
    STORE(starter, 0);
    pthread_setcancelstate(cancel_state, NULL);
    is_starting = false;
    errno = saved_errno;
}

bool start_file(void)
{
    if (!process.state->has_file)
        start(false);
    return process.state->has_file;
}

bool start_counting(void)
{
    if (LOAD(process.state->epoch) == 0)
        start(true);
    return LOAD(process.state->epoch) != 0;
}

void advance_epoch(void)
{
    if (LOAD(process.state->epoch) != 0)
        STORE(process.state->epoch, ADD(last_epoch, 1) + 1);
}
