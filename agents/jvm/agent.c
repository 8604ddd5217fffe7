/* Starts and stops the agent. Whatever goes wrong here is reported, and the JVM runs on.
 *
 * Each module has a header, and uses only modules of the layers below its own. Of tracekit, they use only the public
 * header.
 *
 *     agent
 *     classes, exceptions, watcher
 *     holders, parks, static_fields
 *     waits
 *     calls
 *     threads
 *     objects, stacks
 *     methods, warnings
 *     events, queues, rewriter, synchronizers, watched
 *     cache, clock, event_types, gates, jvm, log, names, plan
 */
#include "classes.h"
#include "events.h"
#include "exceptions.h"
#include "gates.h"
#include "holders.h"
#include "jvm.h"
#include "methods.h"
#include "names.h"
#include "objects.h"
#include "plan.h"
#include "queues.h"
#include "stacks.h"
#include "synchronizers.h"
#include "threads.h"
#include "waits.h"
#include "warnings.h"
#include "watcher.h"
#include <string.h>

/* JDK 21 added these. One build serves every JDK, so they are not taken from its header. */
enum { VIRTUAL_THREAD_START = 87, VIRTUAL_THREAD_END = 88 };
static bool has_virtual_threads;

static jvmtiCapabilities virtual_thread_capability(void)
{
    /* It is the bit after this one. */
    jvmtiCapabilities capabilities = {.can_generate_sampled_object_alloc_events = 1};
    for (unsigned char *byte = (unsigned char *)&capabilities; byte < (unsigned char *)(&capabilities + 1); byte++)
        *byte = (unsigned char)(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? *byte << 1 : *byte >> 1);
    return capabilities;
}

static bool obtain(jvmtiCapabilities capabilities, const char *what)
{
    bool is_given = JVMTI(AddCapabilities, &capabilities) == JVMTI_ERROR_NONE;
    if (!is_given && what)
        warn("this JVM cannot report %s", what);
    return is_given;
}

/* Before Java 16, listing a thread's monitors came at the price of escape analysis. */
static bool can_list_monitors_for_free(void)
{
    jint version = 0;
    JVMTI(GetVersionNumber, &version);
    return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR >= 16;
}

/* Each is asked for only if it is needed, since some slow the JVM down even while unused. */
static void obtain_capabilities(struct settings *settings, bool is_attaching)
{
    obtain((jvmtiCapabilities){.can_tag_objects = 1, .can_generate_object_free_events = 1}, "objects' identities");
    obtain((jvmtiCapabilities){.can_get_line_numbers = 1, .can_get_source_file_name = 1}, NULL);
    has_virtual_threads = obtain(virtual_thread_capability(), NULL);
    if (settings->waits) {
        obtain((jvmtiCapabilities){.can_generate_monitor_events = 1}, "monitors");
        obtain((jvmtiCapabilities){.can_get_monitor_info = 1, .can_get_bytecodes = 1}, "the holders of monitors");
        can_list_monitors = can_list_monitors_for_free() && obtain((jvmtiCapabilities){.can_get_owned_monitor_stack_depth_info = 1}, NULL);
    }
    if (settings->waits || settings->calls)
        obtain((jvmtiCapabilities){.can_retransform_classes = 1}, "calls and parks in classes that are loaded already");
    if (settings->collections)
        obtain((jvmtiCapabilities){.can_generate_garbage_collection_events = 1}, "garbage collections");
    if (settings->exceptions)
        obtain((jvmtiCapabilities){.can_generate_exception_events = 1, .can_get_bytecodes = 1},
               is_attaching ? "thrown exceptions to an agent that is attached late; calls that they end are still recorded"
                            : "thrown exceptions");
    if (settings->allocations && obtain((jvmtiCapabilities){.can_generate_sampled_object_alloc_events = 1},
                                        "allocations, or another agent samples them"))
        JVMTI(SetHeapSamplingInterval, (jint)settings->sample_bytes);
}

/* An event whose capability is missing is refused, which does no harm. The ends of threads are never turned off. */
static void set_events(jvmtiEventMode mode)
{
    const struct settings *settings = &plan->settings;
    const struct {
        int event;
        bool is_wanted;
    } events[] = {
        {JVMTI_EVENT_THREAD_START, true},
        {JVMTI_EVENT_THREAD_END, mode == JVMTI_ENABLE},
        {VIRTUAL_THREAD_START, has_virtual_threads},
        {VIRTUAL_THREAD_END, has_virtual_threads && mode == JVMTI_ENABLE},
        {JVMTI_EVENT_OBJECT_FREE, true},
        {JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, settings->waits},
        {JVMTI_EVENT_MONITOR_CONTENDED_ENTER, settings->waits},
        {JVMTI_EVENT_MONITOR_WAITED, settings->waits},
        {JVMTI_EVENT_MONITOR_WAIT, settings->waits},
        {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, settings->collections},
        {JVMTI_EVENT_GARBAGE_COLLECTION_START, settings->collections},
        {JVMTI_EVENT_EXCEPTION, settings->exceptions},
        {JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, settings->allocations},
    };
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        if (events[i].is_wanted)
            JVMTI(SetEventNotificationMode, mode, (jvmtiEvent)events[i].event, NULL);
}

