#include "events.h"
#include "agent.h"
#include "gates.h"
#include <inttypes.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define INT(name) {TK_U32, name}
#define LONG(name) {TK_U64, name}
#define STRING(name) {TK_TEXT, name}

static const struct {
    uint32_t number;
    const char *name;
    tk_declared_field fields[6]; /* up to one with no name */
} declarations[EVENT_COUNT] = {
    [ENTER] = {65, "enter", {INT("object"), INT("method")}},
    [EXIT] = {66, "exit", {{0}}},
    [GC_START] = {81, "gc_start", {{0}}},
    [GC_END] = {82, "gc_end", {{0}}},
    [FREE] = {83, "free", {INT("object")}},
    [ALLOC] = {84, "alloc", {LONG("bytes"), INT("object"), STRING("class")}},
    [CLASS] = {554, "class", {INT("class"), STRING("name")}},
    [METHOD] = {555, "method", {INT("method"), INT("class"), INT("flags"), STRING("name")}},
    [WAITED] = {990, "waited", {INT("object")}},
    [WAIT] = {991, "wait", {INT("object")}},
    [ENTER_NEW] = {992, "enter_new", {LONG("bytes"), INT("object"), INT("method"), STRING("class")}},
    [THROW] = {993, "throw", {INT("object")}},
    [UNBLOCK] = {994, "unblock", {INT("object")}},
    [BLOCK] = {995, "block", {INT("object")}},
    [UNWIND] = {996, "unwind", {{0}}},
    [ENTER_STATIC] = {997, "enter_static", {INT("method")}},
    [THREAD_END] = {998, "thread_end", {{0}}},
    [THREAD_START] = {999, "thread_start", {INT("thread"), INT("priority"), INT("daemon"), INT("group"), STRING("name")}},
    [JVM_START] = {1000, "jvm_start", {INT("pid"), STRING("program")}},
    [JVM_END] = {1001, "jvm_end", {{0}}},
    [THREAD_NAME] = {1002, "thread_name", {STRING("name")}},
    [SWITCH] = {1003, "switch", {INT("thread")}},
    [DETAIL] = {1004, "detail", {INT("stack"), STRING("class")}},
    [FRAME] = {1005, "frame", {INT("stack"), INT("line"), STRING("method")}},
    [PARK] = {1006, "park", {INT("object"), INT("is_lock")}},
    [UNPARK] = {1007, "unpark", {INT("object")}},
    [SAMPLE] = {1008, "sample", {LONG("weight"), LONG("bytes"), INT("object"), STRING("class")}},
    [LEFT_ALONE] = {1009, "left_alone", {STRING("reason"), STRING("name")}},
    [NOTE] = {1010, "note", {STRING("text")}},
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
                                  .number = declarations[event].number};
    while (declaration.fields[declaration.field_count].name)
        declaration.field_count++;
    return tk_recorder_declare(recorder, &declaration, &types[event]) == TK_OK;
}

bool open_trace(const char *directory, uint64_t limit_bytes, const char *program)
{
    tk_folder_options options = {
        .size = sizeof options, .trace_kind = "java", .trace_kind_version = 1, .id = unique_id(), .max_bytes = limit_bytes};
    tk_error error;
    if (tk_recorder_open_folder(directory, &options, &recorder, &error) != TK_OK) {
        warn("%s; nothing is recorded", error.message);
        return false;
    }
    for (enum event event = 0; event < EVENT_COUNT; event++) {
        if (!declare(event)) {
            warn("no memory for the event `%s`; nothing is recorded", declarations[event].name);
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
        warn("%s", error.message);
    if (lost)
        warn("%" PRIu64 " events were lost; the trace says where and why", lost);
}
