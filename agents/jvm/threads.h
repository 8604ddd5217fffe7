/* Threads' starts, ends and names. Files pass from thread to thread, so an event says whose the next ones are. */
#ifndef TRACEKIT_JVM_THREADS_H
#define TRACEKIT_JVM_THREADS_H

#include "watched.h"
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
    uint32_t number; /* no other thread has it, in this recording or an earlier one */
    uint32_t parks;  /* nothing else is recorded inside one */
    bool is_virtual, has_doubtful_calls, is_rethrowing, is_blocked, is_waiting;
    bool is_acquiring, is_shared; /* it is in a synchronizer's loop */
    bool is_between_parks;        /* it has woken there, and its wait goes on */
    bool is_queued;               /* that wait, or its park, is for a lock */
    uint32_t blocked_on, waiting_on, parked_on;
    struct {
        uint32_t lock, stack;
        bool is_shared;
    } sampled; /* its latest wait whose stack was taken */
    struct watched *watched;
    jweak name;
    struct catch catches[KEPT_CATCHES]; /* the latest first */
};

void threads_init(JNIEnv *jni, bool has_virtual_threads, bool is_attaching);
/* Before a recording begins: each thread starts afresh at its next event. */
void forget_threads(void);
/* Keeps the agent's own thread out of the trace. */
void ignore_thread(JNIEnv *jni, jthread handle);
uint64_t java_id_of(JNIEnv *jni, jthread handle);
/* The calling thread, whose events may be recorded next. NULL if nothing is to be recorded for it. */
struct thread *current_thread(JNIEnv *jni);
/* Likewise, for an event that cannot be part of a wait. NULL inside a park, and a wait that is between two parks ends here. */
struct thread *running_thread(JNIEnv *jni);
/* Whether the thread is inside a park, apart from its newest `skipped` frames. A full stack can keep the hook at a park's end from
 * running, and then that park is forgotten here. */
bool is_parked(JNIEnv *jni, struct thread *thread, jint skipped);
void end_parked_wait(struct thread *thread);
/* Records the thread's name, if it has changed. */
void check_name(JNIEnv *jni, struct thread *thread, jthread handle);
/* Ends the open calls above `depth`, as left by an exception. */
void unwind_to(struct thread *thread, uint32_t depth);
void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread handle);
void JNICALL on_thread_end(jvmtiEnv *env, JNIEnv *jni, jthread handle);

#endif
