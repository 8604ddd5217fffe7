/* Contended monitors and `wait`, and what every wait begins with. */
#ifndef TRACEKIT_JVM_WAITS_H
#define TRACEKIT_JVM_WAITS_H

#include "names.h"
#include "threads.h"
#include <jvmti.h>

struct awaited {
    uint32_t number;
    bool is_lock; /* as a thread parks on it */
    bool is_of_jdk;
    struct name class_name;
};

void waits_init(JNIEnv *jni);
/* It is valid until the calling thread's next call. */
const struct awaited *describe_awaited(JNIEnv *jni, struct thread *thread, jobject object);
/* Records what goes before the start of an idle wait. `awaited` may be NULL. */
void prepare_idle_wait(JNIEnv *jni, struct thread *thread, const struct awaited *awaited);
/* Likewise for a wait for a lock, of which it also tells the watcher. Returns the time. */
uint64_t prepare_lock_wait(JNIEnv *jni, struct thread *thread, jobject lock, const struct awaited *awaited, enum wait_kind kind);
/* For an agent that is being attached: how many threads are waiting for a lock already. */
uint32_t count_blocked_threads(JNIEnv *jni);
void JNICALL on_contended_enter(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor);
void JNICALL on_contended_entered(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor);
void JNICALL on_wait(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor, jlong timeout);
void JNICALL on_waited(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor, jboolean timed_out);

#endif
