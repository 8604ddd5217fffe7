/* The JVM tells a monitor's owner only with every thread stopped, and never if that is a virtual thread. But it tells one
 * thread's monitors with just that thread stopped. So likely threads are asked first, and the rest is rationed. */
#include "holders.h"
#include "clock.h"
#include "events.h"
#include "jvm.h"
#include "methods.h"
#include "stacks.h"
#include "synchronizers.h"
#include "threads.h"

enum { MAX_FRAMES = 1024, RECENT_HOLDERS = 4, OTHERS_PER_LOOK = 32 };
/* A stop is followed by this many times its length with none, and on average by at least STOP_GAP_NS. */
enum { STOP_RARITY = 200, STOP_BURST = 10 };
#define STOP_GAP_NS MILLISECONDS(100)

bool can_list_monitors;

struct stack {
    jvmtiFrameInfo frames[MAX_FRAMES];
    jint count;
};

struct search {
    JNIEnv *jni;
    jobject monitor;
    uint32_t number;
    uint64_t began_ns;
    uint64_t holder; /* Java's id, or 0 */
    uint32_t stack;
};

static bool take_stack(jthread thread, struct stack *stack)
{
    return JVMTI(GetStackTrace, thread, 0, MAX_FRAMES, stack->frames, &stack->count) == JVMTI_ERROR_NONE;
}

static void record_holder(uint32_t number, uint64_t holder, uint32_t stack, uint64_t began_ns)
{
    uint64_t took_ns = now_ns() - began_ns;
    RECORD(HOLDER, holder, number, stack, took_ns < UINT32_MAX ? took_ns : UINT32_MAX);
}

void look_for_lock_holder(JNIEnv *jni, jobject synchronizer, uint32_t number)
{
    static struct stack stack;
    uint64_t began_ns = now_ns();
    jthread owner = owner_of(jni, synchronizer);
    bool has_stack = owner && take_stack(owner, &stack);
    if (owner && JNI(IsSameObject, owner, owner_of(jni, synchronizer)))
        record_holder(number, java_id_of(jni, owner), has_stack ? number_of_frames(jni, stack.frames, stack.count) : 0, began_ns);
    else
        record_holder(number, 0, 0, began_ns);
}

/* Stops have been paid for until then. */
static uint64_t stops_paid_ns;

void renew_budget_for_stops(void)
{
    stops_paid_ns = 0;
}

static bool can_afford_stop(void)
{
    return stops_paid_ns <= now_ns() + STOP_BURST * STOP_GAP_NS;
}

static jthread owner_by_stopping(JNIEnv *jni, jobject monitor)
{
    jvmtiMonitorUsage usage = {0};
    uint64_t began_ns = now_ns();
    bool is_told = JVMTI(GetObjectMonitorUsage, monitor, &usage) == JVMTI_ERROR_NONE;
    uint64_t price_ns = STOP_RARITY * (now_ns() - began_ns);
    stops_paid_ns = (stops_paid_ns > began_ns ? stops_paid_ns : began_ns) + (price_ns > STOP_GAP_NS ? price_ns : STOP_GAP_NS);
    if (!is_told)
        return NULL;
    allow_local_references(jni, usage.waiter_count + usage.notify_waiter_count);
    release(usage.waiters);
    release(usage.notify_waiters);
    return usage.owner;
}

enum { NOT_HELD = -2, UNKNOWN_DEPTH = -1 };

/* That of the frame which has entered the monitor. */
static jint depth_of_hold(const struct search *search, jthread thread)
{
    JNIEnv *jni = search->jni;
    if (!can_list_monitors)
        return JNI(IsSameObject, thread, owner_by_stopping(jni, search->monitor)) ? UNKNOWN_DEPTH : NOT_HELD;
    jvmtiMonitorStackDepthInfo *holds;
    jint count, depth = NOT_HELD;
    if (JVMTI(GetOwnedMonitorStackDepthInfo, thread, &count, &holds) != JVMTI_ERROR_NONE)
        return NOT_HELD;
    allow_local_references(jni, count);
    for (jint i = 0; i < count; i++) {
        if (JNI(IsSameObject, holds[i].monitor, search->monitor))
            depth = holds[i].stack_depth;
        JNI(DeleteLocalRef, holds[i].monitor);
    }
    release(holds);
    return depth;
}

/* The innermost frame from `depth` on that is inside `synchronized`, or the stack's length. */
static jint first_synchronized(const struct stack *stack, jint depth)
{
    while (depth < stack->count && !is_synchronized_at(stack->frames[depth]))
        depth++;
    return depth;
}

