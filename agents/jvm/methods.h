/* What the plan and its code say of a method that the JVM names by its jmethodID. */
#ifndef TRACEKIT_JVM_METHODS_H
#define TRACEKIT_JVM_METHODS_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

struct method_names {
    char *class_signature, *name, *descriptor;
    char *source_file; /* or NULL */
};

/* After true, the names must be released. */
bool get_method_names(JNIEnv *jni, jmethodID method, struct method_names *names);
void release_method_names(struct method_names *names);
/* Before a recording begins, whose plan may select others. */
void forget_methods(void);
/* 0 if it is not traced. */
uint32_t method_number(JNIEnv *jni, jmethodID method);
bool is_selected(JNIEnv *jni, jmethodID method);
/* Whether it is one of LockSupport's parks. */
bool is_park(JNIEnv *jni, jmethodID method);
/* Whether it is of a class in java.util.concurrent.locks. */
bool is_of_locks(JNIEnv *jni, jmethodID method);
/* Whether the frame is of a synchronized method, or inside such a block. */
bool is_synchronized_at(jvmtiFrameInfo frame);

#endif
