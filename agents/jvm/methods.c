#include "methods.h"
#include "cache.h"
#include "jvm.h"
#include "plan.h"

bool get_method_names(JNIEnv *jni, jmethodID method, struct method_names *names)
{
    jclass owner = NULL;
    *names = (struct method_names){0};
    bool is_known = JVMTI(GetMethodDeclaringClass, method, &owner) == JVMTI_ERROR_NONE &&
                    JVMTI(GetClassSignature, owner, &names->class_signature, NULL) == JVMTI_ERROR_NONE &&
                    JVMTI(GetMethodName, method, &names->name, &names->descriptor, NULL) == JVMTI_ERROR_NONE;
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
}

enum { KNOWN = 1, SELECTED = 2, NUMBER_SHIFT = 2 };

static uint32_t facts_of(JNIEnv *jni, jmethodID method)
{
    static struct cache cache;
    _Atomic uint32_t *slot = method ? cache_slot(&cache, (uintptr_t)method) : NULL;
    uint32_t facts = slot ? *slot : 0;
    struct method_names names;
    if (facts || !get_method_names(jni, method, &names))
        return facts;
    facts = KNOWN | (plan_selects(plan, names.class_signature, names.name) ? SELECTED : 0) |
            plan_method_number(plan, names.class_signature, names.name, names.descriptor) << NUMBER_SHIFT;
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
