/* The stacks of threads that wait. Each is recorded once, and then goes by its number. */
#ifndef TRACEKIT_JVM_STACKS_H
#define TRACEKIT_JVM_STACKS_H

#include <jvmti.h>
#include <stdint.h>

/* The number of the calling thread's stack, which is recorded if it is new. 0 for none. */
uint32_t stack_number(JNIEnv *jni);

#endif
