#include "events.h"
#include "gates.h"
#include "log.h"
#include <inttypes.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define INT(name) {TK_U32, name}
#define LONG(name) {TK_U64, name}
#define STRING(name) {TK_TEXT, name}

static const struct {
    const char *name;
    tk_declared_field fields[6]; /* up to one with no name */
} declarations[EVENT_COUNT] = {
    [ENTER] = {"enter", {INT("object"), INT("method")}},
    [EXIT] = {"exit", {{0}}},
    [GC_START] = {"gc_start", {{0}}},
    [GC_END] = {"gc_end", {{0}}},
    [FREE] = {"free", {INT("object")}},
    [ALLOC] = {"alloc", {LONG("bytes"), INT("object"), STRING("class")}},
    [CLASS] = {"class", {INT("class"), STRING("name")}},
    [METHOD] = {"method", {INT("method"), INT("class"), INT("flags"), STRING("name")}},
    [WAITED] = {"waited", {INT("object")}},
    [WAIT] = {"wait", {INT("object")}},
    [ENTER_NEW] = {"enter_new", {LONG("bytes"), INT("object"), INT("method"), STRING("class")}},
    [THROW] = {"throw", {INT("object")}},
    [UNBLOCK] = {"unblock", {INT("object")}},
    [BLOCK] = {"block", {INT("object")}},
    [UNWIND] = {"unwind", {{0}}},
    [ENTER_STATIC] = {"enter_static", {INT("method")}},
    [THREAD_END] = {"thread_end", {{0}}},
    [THREAD_START] = {"thread_start", {INT("thread"), INT("priority"), INT("daemon"), INT("group"), STRING("name")}},
    [JVM_START] = {"jvm_start", {INT("pid"), STRING("program")}},
    [JVM_END] = {"jvm_end", {{0}}},
    [THREAD_NAME] = {"thread_name", {STRING("name")}},
    [SWITCH] = {"switch", {INT("thread")}},
    [DETAIL] = {"detail", {INT("stack"), STRING("class")}},
    [FRAME] = {"frame", {INT("stack"), INT("line"), STRING("method")}},
    [PARK] = {"park", {INT("object"), INT("is_lock")}},
    [UNPARK] = {"unpark", {INT("object")}},
    [SAMPLE] = {"sample", {LONG("weight"), LONG("bytes"), INT("object"), STRING("class")}},
    [LEFT_ALONE] = {"left_alone", {STRING("reason"), STRING("name")}},
    [NOTE] = {"note", {STRING("text")}},
    [THREAD_IDS] = {"thread_ids", {LONG("java_id"), INT("system_id")}},
    [SOURCE_FILE] = {"source_file", {STRING("name")}},
    [WAIT_MODE] = {"wait_mode", {INT("is_shared"), INT("is_timed"), INT("is_join"), INT("like_stack")}},
    [GAVE_UP] = {"gave_up", {{0}}},
    [RELEASE] = {"release", {INT("object")}},
    [RELEASE_STACK] = {"release_stack", {INT("stack")}},
    [HOLDER] = {"holder", {LONG("java_id"), INT("object"), INT("stack"), INT("took_ns")}},
    [STATIC_FIELD] = {"static_field", {INT("object"), INT("is_final"), STRING("name")}},
    [MISSED_WAITS] = {"missed_waits", {INT("threads")}},
    [WAITER_STACK] = {"waiter_stack", {LONG("java_id"), INT("object"), INT("stack")}},
};

atomic_bool is_recording;
static tk_recorder *recorder;
static const tk_event_type *types[EVENT_COUNT];

bool record(enum event event, const uint64_t *values, size_t count)
{
    struct pass pass = enter_gate();
    bool is_kept = is_recording && tk_record(types[event], values, count) == TK_OK;
    leave_gate(pass);
    return is_kept;
}

void detach_from_file(void)
{
    struct pass pass = enter_gate();
    if (is_recording)
        tk_recorder_detach_thread(recorder);
    leave_gate(pass);
}

/* The pid in its last seven digits. The rest tells apart JVMs with one pid and host name, as in containers. */
static uint64_t unique_id(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint32_t drawn;
    if (getrandom(&drawn, sizeof drawn, GRND_NONBLOCK) != sizeof drawn)
        drawn = (uint32_t)now.tv_nsec;
    return (100000 + drawn % 900000) * UINT64_C(10000000) + (uint64_t)getpid();
}

static bool declare(enum event event)
{
    tk_declaration declaration = {.size = sizeof declaration,
                                  .name = declarations[event].name,
                                  .fields = declarations[event].fields,
                                  .meaning = TK_EVENT_INSTANT,
                                  .number = event_numbers[event]};
    while (declaration.fields[declaration.field_count].name)
        declaration.field_count++;
    return tk_recorder_declare(recorder, &declaration, &types[event]) == TK_OK;
}

bool open_trace(const char *directory, uint64_t limit_bytes, bool is_shared, const char *program)
{
    tk_folder_options options = {.size = sizeof options,
                                 .flags = is_shared ? TK_FOLDER_SHARED : 0,
                                 .trace_kind = "java",
                                 .trace_kind_version = 1,
                                 .id = unique_id(),
                                 .max_bytes = limit_bytes};
    tk_error error;
    if (tk_recorder_open_folder(directory, &options, &recorder, &error) != TK_OK) {
        log_line("%s; nothing is recorded", error.message);
        return false;
    }
    for (enum event event = 0; event < EVENT_COUNT; event++) {
        if (!declare(event)) {
            log_line("no memory for the event `%s`; nothing is recorded", declarations[event].name);
            tk_recorder_close(recorder, NULL);
            return false;
        }
    }
    is_recording = true;
    RECORD(JVM_START, (uint64_t)getpid(), TEXT(program));
    return true;
}

void close_trace(void)
{
    /* Left open, the trace is as whole as after a kill. */
    if (!atomic_exchange(&is_recording, false) || !have_all_left())
        return;
    tk_record(types[JVM_END], NULL, 0);
    uint64_t lost = 0;
    tk_recorder_lost(recorder, &lost);
    tk_error error;
    if (tk_recorder_close(recorder, &error) != TK_OK)
        log_line("%s", error.message);
    if (lost)
        log_line("%" PRIu64 " events were lost; the trace says where and why", lost);
}
