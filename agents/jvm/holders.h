/* Finds the thread that holds a lock, and its stack. Only the watcher calls these. */
#ifndef TRACEKIT_JVM_HOLDERS_H
#define TRACEKIT_JVM_HOLDERS_H

#include "watched.h"

/* Whether the JVM lists the monitors of one thread, which it does only for an agent that started with it. */
extern bool can_list_monitors;

void renew_budget_for_stops(void);

/* Each records what it has found. */
void look_for_lock_holder(JNIEnv *jni, jobject synchronizer, uint32_t number);
/* `may_stop_threads` overrides the budget for that. */
void look_for_monitor_holder(JNIEnv *jni, jobject monitor, uint32_t number, const struct thread_list *threads, bool may_stop_threads);

#endif
