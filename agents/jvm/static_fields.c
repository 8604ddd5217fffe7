#include "static_fields.h"
#include "cache.h"
#include "events.h"
#include "jvm.h"
#include "objects.h"
#include <string.h>

enum { STATIC = 0x8, FINAL = 0x10 };

#define CONCURRENT "Ljava/util/concurrent/"
#define READ_WRITE CONCURRENT "locks/ReentrantReadWriteLock"

/* These keep what threads park on in a field `sync`. The first signature is the class's, and the second the field's. */
static const char *const lock_signatures[][2] = {
    {CONCURRENT "locks/ReentrantLock;", CONCURRENT "locks/ReentrantLock$Sync;"},
    {CONCURRENT "Semaphore;", CONCURRENT "Semaphore$Sync;"},
    {READ_WRITE ";", READ_WRITE "$Sync;"},
    {READ_WRITE "$ReadLock;", READ_WRITE "$Sync;"},
    {READ_WRITE "$WriteLock;", READ_WRITE "$Sync;"},
};
enum { LOCK_CLASSES = sizeof lock_signatures / sizeof *lock_signatures };

/* Those that the program has initialised. */
struct lock_classes {
    jclass types[LOCK_CLASSES];
    jfieldID fields[LOCK_CLASSES];
};

static bool has_status(jclass type, jint wanted)
{
    jint status = 0;
    JVMTI(GetClassStatus, type, &status);
    return status & wanted;
}

static void note_if_lock(JNIEnv *jni, jclass type, struct lock_classes *locks)
{
    char *signature;
    if (JVMTI(GetClassSignature, type, &signature, NULL) != JVMTI_ERROR_NONE)
        return;
    for (size_t i = 0; i < LOCK_CLASSES; i++) {
        if (!strcmp(signature, lock_signatures[i][0]) && has_status(type, JVMTI_CLASS_STATUS_INITIALIZED)) {
            locks->types[i] = type, locks->fields[i] = JNI(GetFieldID, type, "sync", lock_signatures[i][1]);
            has_failed(jni);
        }
    }
    release(signature);
}

static void record_if_numbered(jobject object, jclass type, const char *field, bool is_final)
{
    static struct cache recorded;
    uint32_t number = object ? known_number(object) : 0;
    if (!number)
        return;
    struct name name;
    uint64_t hash = number;
    for (const char *letter = name_class(type, field, &name); *letter; letter++)
        hash = mix(hash) ^ (unsigned char)*letter;
    _Atomic uint32_t *slot = cache_slot(&recorded, mix(hash) | 1);
    if ((!slot || !*slot) && RECORD(STATIC_FIELD, number, is_final, TEXT(name.text)) && slot)
        *slot = 1;
}

static void record_field(JNIEnv *jni, jclass type, jfieldID field, const struct lock_classes *locks)
{
    jint modifiers = 0;
    char *name, *signature;
    JVMTI(GetFieldModifiers, type, field, &modifiers);
    if (!(modifiers & STATIC) || JVMTI(GetFieldName, type, field, &name, &signature, NULL) != JVMTI_ERROR_NONE)
        return;
    jobject value = *signature == 'L' || *signature == '[' ? JNI(GetStaticObjectField, type, field) : NULL;
    record_if_numbered(value, type, name, modifiers & FINAL);
    for (size_t i = 0; value && i < LOCK_CLASSES; i++) {
        if (locks->fields[i] && JNI(IsInstanceOf, value, locks->types[i])) {
            jobject synchronizer = JNI(GetObjectField, value, locks->fields[i]);
            record_if_numbered(synchronizer, type, name, modifiers & FINAL);
            JNI(DeleteLocalRef, synchronizer);
        }
    }
    JNI(DeleteLocalRef, value);
    release(name);
    release(signature);
}

void record_static_fields(JNIEnv *jni)
{
    jclass *classes;
    jint count;
    struct lock_classes locks = {0};
    if (JVMTI(GetLoadedClasses, &count, &classes) != JVMTI_ERROR_NONE)
        return;
    allow_local_references(jni, count);
    for (jint i = 0; i < count; i++)
        note_if_lock(jni, classes[i], &locks);
    for (jint i = 0; i < count; i++) {
        jfieldID *fields;
        jint field_count;
        if (JVMTI(GetClassFields, classes[i], &field_count, &fields) != JVMTI_ERROR_NONE)
            continue;
        for (jint j = 0; j < field_count; j++)
            record_field(jni, classes[i], fields[j], &locks);
        release(fields);
    }
    release(classes);
}
