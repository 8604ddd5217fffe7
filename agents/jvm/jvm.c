#include "jvm.h"

jvmtiEnv *jvmti;

bool has_failed(JNIEnv *jni)
{
    bool is_pending = (*jni)->ExceptionCheck(jni);
    (*jni)->ExceptionClear(jni);
    return is_pending;
}

jclass find_class(JNIEnv *jni, const char *name)
{
    jclass local = JNI(FindClass, name);
    jclass global = has_failed(jni) ? NULL : JNI(NewGlobalRef, local);
    JNI(DeleteLocalRef, local);
    return global;
}

jweak new_weak_reference(JNIEnv *jni, jobject object)
{
    jweak reference = JNI(NewWeakGlobalRef, object);
    if (!reference)
        has_failed(jni);
    return reference;
}

void allow_local_references(JNIEnv *jni, jint count)
{
    if (JNI(EnsureLocalCapacity, count + SPARE_REFERENCES) != JNI_OK)
        has_failed(jni);
}
