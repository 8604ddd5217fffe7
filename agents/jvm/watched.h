/* What each thread tells the watcher: that it exists, and which lock it is waiting for. */
#ifndef TRACEKIT_JVM_WATCHED_H
#define TRACEKIT_JVM_WATCHED_H

#include <jvmti.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum wait_kind { FOR_MONITOR, FOR_LOCK, FOR_LOCK_WITH_TIMEOUT };

struct wait {
    uint32_t lock_number;
    enum wait_kind kind;
    uint64_t since_ns;
    bool lacks_stack;
};

/* It outlives its thread. The watcher frees it. */
struct watched {
    jweak thread;
    uint64_t java_id;
    _Atomic uint64_t since_ns;   /* 0 unless it is waiting */
    _Atomic uint64_t entered_ns; /* when it last got a monitor after waiting */
    atomic_uint lock_number;     /* of its latest wait, as are the next two */
    _Atomic enum wait_kind kind;
    atomic_bool lacks_stack, has_ended;
    pthread_mutex_t guard; /* held to change `lock`, and to copy it */
    jweak lock;
    struct watched *next_new;

    /* The rest is the watcher's own. */
    uint64_t looked_ns; /* for the holder of the lock that it waits for */
    uint64_t stack_ns;  /* when its own stack was last taken */
    uint64_t tried_ns;  /* whether it is a holder */
    uint64_t held_ns;   /* when it was last found holding `held_number` */
    uint32_t held_number;
};

/* NULL if there is no memory. The functions below accept that. */
struct watched *watch_thread(JNIEnv *jni, jthread handle, uint64_t java_id);
void announce_wait(JNIEnv *jni, struct watched *own, jobject lock, struct wait wait);
/* `entered_ns` is when it got a monitor, and 0 for any other lock. */
void withdraw_wait(struct watched *own, uint64_t entered_ns);
void unwatch_thread(struct watched *own);

/* The rest is for the watcher. */

struct thread_list {
    struct watched **items;
    size_t count, capacity;
};

/* Adds the threads that have started, and frees those that have ended. */
void update_thread_list(JNIEnv *jni, struct thread_list *list);
/* A local reference to what it is waiting for, or NULL unless that has this number. */
jobject awaited_lock(JNIEnv *jni, struct watched *waiter, uint32_t number);
/* Whether a wait has begun since the last call. */
bool take_any_waits(void);
/* Each recording has its own watcher, which leaves when its shift ends. */
unsigned current_shift(void);
void end_shift(void);
/* Sleeps until `latest_ns`, or only until `earliest_ns` if a wait has begun whose holder must be looked for soon. The shift's end wakes it. */
void sleep_until(unsigned own_shift, uint64_t earliest_ns, uint64_t latest_ns);

#endif
