#include "watched.h"
#include "clock.h"
#include "jvm.h"
#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct watched *_Atomic newest;
static atomic_bool has_any_waits;
/* A futex. While waits keep coming it stays URGENT, and they make no system call. */
enum { CALM, ASLEEP, URGENT };
static atomic_int alarm_state;
/* A futex too. */
static atomic_uint shift;

struct watched *watch_thread(JNIEnv *jni, jthread handle, uint64_t java_id)
{
    struct watched *own = malloc(sizeof *own);
    if (!own)
        return NULL;
    *own = (struct watched){.thread = new_weak_reference(jni, handle), .java_id = java_id, .guard = PTHREAD_MUTEX_INITIALIZER};
    for (own->next_new = newest; !atomic_compare_exchange_weak(&newest, &own->next_new, own);) {
    }
    return own;
}

static void wake_watcher(void)
{
    if (alarm_state != URGENT && atomic_exchange(&alarm_state, URGENT) == ASLEEP)
        syscall(SYS_futex, &alarm_state, FUTEX_WAKE_PRIVATE, 1);
}

void announce_wait(JNIEnv *jni, struct watched *own, jobject lock, struct wait wait)
{
    if (!own)
        return;
    if (own->lock_number != wait.lock_number) {
        jweak new = new_weak_reference(jni, lock), old = own->lock;
        pthread_mutex_lock(&own->guard);
        own->lock = new;
        own->lock_number = wait.lock_number;
        own->entered_ns = 0;
        pthread_mutex_unlock(&own->guard);
        JNI(DeleteWeakGlobalRef, old);
    }
    atomic_store_explicit(&own->kind, wait.kind, memory_order_relaxed);
    atomic_store_explicit(&own->lacks_stack, wait.lacks_stack, memory_order_relaxed);
    atomic_store_explicit(&own->since_ns, wait.since_ns, memory_order_release);
    if (!has_any_waits)
        has_any_waits = true;
    /* Any other wait ends with a release, whose thread records its own stack. */
    if (wait.kind != FOR_LOCK)
        wake_watcher();
}

void withdraw_wait(struct watched *own, uint64_t entered_ns)
{
    if (!own)
        return;
    atomic_store_explicit(&own->since_ns, 0, memory_order_release);
    atomic_store_explicit(&own->entered_ns, entered_ns, memory_order_relaxed);
}

void unwatch_thread(struct watched *own)
{
    if (own)
        own->has_ended = true;
}

static bool append(struct thread_list *list, struct watched *thread)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 64;
        struct watched **items = realloc(list->items, capacity * sizeof *items);
        if (!items)
            return false;
        list->items = items, list->capacity = capacity;
    }
    list->items[list->count++] = thread;
    return true;
}

void update_thread_list(JNIEnv *jni, struct thread_list *list)
{
    /* One that there is no room for goes unwatched. */
    for (struct watched *new = atomic_exchange(&newest, NULL); new; new = new->next_new)
        append(list, new);
    for (size_t i = list->count; i-- > 0;) {
        struct watched *thread = list->items[i];
        if (thread->has_ended) {
            list->items[i] = list->items[--list->count];
            JNI(DeleteWeakGlobalRef, thread->thread);
            JNI(DeleteWeakGlobalRef, thread->lock);
            free(thread);
        }
    }
}

jobject awaited_lock(JNIEnv *jni, struct watched *waiter, uint32_t number)
{
    pthread_mutex_lock(&waiter->guard);
    jobject lock = waiter->lock_number == number ? JNI(NewLocalRef, waiter->lock) : NULL;
    pthread_mutex_unlock(&waiter->guard);
    return lock;
}

bool take_any_waits(void)
{
    return atomic_exchange(&has_any_waits, false);
}

unsigned current_shift(void)
{
    return shift;
}

void end_shift(void)
{
    shift++;
    syscall(SYS_futex, &shift, FUTEX_WAKE_PRIVATE, 1);
    wake_watcher();
}

void sleep_until(unsigned own_shift, uint64_t earliest_ns, uint64_t latest_ns)
{
    struct timespec earliest = as_timespec(earliest_ns), latest = as_timespec(latest_ns);
    while (syscall(SYS_futex, &shift, FUTEX_WAIT_BITSET_PRIVATE, own_shift, &earliest, NULL, FUTEX_BITSET_MATCH_ANY) && errno == EINTR) {
    }
    if (atomic_compare_exchange_strong(&alarm_state, &(int){CALM}, ASLEEP))
        syscall(SYS_futex, &alarm_state, FUTEX_WAIT_BITSET_PRIVATE, ASLEEP, &latest, NULL, FUTEX_BITSET_MATCH_ANY);
    alarm_state = CALM;
}
