/* Hands classes to the rewriter, as they are loaded or afterwards, and reports those that it leaves alone. */
#ifndef TRACEKIT_JVM_CLASSES_H
#define TRACEKIT_JVM_CLASSES_H

#include <jvmti.h>

/* Defines the hooks, and rewrites the classes that are loaded already. */
void start_rewriting(JNIEnv *jni);
/* Gives those classes their own code back. */
void stop_rewriting(JNIEnv *jni);
void report_rewriting(void);
void JNICALL on_class_prepare(jvmtiEnv *env, JNIEnv *jni, jthread handle, jclass type);
void JNICALL on_class_file(jvmtiEnv *env, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                           jobject domain, jint len, const unsigned char *bytes, jint *new_len,
                           unsigned char **new_bytes);

#endif
