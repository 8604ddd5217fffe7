/* Objects' numbers, allocations and frees, and garbage collections. An object's JVMTI tag is its number. */
#ifndef TRACEKIT_JVM_OBJECTS_H
#define TRACEKIT_JVM_OBJECTS_H

#include "names.h"
#include <jvmti.h>
#include <stdint.h>

void objects_init(JNIEnv *jni);
/* Before a recording begins: no object has a number any more. */
void forget_objects(void);
/* 0 if it has none. */
uint32_t known_number(jobject object);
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

#endif
