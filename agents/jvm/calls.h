/* The hooks in traced methods. Each thread keeps its open calls, so that every entry gets exactly one exit even
 * where no hook can run: the verifier allows no handler on `super(...)`, and a full stack has no room for one. */
#ifndef TRACEKIT_JVM_CALLS_H
#define TRACEKIT_JVM_CALLS_H

#include "threads.h"
#include <jvmti.h>

void JNICALL hook_enter_static(JNIEnv *jni, jclass hooks, jint method);
void JNICALL hook_enter(JNIEnv *jni, jclass hooks, jobject receiver, jint hash, jint method);
void JNICALL hook_enter_untagged(JNIEnv *jni, jclass hooks, jint method);
void JNICALL hook_delegate(JNIEnv *jni, jclass hooks, jint method, jint delegate);
void JNICALL hook_resume(JNIEnv *jni, jclass hooks, jint method);
void JNICALL hook_exit(JNIEnv *jni, jclass hooks, jint method);
void JNICALL hook_unwind(JNIEnv *jni, jclass hooks, jint method);
/* Ends the calls that an exception has left with no hook seeing it. */
void settle_calls(JNIEnv *jni, struct thread *thread);

#endif
