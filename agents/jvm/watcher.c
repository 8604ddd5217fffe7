#include "watcher.h"
#include "clock.h"
#include "events.h"
#include "holders.h"
#include "jvm.h"
#include "queues.h"
#include "stacks.h"
#include "static_fields.h"
#include "threads.h"
#include "warnings.h"
#include "watched.h"
#include <stdlib.h>

#define SHORTEST_GAP_NS MILLISECONDS(2)
#define LONGEST_GAP_NS MILLISECONDS(250)
#define LAST_LOOK_NS MILLISECONDS(2000)
/* Looks and naming are paid for with this many times the processor time that they take. */
enum { LOOK_RARITY = 50, NAMING_RARITY = 500 };
#define CREDIT_NS MILLISECONDS(1000)

/* Held for a round, whichever thread makes it. It guards all below. */
static pthread_mutex_t round_guard = PTHREAD_MUTEX_INITIALIZER;
static struct thread_list threads;
static bool has_unnamed_locks;
static uint64_t next_naming_ns;

struct open_wait {
    struct watched *waiter;
    uint64_t since_ns;
    uint32_t lock;
    enum wait_kind kind;
};

static int by_lock_and_age(const void *left, const void *right)
{
    const struct open_wait *a = left, *b = right;
    return a->lock != b->lock ? (a->lock > b->lock) - (a->lock < b->lock) : (a->since_ns > b->since_ns) - (a->since_ns < b->since_ns);
}

/* The older a hold may be, the less often. An untimed wait for a lock is looked at only in case no release ever comes. */
static uint64_t next_look_ns(const struct open_wait *wait)
{
    uint64_t looked_ns = wait->waiter->looked_ns;
    if (looked_ns < wait->since_ns)
        return wait->since_ns + MILLISECONDS(wait->kind == FOR_LOCK ? 100 : 1);
    uint64_t handed_over_ns = last_hand_over_ns(wait->lock), held_since_ns = handed_over_ns > wait->since_ns ? handed_over_ns : wait->since_ns;
    uint64_t gap_ns = looked_ns > held_since_ns ? (looked_ns - held_since_ns) / (wait->kind == FOR_LOCK ? 1 : 16) : 0;
    return looked_ns + (gap_ns < SHORTEST_GAP_NS ? SHORTEST_GAP_NS : gap_ns > LONGEST_GAP_NS ? LONGEST_GAP_NS : gap_ns);
}

static void look_at(JNIEnv *jni, const struct open_wait *wait, bool is_last)
{
    wait->waiter->looked_ns = now_ns();
    if (JNI(PushLocalFrame, SPARE_REFERENCES) != JNI_OK) {
        has_failed(jni);
        return;
    }
    jobject lock = awaited_lock(jni, wait->waiter, wait->lock);
    if (lock && wait->kind == FOR_MONITOR)
        look_for_monitor_holder(jni, lock, wait->lock, &threads, is_last);
    else if (lock)
        look_for_lock_holder(jni, lock, wait->lock);
    JNI(PopLocalFrame, NULL);
}

/* A busy lock's waits get only a sample of stacks, but one that may never end must have its own. */
static void supply_stack(JNIEnv *jni, const struct open_wait *wait)
{
    struct watched *waiter = wait->waiter;
    if (!waiter->lacks_stack || waiter->stack_ns >= wait->since_ns)
        return;
    waiter->stack_ns = now_ns();
    jthread thread = JNI(NewLocalRef, waiter->thread);
    uint32_t stack = thread ? stack_number(jni, thread) : 0;
    if (stack && waiter->since_ns == wait->since_ns)
        RECORD(WAITER_STACK, waiter->java_id, wait->lock, stack);
    JNI(DeleteLocalRef, thread);
}

