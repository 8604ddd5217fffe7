#include "thread.h"
#include "clock.h"
#include "file.h"
#include "reals.h"
#include "settings.h"
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* glibc allocates for the values of any later key. */
enum { KEYS_IN_THREAD = 32, NO_EPOCH = INT32_MAX };

_Thread_local struct self self = {.epoch = NO_EPOCH, .quick_epoch = NO_EPOCH};

/* Plus one. */
static pthread_key_t exit_key;

static void end_thread(void *unused)
{
    (void)unused;
    struct self old = self;
    self = (struct self){.epoch = NO_EPOCH, .quick_epoch = NO_EPOCH};
    if (old.thread && old.generation == process.generation && process.state->has_file)
        STORE(old.thread->has_ended, true);
}

void reserve_exit_key(void)
{
    pthread_key_t key;
    if (LOAD(exit_key) == 0 && pthread_key_create(&key, end_thread) == 0 && !REPLACE_IF(exit_key, 0, key + 1))
        pthread_key_delete(key);
}

static void watch_for_exit(void)
{
    reserve_exit_key();
    if (exit_key - 1 < KEYS_IN_THREAD)
        pthread_setspecific(exit_key - 1, &exit_key);
}

/* As glibc has it in the mutexes that this thread holds. It makes no system call. */
static uint32_t own_id(void)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return (uint32_t)~clock >> 3;
}

static bool holds_nothing(struct thread *thread)
{
    FOR_EACH_HOLD(hold, thread)
        if (LOAD(hold->address) != 0)
            return false;
    return true;
}

/* The sums that come with it stay right, since a report adds up all threads. */
static struct thread *take_over(void)
{
    FOR_EACH_THREAD(thread)
        if (LOAD(thread->has_ended) && holds_nothing(thread) && REPLACE_IF(thread->has_ended, true, false)) {
            thread->shown.clocked_at = thread->untracked_holds = thread->is_busy = 0;
            thread->unowned.address = thread->first_semaphore = NULL, thread->has_made_semaphore = false;
            for (size_t i = 0; i < COUNT_OF(thread->permits); i++)
                thread->permits[i].semaphore = NULL;
            STORE(thread->shown.wait.address, 0);
            return thread;
        }
    return NULL;
}

static struct thread *add_thread(void)
{
    struct thread *thread = allocate(sizeof *thread);
    if (!thread)
        return NULL;
    publish(&thread->shown.record, RECORD_THREAD);
    do
        thread->older = LOAD(process.state->newest_thread);
    while (!REPLACE_IF(process.state->newest_thread, thread->older, thread));
    return thread;
}

struct thread *join_process(void)
{
    if (!start_counting())
        return NULL;
    uint32_t epoch = LOAD(process.state->epoch);
    if (!self.thread || self.generation != process.generation) {
        struct thread *thread = take_over();
        if (!thread && !(thread = add_thread())) {
            ADD(file.header->dropped_calls, 1);
            return NULL;
        }
        thread->shown.id = own_id();
        thread->sampler = thread->shown.id * 0x61c88647u;
        self.thread = thread, self.generation = process.generation;
        watch_for_exit();
    }
    self.thread->stamp++;
    self.epoch = epoch;
    if (settings.features == 0 && settings.trace[0] == '\0' && process.uses_spare_words)
        self.quick_epoch = epoch;
    return self.thread;
}

void name_thread(struct thread *thread, uint64_t now)
{
    if (elapsed(thread->shown.clocked_at, now) < 10000 * rate.microsecond)
        return;
    thread->shown.clocked_at = now, thread->shown.clocked_ns = system_ns(CLOCK_MONOTONIC);
    if (!process.is_sandboxed)
        system_call(SYS_prctl, PR_GET_NAME, (long)thread->shown.name, 0, 0, 0, 0);
}
