/* Thrown exceptions. The JVM reports one again each time that a handler passes it on, which is left out. */
#ifndef TRACEKIT_JVM_EXCEPTIONS_H
#define TRACEKIT_JVM_EXCEPTIONS_H

#include <jvmti.h>

void JNICALL on_exception(jvmtiEnv *env, JNIEnv *jni, jthread handle, jmethodID thrower, jlocation thrown_at,
                          jobject exception, jmethodID catcher, jlocation caught_at);

#endif
