#include "synchronizers.h"
#include "jvm.h"
#include <string.h>

#define LOCKS "java/util/concurrent/locks/"

struct field {
    jclass owner;
    jfieldID id;
};

static struct field blocker_field, owner_field, outer_fields[2];

static struct field find_field(JNIEnv *jni, const char *class_name, const char *name, const char *signature)
{
    jclass owner = find_class(jni, class_name);
    jfieldID id = owner ? JNI(GetFieldID, owner, name, signature) : NULL;
    has_failed(jni);
    return (struct field){owner, id};
}

static jobject value_if_any(JNIEnv *jni, jobject object, struct field field)
{
    return field.id && JNI(IsInstanceOf, object, field.owner) ? JNI(GetObjectField, object, field.id) : NULL;
}

void synchronizers_init(JNIEnv *jni)
{
    blocker_field = find_field(jni, "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;");
    owner_field = find_field(jni, LOCKS "AbstractOwnableSynchronizer", "exclusiveOwnerThread", "Ljava/lang/Thread;");
    outer_fields[0] = find_field(jni, LOCKS "AbstractQueuedSynchronizer$ConditionObject", "this$0",
                                 "L" LOCKS "AbstractQueuedSynchronizer;");
    outer_fields[1] = find_field(jni, LOCKS "AbstractQueuedLongSynchronizer$ConditionObject", "this$0",
                                 "L" LOCKS "AbstractQueuedLongSynchronizer;");
}

jobject blocker_of(JNIEnv *jni, jthread handle)
{
    return blocker_field.id ? JNI(GetObjectField, handle, blocker_field.id) : NULL;
}

bool is_lock(JNIEnv *jni, jobject blocker, const char *class_name)
{
    if (owner_field.owner && JNI(IsInstanceOf, blocker, owner_field.owner))
        return strcmp(class_name, "java/util/concurrent/CountDownLatch$Sync") != 0;
    return strcmp(class_name, LOCKS "StampedLock") == 0;
}

jthread owner_of(JNIEnv *jni, jobject synchronizer)
{
    return value_if_any(jni, synchronizer, owner_field);
}

jobject synchronizer_of_condition(JNIEnv *jni, jobject blocker)
{
    jobject outer = value_if_any(jni, blocker, outer_fields[0]);
    return outer ? outer : value_if_any(jni, blocker, outer_fields[1]);
}
