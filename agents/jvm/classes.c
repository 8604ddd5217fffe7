#include "classes.h"
#include "calls.h"
#include "events.h"
#include "jvm.h"
#include "names.h"
#include "objects.h"
#include "parks.h"
#include "plan.h"
#include "rewriter.h"
#include "warnings.h"
#include <string.h>

enum { MAX_WARNINGS = 10 };
static atomic_uint left_alone_count;
static jclass hooks_class;
static bool has_hooks;

#define HOOKS "java.lang.TracekitHooks"
#define HOOK(name, descriptor, function) {name, descriptor, __extension__(void *) function}

/* The JVM warns, on standard output, if a class of java.base is bound with no frame of the JDK's on the stack.
 * Here there is one: that of `Class.forName`. */
void JNICALL on_class_prepare(jvmtiEnv *env, JNIEnv *jni, jthread handle, jclass type)
{
    static const JNINativeMethod hooks[] = {
        HOOK("enterStatic", "(I)V", hook_enter_static),
        HOOK("enter", "(Ljava/lang/Object;II)V", hook_enter),
        HOOK("enterUntagged", "(I)V", hook_enter_untagged),
        HOOK("delegate", "(II)V", hook_delegate),
        HOOK("resume", "(I)V", hook_resume),
        HOOK("exit", "(I)V", hook_exit),
        HOOK("unwind", "(I)V", hook_unwind),
        HOOK("acquiring", "(Z)V", hook_acquiring),
        HOOK("acquired", "(I)V", hook_acquired),
        HOOK("stamped", "(J)V", hook_stamped),
        HOOK("park", "(Ljava/lang/Object;Z)V", hook_park),
        HOOK("unpark", "()V", hook_unpark),
        HOOK("waking", "(Ljava/lang/Thread;)V", hook_waking),
        HOOK("woken", "()V", hook_woken),
    };
    if (JNI(IsSameObject, type, hooks_class)) {
        JNI(RegisterNatives, type, hooks, sizeof hooks / sizeof *hooks);
        has_hooks = !has_failed(jni);
    }
}

/* `Class.forName`, which also initialises it. */
static bool can_load(JNIEnv *jni, jobject loader, const char *class_name)
{
    jclass owner = JNI(GetObjectClass, hooks_class);
    jmethodID for_name = JNI(GetStaticMethodID, owner, "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    jstring name = for_name ? JNI(NewStringUTF, class_name) : NULL;
    if (name)
        JNI(CallStaticObjectMethod, owner, for_name, name, JNI_TRUE, loader);
    return !has_failed(jni);
}

/* A sandbox's loader may hide what rewritten code calls. Asking it can load further classes. */
static bool sees_hooks(JNIEnv *jni, jobject loader)
{
    static const char builtin[] = "jdk/internal/loader/";
    static _Thread_local bool is_asking;
    struct name name;
    if (!loader || is_asking || !strncmp(class_name_of(jni, loader, &name), builtin, sizeof builtin - 1))
        return true;
    is_asking = true;
    bool sees_them = can_load(jni, loader, HOOKS) && can_load(jni, loader, "java.lang.System");
    is_asking = false;
    return sees_them;
}

static bool define_hooks(void *user, const uint8_t *bytes, size_t len)
{
    JNIEnv *jni = user;
    jthread self;
    jclass defined = JNI(DefineClass, NULL, NULL, (const jbyte *)bytes, (jsize)len);
    if (has_failed(jni) || JVMTI(GetCurrentThread, &self) != JVMTI_ERROR_NONE)
        return false;
    if (!(hooks_class = JNI(NewGlobalRef, defined)))
        return false;
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, self);
    can_load(jni, NULL, HOOKS);
    JVMTI(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_CLASS_PREPARE, self);
    return has_hooks;
}

static void leave_alone(const char *name, const char *reason)
{
    RECORD(LEFT_ALONE, TEXT(reason), TEXT(name));
    if (is_recording && ++left_alone_count <= MAX_WARNINGS)
        warn("%s is left alone: %s", name, reason);
}

struct new_class {
    JNIEnv *jni;
    jobject loader;
    const char *name;
    jint *len;
    unsigned char **bytes;
};

