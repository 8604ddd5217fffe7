/* Contended monitors, `wait`, and the parks of java.util.concurrent. */
#ifndef TRACEKIT_JVM_WAITS_H
#define TRACEKIT_JVM_WAITS_H

#include <jvmti.h>

void waits_init(JNIEnv *jni);
void JNICALL on_contended_enter(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor);
void JNICALL on_contended_entered(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor);
void JNICALL on_wait(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor, jlong timeout);
void JNICALL on_waited(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor, jboolean timed_out);
void JNICALL hook_park(JNIEnv *jni, jclass hooks, jobject blocker);
void JNICALL hook_unpark(JNIEnv *jni, jclass hooks);

#endif