/* Each lock is looked at as its oldest wait calls for. Returns when the next look is due. */
static uint64_t look_at_waits(JNIEnv *jni, bool is_last)
{
    uint64_t began_ns = now_ns(), due_ns = began_ns + LONGEST_GAP_NS;
    update_thread_list(jni, &threads);
    struct open_wait *waits = malloc(threads.count * sizeof *waits);
    size_t count = 0;
    for (size_t i = 0; waits && i < threads.count; i++) {
        struct watched *thread = threads.items[i];
        uint64_t since_ns = thread->since_ns;
        if (since_ns)
            waits[count++] = (struct open_wait){thread, since_ns, thread->lock_number, thread->kind};
    }
    if (count)
        qsort(waits, count, sizeof *waits, by_lock_and_age);
    for (size_t i = 0; i < count && now_ns() < began_ns + LAST_LOOK_NS; i++) {
        if (is_last || waits[i].since_ns + MILLISECONDS(20) <= began_ns)
            supply_stack(jni, &waits[i]);
        if (i && waits[i].lock == waits[i - 1].lock)
            continue;
        bool is_due = is_last || next_look_ns(&waits[i]) <= began_ns;
        if (is_due && waits[i].waiter->since_ns == waits[i].since_ns)
            look_at(jni, &waits[i], is_last);
        if (next_look_ns(&waits[i]) < due_ns)
            due_ns = next_look_ns(&waits[i]);
    }
    free(waits);
    return due_ns;
}

static void name_locks(JNIEnv *jni, bool is_last)
{
    has_unnamed_locks |= take_any_waits();
    if (!has_unnamed_locks || (!is_last && now_ns() < next_naming_ns))
        return;
    if (JNI(PushLocalFrame, SPARE_REFERENCES) != JNI_OK) {
        has_failed(jni);
        return;
    }
    uint64_t began_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    record_static_fields(jni);
    JNI(PopLocalFrame, NULL);
    has_unnamed_locks = false;
    next_naming_ns = now_ns() + NAMING_RARITY * (read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
}

static void JNICALL watch(jvmtiEnv *env, JNIEnv *jni, void *argument)
{
    unsigned shift = (unsigned)(uintptr_t)argument;
    for (uint64_t paid_ns = 0; shift == current_shift();) {
        uint64_t due_ns = 0;
        pthread_mutex_lock(&round_guard);
        if (shift == current_shift()) {
            uint64_t began_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
            due_ns = look_at_waits(jni, false);
            paid_ns = (paid_ns > now_ns() ? paid_ns : now_ns()) + LOOK_RARITY * (read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
            name_locks(jni, false);
        }
        pthread_mutex_unlock(&round_guard);
        uint64_t soonest_ns = now_ns() + SHORTEST_GAP_NS;
        sleep_until(shift, paid_ns > soonest_ns + CREDIT_NS ? paid_ns - CREDIT_NS : soonest_ns, due_ns);
    }
}

/* In the JVM's own group. Java's lists of threads leave an agent's out. */
static bool start_thread(JNIEnv *jni)
{
    jthreadGroup *groups;
    jint count;
    if (JVMTI(GetTopThreadGroups, &count, &groups) != JVMTI_ERROR_NONE)
        return false;
    jclass type = JNI(FindClass, "java/lang/Thread");
    jmethodID constructor = type ? JNI(GetMethodID, type, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V") : NULL;
    jstring name = constructor && count ? JNI(NewStringUTF, "tracekit watcher") : NULL;
    jthread handle = name ? JNI(NewObject, type, constructor, groups[0], name) : NULL;
    release(groups);
    if (has_failed(jni) || !handle)
        return false;
    ignore_thread(jni, handle);
    return JVMTI(RunAgentThread, handle, watch, (void *)(uintptr_t)current_shift(), JVMTI_THREAD_NORM_PRIORITY) == JVMTI_ERROR_NONE;
}

void start_watching(JNIEnv *jni)
{
    pthread_mutex_lock(&round_guard);
    /* The waits of an earlier recording may have ended unseen. */
    update_thread_list(jni, &threads);
    for (size_t i = 0; i < threads.count; i++)
        threads.items[i]->since_ns = 0;
    renew_budget_for_stops();
    /* A program that is over sooner has its locks named at its end. */
    next_naming_ns = now_ns() + MILLISECONDS(500);
    pthread_mutex_unlock(&round_guard);
    if (!start_thread(jni))
        warn("cannot start a thread; the holders of monitors will be unknown");
}

void stop_watching(JNIEnv *jni)
{
    /* At its exit, HotSpot waits 300 ms for a thread that is still in native code. */
    end_shift();
    struct timespec deadline = as_timespec(read_clock_ns(CLOCK_REALTIME) + LAST_LOOK_NS);
    if (pthread_mutex_timedlock(&round_guard, &deadline) != 0)
        return;
    look_at_waits(jni, true);
    name_locks(jni, true);
    pthread_mutex_unlock(&round_guard);
}