static bool take_class(void *user, const uint8_t *bytes, size_t len)
{
    const struct new_class *new = user;
    if (!sees_hooks(new->jni, new->loader)) {
        leave_alone(name_from_text(&(struct name){0}, new->name ? new->name : "a class"), "its class loader hides " HOOKS " or java.lang.System");
        return false;
    }
    unsigned char *copy;
    if (len > INT32_MAX || JVMTI(Allocate, (jlong)len, &copy) != JVMTI_ERROR_NONE)
        return false;
    *new->bytes = memcpy(copy, bytes, len);
    *new->len = (jint)len;
    return true;
}

static void define_class(uint32_t number, const char *name)
{
    RECORD(CLASS, number, TEXT(name));
}

static void define_method(uint32_t number, uint32_t class_number, uint32_t flags, const char *name)
{
    RECORD(METHOD, number, class_number, flags, TEXT(name));
}

void JNICALL on_class_file(jvmtiEnv *env, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                           jobject domain, jint len, const unsigned char *bytes, jint *new_len,
                           unsigned char **new_bytes)
{
    static const struct listener listener = {take_class, define_class, define_method, leave_alone};
    if (is_recording)
        plan_rewrite(plan, name, bytes, (size_t)len, &listener, &(struct new_class){jni, loader, name, new_len, new_bytes});
}

/* The JVM takes all of a batch or none. */
static void retransform(jclass *classes, jint count)
{
    if (!count || JVMTI(RetransformClasses, count, classes) == JVMTI_ERROR_NONE)
        return;
    if (count > 1) {
        retransform(classes, count / 2);
        retransform(classes + count / 2, count - count / 2);
        return;
    }
    struct name name;
    leave_alone(name_class(*classes, NULL, &name), "the JVM would not change it after loading it");
}

static bool is_wanted(jclass type)
{
    char *signature = NULL;
    jint status = 0;
    JVMTI(GetClassSignature, type, &signature, NULL);
    JVMTI(GetClassStatus, type, &status);
    /* A dot marks a hidden class, such as a lambda's. The lambda's code is in the class that declares it. */
    bool is_plain = signature && signature[0] == 'L' && !strchr(signature, '.') && !(status & JVMTI_CLASS_STATUS_ERROR);
    bool wanted = is_plain && plan_wants(plan, signature);
    release(signature);
    return wanted;
}

static void retransform_loaded_classes(JNIEnv *jni)
{
    jclass *classes;
    jint count, kept = 0;
    if (JVMTI(GetLoadedClasses, &count, &classes) != JVMTI_ERROR_NONE)
        return;
    allow_local_references(jni, count);
    for (jint i = 0; i < count; i++) {
        jclass local = classes[i];
        if (is_wanted(local) && (classes[kept] = JNI(NewGlobalRef, local)))
            kept++;
        JNI(DeleteLocalRef, local);
    }
    retransform(classes, kept);
    while (kept > 0)
        JNI(DeleteGlobalRef, classes[--kept]);
    release(classes);
}

static void watch_classes(jvmtiEventMode mode)
{
    JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
}

void start_rewriting(JNIEnv *jni)
{
    if (!plan->settings.waits && !plan->settings.calls)
        return;
    left_alone_count = 0;
    if (!has_hooks && !with_hooks_class(define_hooks, jni)) {
        warn("cannot define the hooks, perhaps because another copy of the agent has; calls and parks are not recorded");
        return;
    }
    /* It stays on, or another agent that retransforms a class would take the hooks out. */
    watch_classes(JVMTI_ENABLE);
    retransform_loaded_classes(jni);
}

void stop_rewriting(JNIEnv *jni)
{
    watch_classes(JVMTI_DISABLE);
    if (has_hooks)
        retransform_loaded_classes(jni);
}

static void warn_of_unused(const char *pattern)
{
    warn("`%s` selected no method of any class that was loaded", pattern);
}

void report_rewriting(void)
{
    if (left_alone_count > MAX_WARNINGS)
        warn("in all, %u classes and methods were left alone; `tracekit dump` lists them", left_alone_count);
    if (has_hooks && plan->settings.calls)
        plan_list_unused(plan, warn_of_unused);
}
