#include "threads.h"
#include "events.h"
#include "gates.h"
#include "jvm.h"
#include "methods.h"
#include "names.h"
#include "objects.h"
#include "plan.h"
#include "queues.h"
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static jclass virtual_class;
static jfieldID name_field, id_field;
static jthread ignored_thread;
/* Stands for a thread after its end, when the JVM may still make it wait for a monitor. */
static struct thread ended;
/* Threads whose numbers are no higher than the second were last seen in an earlier recording. */
static atomic_uint thread_count, earlier_threads;
/* The thread that the last event in this system thread's file was of, or 0. */
static _Thread_local uint32_t last_number;
/* Until there may be a virtual thread, the system's thread is the JVM's, which saves asking. */
static atomic_bool may_be_virtual;
static _Thread_local struct thread *platform_thread;

void threads_init(JNIEnv *jni, bool has_virtual_threads, bool is_attaching)
{
    may_be_virtual = has_virtual_threads && is_attaching;
    if (has_virtual_threads)
        virtual_class = find_class(jni, "java/lang/BaseVirtualThread");
    jclass thread_class = find_class(jni, "java/lang/Thread");
    name_field = thread_class ? JNI(GetFieldID, thread_class, "name", "Ljava/lang/String;") : NULL;
    has_failed(jni);
    id_field = thread_class ? JNI(GetFieldID, thread_class, "tid", "J") : NULL;
    has_failed(jni);
}

void forget_threads(void)
{
    earlier_threads = thread_count;
}

void ignore_thread(JNIEnv *jni, jthread handle)
{
    ignored_thread = JNI(NewGlobalRef, handle);
}

uint64_t java_id_of(JNIEnv *jni, jthread handle)
{
    return id_field ? (uint64_t)JNI(GetLongField, handle, id_field) : 0;
}

static struct thread *switch_to(struct thread *thread)
{
    if (last_number != thread->number && RECORD(SWITCH, thread->number))
        last_number = thread->number;
    return thread;
}

/* Most threads record little but their start and end, and making a file would take longer than starting them. */
static void give_up_file(void)
{
    last_number = 0;
    detach_from_file();
}

/* Returns the name if it is another string than last time. */
static jstring changed_name(JNIEnv *jni, struct thread *thread, jthread handle)
{
    jstring name = name_field ? JNI(GetObjectField, handle, name_field) : NULL;
    if (!name || JNI(IsSameObject, name, thread->name))
        return NULL;
    JNI(DeleteWeakGlobalRef, thread->name);
    return (thread->name = new_weak_reference(jni, name)) ? name : NULL;
}

void check_name(JNIEnv *jni, struct thread *thread, jthread handle)
{
    jvmtiThreadInfo info;
    struct name name;
    if (changed_name(jni, thread, handle) && JVMTI(GetThreadInfo, handle, &info) == JVMTI_ERROR_NONE) {
        RECORD(THREAD_NAME, TEXT(name_from_text(&name, info.name)));
        release(info.name);
    }
}

static void free_thread(JNIEnv *jni, struct thread *thread)
{
    if (platform_thread == thread)
        platform_thread = NULL;
    unwatch_thread(thread->watched);
    JNI(DeleteWeakGlobalRef, thread->name);
    free(thread->calls);
    free(thread);
}

