/* A thread of the agent's own that looks at waits once they are long, so that the waiters need not. */
#ifndef TRACEKIT_JVM_WATCHER_H
#define TRACEKIT_JVM_WATCHER_H

#include <jvmti.h>

/* For each recording. The thread is started for the first, and sleeps between them. */
void start_watching(JNIEnv *jni);
/* On the calling thread: looks at every wait that is still open, as the recording ends. */
void take_last_look(JNIEnv *jni);

#endif
