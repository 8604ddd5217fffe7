/* Threads' starts, ends and names. A virtual thread records into the stream of whichever thread carries it. */
#ifndef TRACEKIT_JVM_THREADS_H
#define TRACEKIT_JVM_THREADS_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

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
/* Ends the open calls above `depth`, as left by an exception. */
void unwind_to(struct thread *thread, uint32_t depth);
void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread handle);
void JNICALL on_thread_end(jvmtiEnv *env, JNIEnv *jni, jthread handle);

#endif
