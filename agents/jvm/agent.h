/* The JVM agent's parts, as they see each other. Of tracekit, they use only the public header. */
#ifndef TRACEKIT_JVM_AGENT_H
#define TRACEKIT_JVM_AGENT_H

#include "rust.h"
#include <jvmti.h>
#include <stdatomic.h>

/* agent.c */

extern jvmtiEnv *jvmti;
extern struct plan *plan;
#define JVMTI(function, ...) ((*jvmti)->function(jvmti, __VA_ARGS__))
#define JNI(function, ...) ((*jni)->function(jni, __VA_ARGS__))

/* On standard error, and in the trace if there is one. */
__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);
/* Clears a pending exception, and returns whether there was one. Asking also delivers a `Thread.stop`, so on the
 * program's threads it is only for after a failure. */
bool has_failed(JNIEnv *jni);
/* A global reference, or NULL. */
jclass find_class(JNIEnv *jni, const char *name);

static inline void release(void *from_jvmti)
{
    JVMTI(Deallocate, from_jvmti);
}

/* threads.c */

struct call {
    uint32_t method;
    uint32_t delegate; /* while a constructor is in `super(...)` or `this(...)`, the one that it has called */
};

struct catch {
    jmethodID method;
    jlocation location;
    uint32_t object;
};

enum { KEPT_CATCHES = 16 };

/* A platform thread or a virtual one. Only that thread uses it. */
struct thread {
    struct call *calls;
    uint32_t depth, capacity;
    uint32_t virtual_number; /* 0 for a platform thread */
    uint32_t parks;          /* nothing else is recorded inside one */
    bool has_doubtful_calls, is_rethrowing, is_blocked, is_waiting;
    uint32_t blocked_on, waiting_on, parked_on;
    jweak name;
    struct catch catches[KEPT_CATCHES]; /* the latest first */
};

void threads_init(JNIEnv *jni, bool has_virtual_threads, bool is_attaching);
/* The calling thread, whose events may be recorded next. NULL if nothing is to be recorded for it. */
struct thread *current_thread(JNIEnv *jni);
/* Records the thread's name, if it has changed. */
void check_name(JNIEnv *jni, struct thread *thread, jthread handle);
void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread handle);
void JNICALL on_thread_end(jvmtiEnv *env, JNIEnv *jni, jthread handle);

/* calls.c */

void JNICALL hook_enter_static(JNIEnv *jni, jclass hooks, jint method);
void JNICALL hook_enter(JNIEnv *jni, jclass hooks, jobject receiver, jint hash, jint method);
void JNICALL hook_enter_untagged(JNIEnv *jni, jclass hooks, jint method);
void JNICALL hook_delegate(JNIEnv *jni, jclass hooks, jint method, jint delegate);
void JNICALL hook_resume(JNIEnv *jni, jclass hooks, jint method);
void JNICALL hook_exit(JNIEnv *jni, jclass hooks, jint method);
void JNICALL hook_unwind(JNIEnv *jni, jclass hooks, jint method);
/* Ends the calls that an exception has left with no hook seeing it. */
void settle_calls(JNIEnv *jni, struct thread *thread);
void unwind_to(struct thread *thread, uint32_t depth);

/* waits.c */

void waits_init(JNIEnv *jni);
void JNICALL on_contended_enter(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor);
void JNICALL on_contended_entered(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor);
void JNICALL on_wait(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor, jlong timeout);
void JNICALL on_waited(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject monitor, jboolean timed_out);
void JNICALL hook_park(JNIEnv *jni, jclass hooks, jobject blocker);
void JNICALL hook_unpark(JNIEnv *jni, jclass hooks);

/* exceptions.c */

void JNICALL on_exception(jvmtiEnv *env, JNIEnv *jni, jthread handle, jmethodID thrower, jlocation thrown_at,
                          jobject exception, jmethodID catcher, jlocation caught_at);

/* objects.c */

void objects_init(JNIEnv *jni);
/* Gives the object a number if it has none. 0 if that fails. */
uint32_t object_number(jobject object);
const char *name_class(jclass type, const char *member, struct name *name);
/* For a `Class`, that class and `.class`. */
const char *class_name_of(JNIEnv *jni, jobject object, struct name *name);
/* Records the start of a call on `receiver`, whose identity hash is `hash`. */
void record_call_on(JNIEnv *jni, jobject receiver, uint32_t hash, uint32_t method);
/* For a platform thread that ends. */
void forget_receivers(JNIEnv *jni);
void JNICALL on_allocation(jvmtiEnv *env, JNIEnv *jni, jthread handle, jobject object, jclass type, jlong bytes);
void JNICALL on_free(jvmtiEnv *env, jlong tag);
void JNICALL on_collection_start(jvmtiEnv *env);
void JNICALL on_collection_end(jvmtiEnv *env);

/* methods.c */

struct method_names {
    char *class_signature, *name, *descriptor;
};

/* After true, the names must be released. */
bool get_method_names(JNIEnv *jni, jmethodID method, struct method_names *names);
void release_method_names(struct method_names *names);
/* 0 if it is not traced. */
uint32_t method_number(JNIEnv *jni, jmethodID method);
bool is_selected(JNIEnv *jni, jmethodID method);

/* stacks.c */

/* The number of the calling thread's stack, which is recorded if it is new. 0 for none. */
uint32_t stack_number(JNIEnv *jni);

/* classes.c */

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
