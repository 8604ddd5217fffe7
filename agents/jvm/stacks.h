/* The stacks of waiters and holders. Each is recorded once, and then goes by its number, or by 0 if there is none. */
#ifndef TRACEKIT_JVM_STACKS_H
#define TRACEKIT_JVM_STACKS_H

#include <jvmti.h>
#include <stdint.h>

/* Before a recording begins. */
void forget_stacks(void);
uint32_t number_of_frames(JNIEnv *jni, const jvmtiFrameInfo *frames, jint count);
/* NULL is the calling thread. */
uint32_t stack_number(JNIEnv *jni, jthread thread);

#endif
