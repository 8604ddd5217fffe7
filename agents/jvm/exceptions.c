#include "exceptions.h"
#include "calls.h"
#include "events.h"
#include "jvm.h"
#include "methods.h"
#include "objects.h"
#include "plan.h"
#include "threads.h"
#include <string.h>

enum { ALOAD = 25, ALOAD_0 = 42, ASTORE = 58, ASTORE_0 = 75, POP = 87, WIDE = 196 };

/* Whether the throw at `thrown_at` is of the variable in which the handler at `caught_at` keeps what it caught. */
static bool throws_what_it_caught(const unsigned char *code, jint len, jlocation caught_at, jlocation thrown_at)
{
    if (caught_at < 0 || caught_at + 1 >= len || thrown_at < 1 || thrown_at >= len || code[caught_at] == POP)
        return false;
    const unsigned char *store = code + caught_at, *throw = code + thrown_at;
    if (*store >= ASTORE_0 && *store < ASTORE_0 + 4)
        return throw[-1] == *store - ASTORE_0 + ALOAD_0;
    if (*store == ASTORE)
        return thrown_at >= 2 && throw[-2] == ALOAD && throw[-1] == store[1];
    if (*store == WIDE)
        return thrown_at >= 4 && caught_at + 4 <= len && throw[-3] == ALOAD && !memcmp(throw - 2, store + 2, 2);
    return true; /* it keeps it on the stack */
}

/* As `finally`, `synchronized` and `try` with resources do. */
static bool is_passed_on(const struct catch *latest, jmethodID thrower, jlocation thrown_at)
{
    jint len;
    unsigned char *code;
    if (thrower != latest->method || JVMTI(GetBytecodes, thrower, &len, &code) != JVMTI_ERROR_NONE)
        return false;
    bool is_same = throws_what_it_caught(code, len, latest->location, thrown_at);
    release(code);
    return is_same;
}

/* Returns the object's last catch, and puts the new one first. A handler's cleanup may throw and catch others. */
static struct catch note_catch(struct thread *thread, struct catch new)
{
    struct catch *catches = thread->catches, old = {0};
    size_t at = 0;
    while (at < KEPT_CATCHES - 1 && catches[at].object != new.object)
        at++;
    if (catches[at].object == new.object)
        old = catches[at];
    memmove(catches + 1, catches, at * sizeof *catches);
    catches[0] = new;
    return old;
}

void JNICALL on_exception(jvmtiEnv *env, JNIEnv *jni, jthread handle, jmethodID thrower, jlocation thrown_at,
                          jobject exception, jmethodID catcher, jlocation caught_at)
{
    struct thread *thread = running_thread(jni);
    if (!thread)
        return;
    bool is_everywhere = plan->settings.exceptions == EVERYWHERE, is_from_hook = thread->is_rethrowing;
    bool is_wanted = is_everywhere || is_selected(jni, thrower);
    thread->is_rethrowing = false;
    if (!is_wanted && !is_selected(jni, catcher))
        return;
    uint32_t object = object_number(exception);
    struct catch latest = note_catch(thread, (struct catch){catcher, caught_at, object});
    if (is_wanted && !is_from_hook && !is_passed_on(&latest, thrower, thrown_at)) {
        struct name name;
        settle_calls(jni, thread);
        RECORD(DETAIL, 0, TEXT(class_name_of(jni, exception, &name)));
        RECORD(THROW, object);
    }
}
