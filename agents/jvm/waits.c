#include "waits.h"
#include "calls.h"
#include "clock.h"
#include "events.h"
#include "jvm.h"
#include "objects.h"
#include "queues.h"
#include "stacks.h"
#include "synchronizers.h"
#include <string.h>

static jclass thread_class;
static jmethodID holds_lock;

void waits_init(JNIEnv *jni)
{
    if ((thread_class = find_class(jni, "java/lang/Thread")))
        holds_lock = JNI(GetStaticMethodID, thread_class, "holdsLock", "(Ljava/lang/Object;)Z");
    has_failed(jni);
}

const struct awaited *describe_awaited(JNIEnv *jni, struct thread *thread, jobject object)
{
    static _Thread_local struct awaited latest;
    /* Reading a tag takes a lock in the JVM. */
    const struct watched *own = thread->watched;
    bool is_as_before = own && own->lock && JNI(IsSameObject, object, own->lock);
    uint32_t number = is_as_before ? own->lock_number : object_number(object);
    if (!number || number != latest.number) {
        latest.number = number;
        latest.is_lock = is_lock(jni, object, class_name_of(jni, object, &latest.class_name));
        latest.is_of_jdk = !strncmp(latest.class_name.text, "java/", strlen("java/"));
    }
    return &latest;
}

static void check_own_name(JNIEnv *jni, struct thread *thread)
{
    jthread handle;
    if (JVMTI(GetCurrentThread, &handle) == JVMTI_ERROR_NONE && handle)
        check_name(jni, thread, handle);
}

void prepare_idle_wait(JNIEnv *jni, struct thread *thread, const struct awaited *awaited)
{
    settle_calls(jni, thread);
    check_own_name(jni, thread);
    if (awaited)
        RECORD(DETAIL, 0, TEXT(awaited->class_name.text));
}

uint64_t prepare_lock_wait(JNIEnv *jni, struct thread *thread, jobject lock, const struct awaited *awaited, enum wait_kind kind)
{
    settle_calls(jni, thread);
    uint64_t time_ns = now_ns();
    bool is_shared = kind != FOR_MONITOR && thread->is_acquiring && thread->is_shared, is_timed = kind == FOR_LOCK_WITH_TIMEOUT;
    bool has_sample = thread->sampled.lock == awaited->number && thread->sampled.is_shared == is_shared;
    bool has_own_stack = can_afford_stack(awaited->number, time_ns) || !has_sample;
    if (has_own_stack) {
        check_own_name(jni, thread);
        thread->sampled.lock = awaited->number, thread->sampled.is_shared = is_shared;
        thread->sampled.stack = stack_number(jni, NULL);
    }
    /* Readers take the class from the file's last wait for a lock. A virtual thread's may be in another file. */
    if (has_own_stack || thread->is_virtual)
        RECORD(DETAIL, has_own_stack ? thread->sampled.stack : 0, TEXT(awaited->class_name.text));
    if (is_shared || is_timed || !has_own_stack)
        RECORD(WAIT_MODE, is_shared, is_timed, false, has_own_stack ? 0 : thread->sampled.stack);
    announce_wait(jni, thread->watched, lock, (struct wait){awaited->number, kind, time_ns, !has_own_stack});
    return time_ns;
}

static bool is_blocked(JNIEnv *jni, jthread handle)
{
    jint state = 0;
    struct name name;
    JVMTI(GetThreadState, handle, &state);
    jobject blocker = state & JVMTI_THREAD_STATE_PARKED ? blocker_of(jni, handle) : NULL;
    return state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER || (blocker && is_lock(jni, blocker, class_name_of(jni, blocker, &name)));
}

uint32_t count_blocked_threads(JNIEnv *jni)
{
    jthread *handles;
    jint count;
    uint32_t blocked = 0;
    if (JVMTI(GetAllThreads, &count, &handles) != JVMTI_ERROR_NONE)
        return 0;
    allow_local_references(jni, 3 * count);
    for (jint i = 0; i < count; i++)
        blocked += is_blocked(jni, handles[i]);
    release(handles);
    return blocked;
}

void JNICALL on_contended_enter(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor)
{
    struct thread *thread = running_thread(jni);
    if (!thread)
        return;
    const struct awaited *awaited = describe_awaited(jni, thread, monitor);
    prepare_lock_wait(jni, thread, monitor, awaited, FOR_MONITOR);
    thread->is_blocked = true, thread->blocked_on = awaited->number;
    RECORD(BLOCK, thread->blocked_on);
}

/* The thread holds the monitor by now, so this does as little as it can. */
void JNICALL on_contended_entered(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor)
{
    struct thread *thread = current_thread(jni);
    if (thread && thread->is_blocked) {
        thread->is_blocked = false;
        RECORD(UNBLOCK, thread->blocked_on);
        uint64_t time_ns = now_ns();
        note_hand_over(thread->blocked_on, time_ns);
        withdraw_wait(thread->watched, time_ns);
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
    struct thread *thread = running_thread(jni);
    if (!thread || !(thread->is_waiting = will_wait(jni, monitor, timeout)))
        return;
    const struct awaited *awaited = describe_awaited(jni, thread, monitor);
    prepare_idle_wait(jni, thread, awaited);
    if (thread_class && JNI(IsInstanceOf, monitor, thread_class))
        RECORD(WAIT_MODE, false, false, true, 0);
    RECORD(WAIT, thread->waiting_on = awaited->number);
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
