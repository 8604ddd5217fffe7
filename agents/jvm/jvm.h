/* Calls into the JVM, through JVMTI and JNI. */
#ifndef TRACEKIT_JVM_JVM_H
#define TRACEKIT_JVM_JVM_H

#include <jvmti.h>
#include <stdbool.h>

extern jvmtiEnv *jvmti;
#define JVMTI(function, ...) ((*jvmti)->function(jvmti, __VA_ARGS__))
#define JNI(function, ...) ((*jni)->function(jni, __VA_ARGS__))

/* Clears a pending exception, and returns whether there was one. Asking also delivers a `Thread.stop`, so on the
 * program's threads it is only for after a failure. */
bool has_failed(JNIEnv *jni);
/* A global reference, or NULL. */
jclass find_class(JNIEnv *jni, const char *name);
/* NULL if there is no memory. */
jweak new_weak_reference(JNIEnv *jni, jobject object);

enum { SPARE_REFERENCES = 32 };
/* For -Xcheck:jni, which would warn of the many local references that JVMTI has just made. */
void allow_local_references(JNIEnv *jni, jint count);

static inline void release(void *from_jvmti)
{
    JVMTI(Deallocate, from_jvmti);
}

#endif
