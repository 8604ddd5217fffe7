/* What the agent knows of java.util.concurrent's insides. A thread parks on a synchronizer, which a lock has in a field. */
#ifndef TRACEKIT_JVM_SYNCHRONIZERS_H
#define TRACEKIT_JVM_SYNCHRONIZERS_H

#include <jvmti.h>
#include <stdbool.h>

void synchronizers_init(JNIEnv *jni);
/* What the thread is parked on, or NULL. */
jobject blocker_of(JNIEnv *jni, jthread handle);
/* Locks and semaphores; not conditions, latches, futures or idle pools, where a long wait is no contention. */
bool is_lock(JNIEnv *jni, jobject blocker, const char *class_name);
/* NULL if it is free, or is held by readers, or is of a kind that has no owner. */
jthread owner_of(JNIEnv *jni, jobject synchronizer);
/* NULL if it is no condition. */
jobject synchronizer_of_condition(JNIEnv *jni, jobject blocker);

#endif
