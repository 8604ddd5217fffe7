#include "parks.h"
#include "events.h"
#include "jvm.h"
#include "methods.h"
#include "objects.h"
#include "queues.h"
#include "stacks.h"
#include "synchronizers.h"
#include "threads.h"
#include "waits.h"

enum { HOOK_AND_LOCK_SUPPORT = 2 };

void JNICALL hook_acquiring(JNIEnv *jni, jclass hooks, jboolean is_shared)
{
    struct thread *thread = running_thread(jni);
    if (thread)
        thread->is_acquiring = true, thread->is_shared = is_shared;
}

void JNICALL hook_acquired(JNIEnv *jni, jclass hooks, jint result)
{
    struct thread *thread = current_thread(jni);
    if (!thread || thread->parks)
        return;
    thread->is_acquiring = false;
    if (!thread->is_between_parks)
        return;
    if (result <= 0 && thread->is_queued)
        MARK(GAVE_UP);
    end_parked_wait(thread);
}

void JNICALL hook_stamped(JNIEnv *jni, jclass hooks, jlong stamp)
{
    enum { TIMED_OUT, INTERRUPTED };
    hook_acquired(jni, hooks, stamp != TIMED_OUT && stamp != INTERRUPTED);
}

void JNICALL hook_park(JNIEnv *jni, jclass hooks, jobject blocker, jboolean is_timed)
{
    struct thread *thread = current_thread(jni);
    if (!thread)
        return;
    bool is_nested = thread->parks && is_parked(jni, thread, HOOK_AND_LOCK_SUPPORT);
    thread->parks++;
    if (is_nested)
        return;
    if (thread->is_between_parks) {
        thread->is_between_parks = false;
        return;
    }
    jthread handle;
    if (!blocker && JVMTI(GetCurrentThread, &handle) == JVMTI_ERROR_NONE && handle)
        blocker = blocker_of(jni, handle);
    const struct awaited *awaited = blocker ? describe_awaited(jni, thread, blocker) : NULL;
    thread->parked_on = awaited ? awaited->number : 0;
    /* A synchronizer of the program's own that lets many through is nearly always a latch. */
    thread->is_queued = awaited && awaited->is_lock && (awaited->is_of_jdk || !(thread->is_acquiring && thread->is_shared));
    if (thread->is_queued)
        join_queue(awaited->number, prepare_lock_wait(jni, thread, blocker, awaited, is_timed ? FOR_LOCK_WITH_TIMEOUT : FOR_LOCK));
    else
        prepare_idle_wait(jni, thread, awaited);
    RECORD(PARK, thread->parked_on, thread->is_queued);
}

void JNICALL hook_unpark(JNIEnv *jni, jclass hooks)
{
    struct thread *thread = current_thread(jni);
    if (!thread || !thread->parks || --thread->parks)
        return;
    if (thread->is_acquiring)
        thread->is_between_parks = true;
    else
        end_parked_wait(thread);
}

/* The number of the lock in whose queue it is, if that has waiters. One that was signalled is still parked on its condition. */
static uint32_t queue_of(JNIEnv *jni, jthread sleeper)
{
    jobject blocker = blocker_of(jni, sleeper);
    uint32_t number = blocker ? known_number(blocker) : 0;
    if (number && !has_queue(number) && (blocker = synchronizer_of_condition(jni, blocker)))
        number = known_number(blocker);
    return has_queue(number) ? number : 0;
}

/* Other code may unpark a waiter too, and waking a virtual thread may wake a carrier in turn. */
static bool is_woken_by_lock(JNIEnv *jni)
{
    jmethodID caller;
    jlocation location;
    return JVMTI(GetFrameLocation, NULL, HOOK_AND_LOCK_SUPPORT, &caller, &location) == JVMTI_ERROR_NONE && is_of_locks(jni, caller);
}

static _Thread_local bool owes_stack;

void JNICALL hook_waking(JNIEnv *jni, jclass hooks, jthread sleeper)
{
    uint32_t lock = sleeper && may_any_release_be_due() ? queue_of(jni, sleeper) : 0;
    struct thread *thread = lock && is_release_due(lock) ? current_thread(jni) : NULL;
    /* A waiter wakes the next when it gives up, and a reader does when it gets in. */
    if (thread && !thread->parks && !thread->is_acquiring && is_woken_by_lock(jni)) {
        note_release(lock);
        owes_stack = RECORD(RELEASE, lock);
    }
}

/* The waiter is on its way by now, so the stack costs it nothing. */
void JNICALL hook_woken(JNIEnv *jni, jclass hooks)
{
    if (owes_stack && is_woken_by_lock(jni) && current_thread(jni)) {
        owes_stack = false;
        RECORD(RELEASE_STACK, stack_number(jni, NULL));
    }
}
