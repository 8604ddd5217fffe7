#include "threads.h"
#include "events.h"
#include "gates.h"
#include "jvm.h"
#include "names.h"
#include "objects.h"
#include <stdlib.h>

static jclass virtual_class;
static jfieldID name_field;
/* Stands for a thread after its end, when the JVM may still make it wait for a monitor. */
static struct thread ended;
/* The virtual thread that this stream's last event was of, or 0. */
static _Thread_local uint32_t last_virtual_number;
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
}

static struct thread *switch_to(struct thread *thread)
{
    if (virtual_class && last_virtual_number != thread->virtual_number && RECORD(SWITCH, thread->virtual_number))
        last_virtual_number = thread->virtual_number;
    return thread;
}

/* Returns the name if it is another string than last time. */
static jstring changed_name(JNIEnv *jni, struct thread *thread, jthread handle)
{
    jstring name = name_field ? JNI(GetObjectField, handle, name_field) : NULL;
    if (!name || JNI(IsSameObject, name, thread->name))
        return NULL;
    JNI(DeleteWeakGlobalRef, thread->name);
    thread->name = JNI(NewWeakGlobalRef, name);
    return !thread->name && has_failed(jni) ? NULL : name;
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

/* A thread that was there before the agent is first seen at its first event. */
static __attribute__((noinline)) struct thread *register_thread(JNIEnv *jni)
{
    static atomic_uint thread_count;
    jthread handle = NULL;
    jvmtiThreadInfo info;
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread || JVMTI(GetCurrentThread, &handle) != JVMTI_ERROR_NONE || !handle)
        return free(thread), NULL;
    /* A native thread that is attaching runs its own constructor, and has no name at first. */
    bool is_named = changed_name(jni, thread, handle) || !name_field;
    if (!is_named || JVMTI(GetThreadInfo, handle, &info) != JVMTI_ERROR_NONE)
        return JNI(DeleteWeakGlobalRef, thread->name), free(thread), NULL;
    struct name name;
    name_from_text(&name, info.name);
    release(info.name);
    if (JVMTI(SetThreadLocalStorage, NULL, thread) != JVMTI_ERROR_NONE)
        return JNI(DeleteWeakGlobalRef, thread->name), free(thread), NULL;
    uint32_t number = ++thread_count;
    thread->virtual_number = virtual_class && JNI(IsInstanceOf, handle, virtual_class) ? number : 0;
    if (thread->virtual_number)
        may_be_virtual = true;
    else
        platform_thread = thread;
    switch_to(thread);
    RECORD(THREAD_START, number, (uint64_t)info.priority, info.is_daemon, 0, TEXT(name.text));
    return thread;
}

static __attribute__((noinline)) struct thread *look_up_thread(JNIEnv *jni)
{
    void *thread;
    if (!is_recording || JVMTI(GetThreadLocalStorage, NULL, &thread) != JVMTI_ERROR_NONE || thread == &ended)
        return NULL;
    return thread ? switch_to(thread) : register_thread(jni);
}

struct thread *current_thread(JNIEnv *jni)
{
    struct thread *known = platform_thread;
    return known && !may_be_virtual && is_recording ? known : look_up_thread(jni);
}

void unwind_to(struct thread *thread, uint32_t depth)
{
    for (; thread->depth > depth; thread->depth--)
        MARK(UNWIND);
}

void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread handle)
{
    look_up_thread(jni);
}

void JNICALL on_thread_end(jvmtiEnv *env, JNIEnv *jni, jthread handle)
{
    struct thread *thread = current_thread(jni);
    if (!thread || JVMTI(SetThreadLocalStorage, NULL, &ended) != JVMTI_ERROR_NONE)
        return;
    unwind_to(thread, 0);
    check_name(jni, thread, handle);
    MARK(THREAD_END);
    if (!thread->virtual_number) {
        platform_thread = NULL;
        forget_receivers(jni);
        disown_gate();
    }
    JNI(DeleteWeakGlobalRef, thread->name);
    free(thread->calls);
    free(thread);
}
