/* Thrown exceptions. The JVM reports one again each time that a handler passes it on, which is left out. */
#include "agent.h"
#include "events.h"

/* As `finally`, `synchronized` and `try` with resources do. A loop may throw one object many times, though. */
static bool is_passed_on(const struct thread *thread, uint32_t object, jmethodID thrower, jlocation thrown_at)
{
    bool is_same_place = thrower == thread->last_throw.thrower && thrown_at == thread->last_throw.thrown_at;
    return object && object == thread->last_throw.object && thrower == thread->last_throw.catcher &&
           thrown_at >= thread->last_throw.caught_at && !is_same_place;
}

void JNICALL on_exception(jvmtiEnv *env, JNIEnv *jni, jthread handle, jmethodID thrower, jlocation thrown_at,
                          jobject exception, jmethodID catcher, jlocation caught_at)
{
    struct thread *thread = current_thread(jni);
    if (!thread || thread->parks)
        return;
    bool is_wanted = plan->settings.exceptions == EVERYWHERE || is_selected(jni, thrower);
    uint32_t object = is_wanted ? object_number(exception) : 0;
    if (is_wanted && !thread->is_rethrowing && !is_passed_on(thread, object, thrower, thrown_at)) {
        struct name name;
        settle_calls(jni, thread);
        RECORD(DETAIL, 0, TEXT(class_name_of(jni, exception, &name)));
        RECORD(THROW, object);
    }
    thread->is_rethrowing = false;
    thread->last_throw.object = object;
    thread->last_throw.thrower = thrower, thread->last_throw.thrown_at = thrown_at;
    thread->last_throw.catcher = catcher, thread->last_throw.caught_at = caught_at;
}
