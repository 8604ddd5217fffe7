/* A whole JVMTI agent: it keeps the JIT's methods in a live table, and records which one each SIGPROF hits.
 *   java -agentpath:libjvmti-sampler.so=FOLDER ...   then   tracekit dump FOLDER */
#define _GNU_SOURCE 1
#include <jvmti.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <tracekit/trace.h>

static uint64_t block[TK_JIT_SIZE(50000, 0, 0) / 8];
static tk_jit *jit;
static tk_recorder *recorder;
static const tk_event_type *compiled, *sampled;

static void JNICALL on_load(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code, jint map_length,
                            const jvmtiAddrLocationMap *map, const void *details)
{
    jclass owner;
    char *class_name = NULL, *method_name = NULL, name[256];
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &owner) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetClassSignature(jvmti, owner, &class_name, NULL) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetMethodName(jvmti, method, &method_name, NULL, NULL) == JVMTI_ERROR_NONE) {
        snprintf(name, sizeof name, "%s%s", class_name, method_name);
        tk_jit_add(jit, (uintptr_t)code, (uint64_t)size, name, 0); /* no time: nobody looks back */
        TK_RECORD(compiled, size, name);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)class_name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)method_name);
}

static void JNICALL on_unload(jvmtiEnv *jvmti, jmethodID method, const void *code)
{
    tk_jit_remove(jit, (uintptr_t)code, 0);
}

/* Both calls are safe here, even if the signal has interrupted a change to the table. */
static void take_sample(int signal_number, siginfo_t *info, void *context)
{
#ifdef __aarch64__
    uint64_t pc = ((ucontext_t *)context)->uc_mcontext.pc;
#else
    uint64_t pc = (uint64_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#endif
    tk_jit_method method;
    char name[256];
    if (tk_jit_lookup(jit, pc, TK_JIT_NOW, &method, name, sizeof name) == TK_OK)
        TK_RECORD(sampled, pc - method.start, name);
}

/* So that a thread's first event does not come from the handler. */
static void JNICALL on_thread(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    tk_recorder_attach_thread(recorder, 0);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *directory, void *reserved)
{
    jvmtiEnv *jvmti;
    tk_error error = {.message = "no JVMTI"};
    tk_jit_options options = {.size = sizeof options, .capacity = 50000};
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
        tk_recorder_open_folder(directory ? directory : "samples", NULL, &recorder, &error) != TK_OK) {
        fprintf(stderr, "sampler: %s\n", error.message);
        return JNI_OK; /* the program runs all the same */
    }
    /* The recorder is never closed: what it has taken is readable however the JVM ends. */
    TK_DECLARE(recorder, compiled, TK_EVENT_INSTANT, "compiled", {TK_I32, "bytes"}, {TK_TEXT, "method"});
    TK_DECLARE(recorder, sampled, TK_EVENT_INSTANT, "sample", {TK_U32, "offset"}, {TK_TEXT, "method"});
    tk_jit_init(block, sizeof block, &options, &jit);

    jvmtiEventCallbacks callbacks = {
        .CompiledMethodLoad = on_load, .CompiledMethodUnload = on_unload, .ThreadStart = on_thread};
    (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_generate_compiled_method_load_events = 1});
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_UNLOAD, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, NULL);

    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 4000}, {0, 4000}}, NULL);
    return JNI_OK;
}
