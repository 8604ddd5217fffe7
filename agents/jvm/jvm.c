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
