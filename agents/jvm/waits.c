#include "waits.h"
#include "calls.h"
#include "events.h"
#include "jvm.h"
#include "objects.h"
#include "stacks.h"
#include "threads.h"
#include <string.h>

static jclass thread_class, synchronizer_class;
static jmethodID holds_lock;
static jfieldID blocker_field;

void waits_init(JNIEnv *jni)
{
    synchronizer_class = find_class(jni, "java/util/concurrent/locks/AbstractOwnableSynchronizer");
    if (!(thread_class = find_class(jni, "java/lang/Thread")))
        return;
    holds_lock = JNI(GetStaticMethodID, thread_class, "holdsLock", "(Ljava/lang/Object;)Z");
    has_failed(jni);
    blocker_field = JNI(GetFieldID, thread_class, "parkBlocker", "Ljava/lang/Object;");
    has_failed(jni);
}

static void prepare_to_wait(JNIEnv *jni, struct thread *thread, jthread handle)
{
    settle_calls(jni, thread);
    check_name(jni, thread, handle);
}

/* Returns false if the wait is not to be recorded. */
static bool begin_on_monitor(JNIEnv *jni, struct thread *thread, jthread handle, jobject monitor, enum event event)
{
    if (thread->parks)
        return false;
    struct name name;
    prepare_to_wait(jni, thread, handle);
    uint32_t object = object_number(monitor), stack = event == BLOCK ? stack_number(jni) : 0;
    RECORD(DETAIL, stack, TEXT(class_name_of(jni, monitor, &name)));
    RECORD(event, object);
    *(event == BLOCK ? &thread->blocked_on : &thread->waiting_on) = object;
    return true;
}

void JNICALL on_contended_enter(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor)
{
    struct thread *thread = current_thread(jni);
    if (thread)
        thread->is_blocked = begin_on_monitor(jni, thread, handle, monitor, BLOCK);
}

/* The thread holds the monitor by now, so this does as little as it can. */
void JNICALL on_contended_entered(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor)
{
    struct thread *thread = current_thread(jni);
    if (thread && thread->is_blocked) {
        thread->is_blocked = false;
        RECORD(UNBLOCK, thread->blocked_on);
    }
}

/* The JVM also reports a wait that is about to be refused, and then never its end. */
static bool will_wait(JNIEnv *jni, jobject monitor, jlong timeout)
{
    bool is_owner = !holds_lock || JNI(CallStaticBooleanMethod, thread_class, holds_lock, monitor);
    /* An exception here is a `Thread.stop`, or a full stack. It stays pending, and ends the wait at once. */
    return !(*jni)->ExceptionCheck(jni) && is_owner && timeout >= 0;
}

void JNICALL on_wait(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor, jlong timeout)
{
    struct thread *thread = current_thread(jni);
    if (thread)
        thread->is_waiting = will_wait(jni, monitor, timeout) && begin_on_monitor(jni, thread, handle, monitor, WAIT);
}

/* It also reports the ends of its own waits, such as for a class's initialiser. */
void JNICALL on_waited(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor, jboolean timed_out)
{
    struct thread *thread = current_thread(jni);
    if (thread && thread->is_waiting) {
        thread->is_waiting = false;
        RECORD(WAITED, thread->waiting_on);
    }
}

/* Locks and semaphores; not conditions, latches, futures or idle pools, where a long wait is no contention. */
static bool is_lock(JNIEnv *jni, jobject blocker, const char *class_name)
{
    if (synchronizer_class && JNI(IsInstanceOf, blocker, synchronizer_class))
        return strcmp(class_name, "java/util/concurrent/CountDownLatch$Sync") != 0;
    return strcmp(class_name, "java/util/concurrent/locks/StampedLock") == 0;
}

void JNICALL hook_park(JNIEnv *jni, jclass hooks, jobject blocker)
{
    struct thread *thread = current_thread(jni);
    if (!thread || thread->parks++)
        return;
    jthread handle = NULL;
    JVMTI(GetCurrentThread, &handle);
    if (handle)
        prepare_to_wait(jni, thread, handle);
    if (handle && !blocker && blocker_field)
        blocker = JNI(GetObjectField, handle, blocker_field);
    thread->parked_on = blocker ? object_number(blocker) : 0;
    bool is_on_lock = false;
    if (blocker) {
        struct name name;
        is_on_lock = is_lock(jni, blocker, class_name_of(jni, blocker, &name));
        uint32_t stack = is_on_lock ? stack_number(jni) : 0;
        RECORD(DETAIL, stack, TEXT(name.text));
    }
    RECORD(PARK, thread->parked_on, is_on_lock);
}

void JNICALL hook_unpark(JNIEnv *jni, jclass hooks)
{
    struct thread *thread = current_thread(jni);
    if (thread && thread->parks && !--thread->parks)
        RECORD(UNPARK, thread->parked_on);
}
