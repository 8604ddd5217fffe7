/* Names locks by the static fields that refer to them. */
#ifndef TRACEKIT_JVM_STATIC_FIELDS_H
#define TRACEKIT_JVM_STATIC_FIELDS_H

#include <jvmti.h>

/* Goes through every loaded class, and records each field whose object has a number, once in a recording. */
void record_static_fields(JNIEnv *jni);

#endif
