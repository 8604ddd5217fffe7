#include "calls.h"
#include "events.h"
#include "jvm.h"
#include "methods.h"
#include "objects.h"
#include "threads.h"
#include <stdlib.h>

/* An exception this far down may be a stack overflow. */
enum { DEEP = 256 };

/* As one function, a hook finds its thread-local variables only once. */
#define HOT __attribute__((flatten))

/* The usual result for a constructor that is called back, without going through the whole stack. */
static bool is_newest_call_nearby(JNIEnv *jni, const struct thread *thread, jint skipped)
{
    uint32_t newest = thread->calls[thread->depth - 1].method;
    for (uint32_t depth = 0; depth < thread->depth - 1; depth++)
        if (thread->calls[depth].method == newest)
            return false;
    jvmtiFrameInfo frames[32];
    jint count = 0;
    for (jint wanted = 4; wanted <= 32; wanted *= 8) {
        JVMTI(GetStackTrace, NULL, skipped, wanted, frames, &count);
        for (jint i = 0; i < count; i++)
            if (method_number(jni, frames[i].method) == newest)
                return true;
    }
    return false;
}

/* Keeps the open calls that the JVM's stack still has, less its newest `skipped` frames. */
static __attribute__((noinline)) void compare_with_stack(JNIEnv *jni, struct thread *thread, jint skipped)
{
    if (!thread->has_doubtful_calls && is_newest_call_nearby(jni, thread, skipped))
        return;
    jint count = 0;
    JVMTI(GetFrameCount, NULL, &count);
    jvmtiFrameInfo *frames = malloc(((size_t)count + 1) * sizeof *frames);
    if (frames && JVMTI(GetStackTrace, NULL, 0, count, frames, &count) == JVMTI_ERROR_NONE) {
        uint32_t alive = 0;
        while (count-- > skipped && alive < thread->depth)
            alive += method_number(jni, frames[count].method) == thread->calls[alive].method;
        unwind_to(thread, alive);
    }
    free(frames);
    thread->has_doubtful_calls = false;
}

/* If a constructor has called one that is not traced, that may have thrown, or may be calling back. */
static bool is_in_doubt(const struct thread *thread, uint32_t entered)
{
    uint32_t delegate = thread->depth ? thread->calls[thread->depth - 1].delegate : 0;
    return thread->has_doubtful_calls || (delegate && delegate != entered);
}

void settle_calls(JNIEnv *jni, struct thread *thread)
{
    if (is_in_doubt(thread, 0))
        compare_with_stack(jni, thread, 0);
}

static __attribute__((noinline)) bool grow(struct thread *thread)
{
    uint32_t capacity = thread->capacity ? 2 * thread->capacity : 16;
    struct call *calls = realloc(thread->calls, capacity * sizeof *calls);
    if (calls)
        thread->calls = calls, thread->capacity = capacity;
    return calls;
}

/* Returns whether the call is to be recorded. */
static inline bool open_call(JNIEnv *jni, jint method)
{
    enum { HOOK_AND_NEW_METHOD = 2 };
    struct thread *thread = running_thread(jni);
    if (!thread || (thread->depth == thread->capacity && !grow(thread)))
        return false;
    if (is_in_doubt(thread, (uint32_t)method))
        compare_with_stack(jni, thread, HOOK_AND_NEW_METHOD);
    thread->calls[thread->depth++] = (struct call){.method = (uint32_t)method};
    return true;
}

/* The newest open call of the method that is running, once all above it are ended. NULL if it has none. */
static inline struct call *unwind_to_call(struct thread *thread, jint method, bool is_delegating)
{
    for (uint32_t depth = thread ? thread->depth : 0; depth > 0; depth--) {
        struct call *call = &thread->calls[depth - 1];
        if (call->method == (uint32_t)method && (call->delegate != 0) == is_delegating) {
            unwind_to(thread, depth);
            return call;
        }
    }
    return NULL;
}

HOT void JNICALL hook_enter_static(JNIEnv *jni, jclass hooks, jint method)
{
    if (open_call(jni, method))
        RECORD(ENTER_STATIC, (uint32_t)method);
}

HOT void JNICALL hook_enter(JNIEnv *jni, jclass hooks, jobject receiver, jint hash, jint method)
{
    if (open_call(jni, method))
        record_call_on(jni, receiver, (uint32_t)hash, (uint32_t)method);
}

HOT void JNICALL hook_enter_untagged(JNIEnv *jni, jclass hooks, jint method)
{
    if (open_call(jni, method))
        RECORD(ENTER, 0, (uint32_t)method);
}

void JNICALL hook_delegate(JNIEnv *jni, jclass hooks, jint method, jint delegate)
{
    struct call *call = unwind_to_call(running_thread(jni), method, false);
    if (call)
        call->delegate = (uint32_t)delegate;
}

void JNICALL hook_resume(JNIEnv *jni, jclass hooks, jint method)
{
    struct call *call = unwind_to_call(running_thread(jni), method, true);
    if (call)
        call->delegate = 0;
}

HOT void JNICALL hook_exit(JNIEnv *jni, jclass hooks, jint method)
{
    struct thread *thread = running_thread(jni);
    if (unwind_to_call(thread, method, false)) {
        thread->depth--;
        MARK(EXIT);
    }
}

void JNICALL hook_unwind(JNIEnv *jni, jclass hooks, jint method)
{
    struct thread *thread = running_thread(jni);
    if (thread)
        thread->is_rethrowing = true;
    if (!unwind_to_call(thread, method, false))
        return;
    thread->has_doubtful_calls |= thread->depth >= DEEP;
    /* A constructor cannot catch what its `super(...)` throws. */
    uint32_t depth = thread->depth - 1;
    while (depth > 0 && thread->calls[depth - 1].delegate == thread->calls[depth].method)
        depth--;
    unwind_to(thread, depth);
}
