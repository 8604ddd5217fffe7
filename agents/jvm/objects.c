#include "objects.h"
#include "events.h"
#include "jvm.h"
#include "methods.h"
#include "names.h"
#include "plan.h"
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

static jclass class_class;
/* Numbers up to the second were given in earlier recordings. */
static _Atomic uint64_t object_count, earlier_objects;
/* Held only to number an object that other threads may have, so that all get the same number. */
static pthread_mutex_t numbering = PTHREAD_MUTEX_INITIALIZER;

void objects_init(JNIEnv *jni)
{
    class_class = find_class(jni, "java/lang/Class");
}

void forget_objects(void)
{
    earlier_objects = object_count;
}

/* 0 once all are used. */
static uint32_t next_number(void)
{
    uint64_t number = ++object_count;
    return number <= UINT32_MAX ? (uint32_t)number : 0;
}

uint32_t known_number(jobject object)
{
    jlong tag = 0;
    JVMTI(GetTag, object, &tag);
    return (uint64_t)tag > earlier_objects ? (uint32_t)tag : 0;
}

/* Sets `is_new` if it was this call that numbered it. */
static uint32_t number_once(jobject object, bool *is_new)
{
    uint32_t number = known_number(object);
    if (number)
        return number;
    pthread_mutex_lock(&numbering);
    if (!(number = known_number(object)) && (number = next_number()))
        number = (*is_new = JVMTI(SetTag, object, number) == JVMTI_ERROR_NONE) ? number : 0;
    pthread_mutex_unlock(&numbering);
    return number;
}

uint32_t object_number(jobject object)
{
    return number_once(object, &(bool){false});
}

const char *name_class(jclass type, const char *member, struct name *name)
{
    char *signature = NULL;
    JVMTI(GetClassSignature, type, &signature, NULL);
    name_from_signature(name, signature, member);
    release(signature);
    return name->text;
}

const char *class_name_of(JNIEnv *jni, jobject object, struct name *name)
{
    jclass type = JNI(GetObjectClass, object);
    return JNI(IsSameObject, type, class_class) ? name_class(object, "class", name) : name_class(type, NULL, name);
}

/* Reading a tag takes a lock in the JVM, so each platform thread remembers the receivers that it meets often. */
enum { RECEIVERS = 1024 };
static _Thread_local struct receiver {
    jweak object;
    uint32_t hash, number;
    uint32_t missed_hash; /* an object gets the slot when it misses twice running */
} *receivers;

static __attribute__((noinline)) void record_call_on_uncached(JNIEnv *jni, jobject receiver, uint32_t hash,
                                                              uint32_t method)
{
    bool is_new = false;
    uint32_t number = number_once(receiver, &is_new);
    /* Beside samples, a size here would be counted twice. */
    if (is_new && !plan->settings.sample_bytes) {
        jlong bytes = 0;
        struct name name;
        JVMTI(GetObjectSize, receiver, &bytes);
        RECORD(ENTER_NEW, (uint64_t)bytes, number, method, TEXT(class_name_of(jni, receiver, &name)));
    } else {
        RECORD(ENTER, number, method);
    }

    if (!receivers && !(receivers = calloc(RECEIVERS, sizeof *receivers)))
        return;
    struct receiver *known = &receivers[hash % RECEIVERS];
    if (known->missed_hash == hash) {
        JNI(DeleteWeakGlobalRef, known->object);
        *known = (struct receiver){.object = new_weak_reference(jni, receiver), .hash = hash, .number = number};
    } else {
        known->missed_hash = hash;
    }
}

void record_call_on(JNIEnv *jni, jobject receiver, uint32_t hash, uint32_t method)
{
    struct receiver *known = receivers ? &receivers[hash % RECEIVERS] : NULL;
    if (known && known->hash == hash && known->number > earlier_objects && JNI(IsSameObject, receiver, known->object)) {
        known->missed_hash = 0;
        RECORD(ENTER, known->number, method);
    } else {
        record_call_on_uncached(jni, receiver, hash, method);
    }
}

void forget_receivers(JNIEnv *jni)
{
    for (size_t i = 0; receivers && i < RECEIVERS; i++)
        if (receivers[i].object)
            JNI(DeleteWeakGlobalRef, receivers[i].object);
    free(receivers);
    receivers = NULL;
}

static bool is_in_selected_method(JNIEnv *jni)
{
    jmethodID method;
    jlocation location;
    return JVMTI(GetFrameLocation, NULL, 0, &method, &location) == JVMTI_ERROR_NONE && is_selected(jni, method);
}

void JNICALL on_allocation(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject object, jclass type, jlong bytes)
{
    if (plan->settings.allocations == IN_SELECTED_METHODS && !is_in_selected_method(jni))
        return;
    /* With no number, its end would never be seen. */
    uint32_t number = next_number();
    if (!number || JVMTI(SetTag, object, number) != JVMTI_ERROR_NONE)
        return;
    struct name name;
    name_class(type, NULL, &name);
    if (!plan->settings.sample_bytes) {
        RECORD(ALLOC, (uint64_t)bytes, number, TEXT(name.text));
        return;
    }
    /* The gaps between samples are exponential, so this was its chance to be one. */
    double chance = -expm1(-(double)bytes / plan->settings.sample_bytes);
    RECORD(SAMPLE, (uint64_t)((double)bytes / chance), (uint64_t)bytes, number, TEXT(name.text));
}

void JNICALL on_free(jvmtiEnv *env, jlong tag)
{
    if ((uint64_t)tag > earlier_objects)
        RECORD(FREE, (uint32_t)tag);
}

void JNICALL on_collection_start(jvmtiEnv *env)
{
    MARK(GC_START);
}

void JNICALL on_collection_end(jvmtiEnv *env)
{
    MARK(GC_END);
}