static void begin(JNIEnv *jni, bool is_attaching)
{
    static bool has_begun_before;
    threads_init(jni, has_virtual_threads, is_attaching);
    if (!has_begun_before) {
        objects_init(jni);
        synchronizers_init(jni);
        waits_init(jni);
    }
    has_begun_before = true;
    if (plan->settings.waits)
        start_watching(jni);
    start_rewriting(jni);
    uint32_t blocked = is_attaching && plan->settings.waits ? count_blocked_threads(jni) : 0;
    set_events(JVMTI_ENABLE);
    if (blocked)
        RECORD(MISSED_WAITS, blocked);
    /* A thread's allocations are seen only from its next buffer on, and a collection takes their buffers.
     * Samples are not worth stopping a JVM that is at work. */
    if (plan->settings.allocations && (!plan->settings.sample_bytes || !is_attaching))
        (*jvmti)->ForceGarbageCollection(jvmti);
}

static void JNICALL on_init(jvmtiEnv *env, JNIEnv *jni, jthread handle)
{
    begin(jni, false);
    on_thread_start(env, jni, handle);
}

static void JNICALL on_death(jvmtiEnv *env, JNIEnv *jni)
{
    if (is_recording && plan->settings.waits)
        stop_watching(jni);
    if (is_recording)
        report_rewriting();
    close_trace();
}

static void set_callbacks(void)
{
    static union {
        jvmtiEventCallbacks named;
        jvmtiEventThreadStart numbered[VIRTUAL_THREAD_END + 1 - JVMTI_MIN_EVENT_TYPE_VAL];
    } callbacks = {.named = {.VMInit = on_init,
                             .VMDeath = on_death,
                             .ThreadStart = on_thread_start,
                             .ThreadEnd = on_thread_end,
                             .ClassFileLoadHook = on_class_file,
                             .ClassPrepare = on_class_prepare,
                             .Exception = on_exception,
                             .MonitorWait = on_wait,
                             .MonitorWaited = on_waited,
                             .MonitorContendedEnter = on_contended_enter,
                             .MonitorContendedEntered = on_contended_entered,
                             .GarbageCollectionStart = on_collection_start,
                             .GarbageCollectionFinish = on_collection_end,
                             .ObjectFree = on_free,
                             .SampledObjectAlloc = on_allocation}};
    callbacks.numbered[VIRTUAL_THREAD_START - JVMTI_MIN_EVENT_TYPE_VAL] = on_thread_start;
    callbacks.numbered[VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL] = on_thread_end;
    JVMTI(SetEventCallbacks, &callbacks.named, sizeof callbacks);
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
}

/* The main class or jar, without the arguments, which may hold secrets. */
static const char *program_name(struct name *name)
{
    char *command = NULL;
    JVMTI(GetSystemProperty, "sun.java.command", &command);
    name_from_text(name, command);
    name->text[strcspn(name->text, " ")] = 0;
    release(command);
    return name->text;
}

static bool start(JavaVM *vm, struct plan *asked, bool is_attaching)
{
    if (is_recording) {
        warn("this JVM is being recorded already; the option `stop` ends that");
        return false;
    }
    if (!jvmti && (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11) != JNI_OK) {
        warn("the agent needs Java 11 or later; nothing is recorded");
        return false;
    }
    if (asked->settings.calls)
        allow_owned_gates();
    /* Hooks that an earlier recording has left in running code come to life as soon as the trace is open. */
    struct plan *earlier = atomic_exchange(&plan, asked);
    forget_methods();
    forget_objects();
    forget_stacks();
    forget_threads();
    clear_queues();
    struct name name;
    if (!open_trace(asked->directory, asked->settings.limit_bytes, asked->settings.shares, program_name(&name))) {
        plan = earlier;
        return false;
    }
    if (!is_attaching && was_asked_for_archive())
        warn("no class-data archive is written, since HotSpot would not start with both that and an agent");
    obtain_capabilities(&plan->settings, is_attaching);
    set_callbacks();
    return true;
}

static bool stop(JNIEnv *jni)
{
    if (!is_recording || !jni) {
        warn("option `stop`: it ends a recording in a JVM that is running, and there is none");
        return false;
    }
    on_death(jvmti, jni);
    set_events(JVMTI_DISABLE);
    stop_rewriting(jni);
    return true;
}

static void pass_on_warning(const char *message)
{
    warn("%s", message);
}

static void pass_on_failure(const char *message)
{
    warn("%s; the agent does nothing", message);
}

/* `jni` is NULL unless the JVM is running already. */
static bool apply_options(JavaVM *vm, JNIEnv *jni, const char *options)
{
    struct plan *asked = plan_parse(options, pass_on_warning, pass_on_failure);
    if (!asked)
        return false;
    bool is_done = asked->settings.stops ? stop(jni) : !asked->settings.records || start(vm, asked, jni != NULL);
    if (asked != plan)
        plan_free(asked);
    else if (jni)
        begin(jni, true);
    return is_done;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    JNIEnv *const not_running = NULL;
    apply_options(vm, not_running, options);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
    JNIEnv *jni;
    return (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8) == JNI_OK && apply_options(vm, jni, options) ? JNI_OK : JNI_ERR;
}
