#include "stacks.h"
#include "cache.h"
#include "events.h"
#include "jvm.h"
#include "methods.h"
#include "names.h"
#include "plan.h"
#include <string.h>

/* More than the frames between a lock's caller and the hook. */
enum { INTERNAL_FRAMES = 8 };

static struct cache cache;
static atomic_uint stack_count, earlier_stacks;

static uint32_t line_of(jvmtiFrameInfo frame)
{
    jint count;
    jvmtiLineNumberEntry *lines, best = {.start_location = -1};
    if (JVMTI(GetLineNumberTable, frame.method, &count, &lines) != JVMTI_ERROR_NONE)
        return 0;
    for (jint i = 0; i < count; i++)
        if (lines[i].start_location <= frame.location && lines[i].start_location > best.start_location)
            best = lines[i];
    release(lines);
    return (uint32_t)best.line_number;
}

static bool is_internal(const char *class_signature)
{
    static const char locks[] = "Ljava/util/concurrent/locks/";
    return !strncmp(class_signature, locks, sizeof locks - 1) || !strcmp(class_signature, "Ljava/lang/TracekitHooks;") ||
           !strcmp(class_signature, "Ljdk/internal/misc/Unsafe;");
}

static void record_frames(JNIEnv *jni, uint32_t stack, const jvmtiFrameInfo *frames, jint count)
{
    uint32_t recorded = 0;
    for (jint i = 0; i < count && recorded < plan->settings.stack_frames; i++) {
        struct method_names names;
        struct name name;
        if (!get_method_names(jni, frames[i].method, &names))
            continue;
        /* A dot marks a hidden class, such as a lambda's, whose name differs from run to run. */
        if (!strchr(names.class_signature, '.') && (recorded || !is_internal(names.class_signature))) {
            if (names.source_file)
                RECORD(SOURCE_FILE, TEXT(name_from_text(&name, names.source_file)));
            name_from_signature(&name, names.class_signature, names.name);
            RECORD(FRAME, stack, line_of(frames[i]), TEXT(name.text));
            recorded++;
        }
        release_method_names(&names);
    }
}

void forget_stacks(void)
{
    earlier_stacks = stack_count;
    clear_cache(&cache);
}

static jint wanted_frames(void)
{
    return plan->settings.stack_frames ? (jint)plan->settings.stack_frames + INTERNAL_FRAMES : 0;
}

uint32_t number_of_frames(JNIEnv *jni, const jvmtiFrameInfo *frames, jint count)
{
    if (count > wanted_frames())
        count = wanted_frames();
    uint64_t hash = 0;
    for (jint i = 0; i < count; i++)
        hash = mix(mix(hash ^ (uintptr_t)frames[i].method) ^ (uint64_t)frames[i].location);
    _Atomic uint32_t *slot = cache_slot(&cache, hash | 1);
    uint32_t stack = slot ? *slot : 0;
    if (count && stack <= earlier_stacks) {
        /* Another thread may use the number only once its frames are in the trace. */
        record_frames(jni, stack = ++stack_count, frames, count);
        if (slot)
            *slot = stack;
    }
    return stack;
}

uint32_t stack_number(JNIEnv *jni, jthread thread)
{
    jvmtiFrameInfo frames[MAX_STACK_FRAMES + INTERNAL_FRAMES];
    jint count;
    if (!wanted_frames() || JVMTI(GetStackTrace, thread, 0, wanted_frames(), frames, &count) != JVMTI_ERROR_NONE)
        return 0;
    return number_of_frames(jni, frames, count);
}
