/* A thread of the agent's own that looks at waits once they are long, so that the waiters need not. */
#ifndef TRACEKIT_JVM_WATCHER_H
#define TRACEKIT_JVM_WATCHER_H

#include <jvmti.h>

void start_watching(JNIEnv *jni);
/* Ends the thread, and looks at every wait that is still open. */
void stop_watching(JNIEnv *jni);

#endif
