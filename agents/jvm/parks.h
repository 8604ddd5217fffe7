/* The hooks in java.util.concurrent. A thread may park several times before it gets a lock, which is one wait. */
#ifndef TRACEKIT_JVM_PARKS_H
#define TRACEKIT_JVM_PARKS_H

#include <jvmti.h>

/* Around the loop in which a synchronizer parks. A `result` above 0 means that the lock was acquired. */
void JNICALL hook_acquiring(JNIEnv *jni, jclass hooks, jboolean is_shared);
void JNICALL hook_acquired(JNIEnv *jni, jclass hooks, jint result);
/* The same for the end of a StampedLock's. */
void JNICALL hook_stamped(JNIEnv *jni, jclass hooks, jlong stamp);
/* Around each of LockSupport's parks. */
void JNICALL hook_park(JNIEnv *jni, jclass hooks, jobject blocker, jboolean is_timed);
void JNICALL hook_unpark(JNIEnv *jni, jclass hooks);
/* Around `LockSupport.unpark`, by which a holder that has released a lock wakes a waiter. */
void JNICALL hook_waking(JNIEnv *jni, jclass hooks, jthread sleeper);
void JNICALL hook_woken(JNIEnv *jni, jclass hooks);

#endif