/* A thread that was there before the recording is first seen at its first event. */
static __attribute__((noinline)) struct thread *register_thread(JNIEnv *jni)
{
    jthread handle = NULL;
    jvmtiThreadInfo info;
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread || JVMTI(GetCurrentThread, &handle) != JVMTI_ERROR_NONE || !handle || JNI(IsSameObject, handle, ignored_thread))
        return free(thread), NULL;
    /* A native thread that is attaching runs its own constructor, and has no name at first. */
    bool is_named = changed_name(jni, thread, handle) || !name_field;
    if (!is_named || JVMTI(GetThreadInfo, handle, &info) != JVMTI_ERROR_NONE)
        return free_thread(jni, thread), NULL;
    struct name name;
    name_from_text(&name, info.name);
    release(info.name);
    if (JVMTI(SetThreadLocalStorage, NULL, thread) != JVMTI_ERROR_NONE)
        return free_thread(jni, thread), NULL;
    uint64_t java_id = java_id_of(jni, handle);
    thread->number = ++thread_count;
    thread->watched = plan->settings.waits ? watch_thread(jni, handle, java_id) : NULL;
    thread->is_virtual = virtual_class && JNI(IsInstanceOf, handle, virtual_class);
    if (thread->is_virtual)
        may_be_virtual = true;
    else
        platform_thread = thread;
    switch_to(thread);
    RECORD(THREAD_IDS, java_id, thread->is_virtual ? 0 : (uint64_t)syscall(SYS_gettid));
    RECORD(THREAD_START, thread->number, (uint64_t)info.priority, info.is_daemon, 0, TEXT(name.text));
    return thread;
}

static __attribute__((noinline)) struct thread *look_up_thread(JNIEnv *jni)
{
    void *stored;
    if (!is_recording || JVMTI(GetThreadLocalStorage, NULL, &stored) != JVMTI_ERROR_NONE || stored == &ended)
        return NULL;
    struct thread *thread = stored;
    if (thread && thread->number > earlier_threads)
        return switch_to(thread);
    if (thread && JVMTI(SetThreadLocalStorage, NULL, NULL) == JVMTI_ERROR_NONE)
        free_thread(jni, thread);
    return register_thread(jni);
}

struct thread *current_thread(JNIEnv *jni)
{
    struct thread *known = platform_thread;
    bool is_ready = known && !may_be_virtual && is_recording && known->number == last_number && last_number > earlier_threads;
    return is_ready ? known : look_up_thread(jni);
}

static void forget_parked_wait(struct thread *thread)
{
    if (thread->is_queued) {
        leave_queue(thread->parked_on);
        withdraw_wait(thread->watched, 0);
    }
    thread->is_between_parks = thread->is_queued = false;
}

__attribute__((noinline)) bool is_parked(JNIEnv *jni, struct thread *thread, jint skipped)
{
    jvmtiFrameInfo frames[32];
    jint count;
    if (JVMTI(GetStackTrace, NULL, skipped, sizeof frames / sizeof *frames, frames, &count) != JVMTI_ERROR_NONE)
        return true;
    for (jint i = 0; i < count; i++)
        if (is_park(jni, frames[i].method))
            return true;
    forget_parked_wait(thread);
    thread->parks = 0, thread->is_acquiring = false;
    return false;
}

struct thread *running_thread(JNIEnv *jni)
{
    struct thread *thread = current_thread(jni);
    if (!thread || (thread->parks && is_parked(jni, thread, 0)))
        return NULL;
    if (thread->is_between_parks)
        end_parked_wait(thread);
    return thread;
}

__attribute__((noinline)) void end_parked_wait(struct thread *thread)
{
    RECORD(UNPARK, thread->parked_on);
    forget_parked_wait(thread);
}

void unwind_to(struct thread *thread, uint32_t depth)
{
    for (; thread->depth > depth; thread->depth--)
        MARK(UNWIND);
}

void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread handle)
{
    struct thread *thread = look_up_thread(jni);
    if (thread && !thread->is_virtual)
        give_up_file();
}

/* It is also called between recordings, to free what an earlier one has left. */
void JNICALL on_thread_end(jvmtiEnv *env, JNIEnv *jni, jthread handle)
{
    void *stored = current_thread(jni);
    bool is_recorded = stored;
    if (!is_recorded)
        JVMTI(GetThreadLocalStorage, NULL, &stored);
    struct thread *thread = stored;
    if (!thread || thread == &ended || JVMTI(SetThreadLocalStorage, NULL, &ended) != JVMTI_ERROR_NONE)
        return;
    if (is_recorded) {
        unwind_to(thread, 0);
        check_name(jni, thread, handle);
        MARK(THREAD_END);
    }
    if (!thread->is_virtual) {
        give_up_file();
        forget_receivers(jni);
        disown_gate();
    }
    free_thread(jni, thread);
}