/* The thread runs on between the questions. So its stack is taken on both sides of the one about the monitor, and only the
 * outer frames that were there both times count. They are cut at the frame that has entered the monitor, or else at one inside it. */
static bool examine(struct search *search, jthread thread)
{
    static struct stack before, after;
    /* Asking for its monitors can cost a thread its compiled frames, so a thread that can have none is spared. */
    if (!take_stack(thread, &before) || (before.count < MAX_FRAMES && first_synchronized(&before, 0) == before.count))
        return false;
    jint depth = depth_of_hold(search, thread), common = 0;
    if (depth == NOT_HELD)
        return false;
    search->holder = java_id_of(search->jni, thread);
    if (before.count == MAX_FRAMES || !take_stack(thread, &after))
        return true;
    while (common < before.count && common < after.count &&
           before.frames[before.count - 1 - common].method == after.frames[after.count - 1 - common].method)
        common++;
    jint cut = first_synchronized(&before, before.count - common);
    if (before.count == after.count && depth > cut && depth == first_synchronized(&before, depth))
        cut = depth;
    if (cut < before.count && is_synchronized_at(after.frames[after.count - before.count + cut]))
        search->stack = number_of_frames(search->jni, before.frames + cut, before.count - cut);
    return true;
}

static bool try_thread(struct search *search, struct watched *candidate)
{
    JNIEnv *jni = search->jni;
    if (!candidate || candidate->tried_ns == search->began_ns || (candidate->since_ns && candidate->lock_number == search->number))
        return false;
    candidate->tried_ns = search->began_ns;
    jthread thread = JNI(NewLocalRef, candidate->thread);
    bool is_holder = thread && examine(search, thread);
    JNI(DeleteLocalRef, thread);
    return is_holder;
}

/* The thread that was last known to have this monitor, and then those that were last found with any. */
static bool try_likely_threads(struct search *search, const struct thread_list *threads)
{
    struct watched *latest = NULL, *recent[RECENT_HOLDERS] = {0};
    uint64_t latest_ns = 0;
    for (size_t i = 0; i < threads->count; i++) {
        struct watched *thread = threads->items[i];
        uint64_t entered_ns = thread->lock_number == search->number && !thread->since_ns ? thread->entered_ns : 0;
        uint64_t had_ns = thread->held_number == search->number && thread->held_ns > entered_ns ? thread->held_ns : entered_ns;
        if (had_ns > latest_ns)
            latest = thread, latest_ns = had_ns;
        for (struct watched **place = recent; thread && thread->held_ns && place < recent + RECENT_HOLDERS; place++) {
            if (!*place || (*place)->held_ns < thread->held_ns) {
                struct watched *displaced = *place;
                *place = thread, thread = displaced;
            }
        }
    }
    bool is_found = try_thread(search, latest);
    for (size_t i = 0; i < RECENT_HOLDERS && !is_found; i++)
        is_found = try_thread(search, recent[i]);
    return is_found;
}

/* Each look goes on where the last one stopped. */
static bool try_other_threads(struct search *search, const struct thread_list *threads, bool only_blocked)
{
    static size_t cursors[2];
    size_t *cursor = &cursors[only_blocked], tries = 0;
    for (size_t seen = 0; seen < threads->count && tries < OTHERS_PER_LOOK; seen++) {
        struct watched *thread = threads->items[++*cursor % threads->count];
        if (only_blocked && (!thread->since_ns || thread->lock_number == search->number))
            continue;
        tries++;
        if (try_thread(search, thread))
            return true;
    }
    return false;
}

void look_for_monitor_holder(JNIEnv *jni, jobject monitor, uint32_t number, const struct thread_list *threads, bool may_stop_threads)
{
    struct search search = {jni, monitor, number, now_ns(), 0, 0};
    bool is_found = can_list_monitors && (try_likely_threads(&search, threads) || try_other_threads(&search, threads, true) ||
                                          try_other_threads(&search, threads, false));
    /* Even so a holder may have been missed, since the JVM lists only the monitors of a thread's newest frames. */
    bool has_asked_all = can_list_monitors && threads->count <= OTHERS_PER_LOOK;
    if (!is_found && (may_stop_threads || (!has_asked_all && can_afford_stop()))) {
        jthread owner = owner_by_stopping(jni, monitor);
        if (owner && !examine(&search, owner))
            search.holder = java_id_of(jni, owner);
    } else if (!can_list_monitors) {
        return;
    }
    for (size_t i = 0; search.holder && i < threads->count; i++)
        if (threads->items[i]->java_id == search.holder)
            threads->items[i]->held_number = number, threads->items[i]->held_ns = search.began_ns;
    record_holder(number, search.holder, search.stack, search.began_ns);
}
