#include "methods.h"
#include "cache.h"
#include "jvm.h"
#include "plan.h"
#include "rewriter.h"
#include <string.h>

bool get_method_names(JNIEnv *jni, jmethodID method, struct method_names *names)
{
    jclass owner = NULL;
    *names = (struct method_names){0};
    bool is_known = JVMTI(GetMethodDeclaringClass, method, &owner) == JVMTI_ERROR_NONE &&
                    JVMTI(GetClassSignature, owner, &names->class_signature, NULL) == JVMTI_ERROR_NONE &&
                    JVMTI(GetMethodName, method, &names->name, &names->descriptor, NULL) == JVMTI_ERROR_NONE;
    if (is_known)
        JVMTI(GetSourceFileName, owner, &names->source_file);
    JNI(DeleteLocalRef, owner);
    if (!is_known)
        release_method_names(names);
    return is_known;
}

void release_method_names(struct method_names *names)
{
    release(names->class_signature);
    release(names->name);
    release(names->descriptor);
    release(names->source_file);
}

enum { KNOWN = 1, SELECTED = 2, OF_LOCKS = 4, PARKS = 8, NUMBER_SHIFT = 4 };

#define LOCKS "Ljava/util/concurrent/locks/"

static struct cache method_facts, frame_facts;

void forget_methods(void)
{
    clear_cache(&method_facts);
    clear_cache(&frame_facts);
}

static uint32_t facts_of(JNIEnv *jni, jmethodID method)
{
    _Atomic uint32_t *slot = method ? cache_slot(&method_facts, (uintptr_t)method) : NULL;
    uint32_t facts = slot ? *slot : 0;
    struct method_names names;
    if (facts || !get_method_names(jni, method, &names))
        return facts;
    facts = KNOWN | (plan_selects(plan, names.class_signature, names.name) ? SELECTED : 0) |
            plan_method_number(plan, names.class_signature, names.name, names.descriptor) << NUMBER_SHIFT;
    if (!strncmp(names.class_signature, LOCKS, sizeof LOCKS - 1))
        facts |= OF_LOCKS | (!strcmp(names.class_signature, LOCKS "LockSupport;") && !strncmp(names.name, "park", 4) ? PARKS : 0);
    release_method_names(&names);
    if (slot)
        *slot = facts;
    return facts;
}

uint32_t method_number(JNIEnv *jni, jmethodID method)
{
    return facts_of(jni, method) >> NUMBER_SHIFT;
}

bool is_selected(JNIEnv *jni, jmethodID method)
{
    return facts_of(jni, method) & SELECTED;
}

bool is_park(JNIEnv *jni, jmethodID method)
{
    return facts_of(jni, method) & PARKS;
}

bool is_of_locks(JNIEnv *jni, jmethodID method)
{
    return facts_of(jni, method) & OF_LOCKS;
}

static bool reads_as_synchronized(jvmtiFrameInfo frame)
{
    enum { SYNCHRONIZED_METHOD = 0x20 };
    jint modifiers = 0, len;
    unsigned char *code;
    JVMTI(GetMethodModifiers, frame.method, &modifiers);
    if (modifiers & SYNCHRONIZED_METHOD)
        return true;
    if (frame.location < 0 || JVMTI(GetBytecodes, frame.method, &len, &code) != JVMTI_ERROR_NONE)
        return false;
    bool is_inside = is_in_synchronized_block(code, (size_t)len, (size_t)frame.location);
    release(code);
    return is_inside;
}

bool is_synchronized_at(jvmtiFrameInfo frame)
{
    enum { OUTSIDE = 1, INSIDE };
    _Atomic uint32_t *slot = cache_slot(&frame_facts, mix(mix((uintptr_t)frame.method) ^ (uint64_t)frame.location) | 1);
    uint32_t place = slot && *slot ? *slot : reads_as_synchronized(frame) ? INSIDE : OUTSIDE;
    if (slot)
        *slot = place;
    return place == INSIDE;
}
