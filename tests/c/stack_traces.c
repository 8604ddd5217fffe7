/* Records stacks and JIT code into the directory "trace":  stack_traces SCENE [ARGUMENT...] */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <time.h>
#include <tracekit/trace.h>
#include <unistd.h>

#define LINK __attribute__((noinline, noclone)) static
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
enum { JIT = 0x5000 };

static char **arguments;
static tk_recorder *recorder;
static tk_unwinder *unwinder;
static const tk_event_type *taken, *waiting;
static uint64_t frames[64], size;

LINK void take(void)
{
    tk_unwind(unwinder, NULL, frames, COUNT(frames));
    TK_RECORD(taken, size, frames);
    NO_TAIL_CALL();
}

LINK void small(void) { size = 10, take(); NO_TAIL_CALL(); }
LINK void large(void) { size = 900, take(); NO_TAIL_CALL(); }

static void repeats(void)
{
    for (int i = 0; i < 1000; i++)
        i % 10 == 0 ? large() : small();
}

static void spans(void)
{
    uint64_t now;
    OK(tk_recorder_now(recorder, &now));
    tk_unwind(unwinder, NULL, frames, COUNT(frames));
    OK(tk_record_at(waiting, (uint64_t[]){(uintptr_t)frames}, 1, now));
    OK(tk_record_end_at(waiting, NULL, 0, now + 1234));
}

/* Built without padding, so the return address in `ends_in_a_call` is the first of another function. */
__attribute__((noreturn)) LINK void never_returns(void) { take(), exit(0); }
LINK void ends_in_a_call(void) { never_returns(); }

static void call_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW), (*call_back)(void (*)(void));
    CHECK(plugin && (*(void **)&call_back = dlsym(plugin, "call_back")));
    call_back(take);
    printf("%" PRIx64 "\n", frames[1]);
    dlclose(plugin);
}

static void plugins(void)
{
    for (char **path = arguments; *path; path++)
        call_plugin(*path);
}

static void forks(void)
{
    int status;
    for (volatile int round = 0; round < 2; round = round + 1) {
        small();
        pid_t pid = round == 0 ? fork() : 0;
        CHECK(pid == 0 || (waitpid(pid, &status, 0) == pid && status == 0));
    }
}

static void reads_back(void)
{
    static uint64_t deep[TK_MAX_DEPTH + 50], found[TK_MAX_DEPTH + 50];
    for (size_t i = 0; i < COUNT(deep) - 1; i++)
        deep[i] = JIT + i;
    small();
    TK_RECORD(taken, 0, deep);
    TK_RECORD(taken, 0, (uint64_t *)NULL);
    OK(tk_recorder_close(recorder, NULL));

    tk_reader *reader;
    const tk_named_event *event;
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_path(reader, "trace", NULL));
    int count = 0;
    while (tk_reader_next_named(reader, &event, NULL) == TK_OK) {
        if (event->kind != TK_EVENT_INSTANT)
            continue;
        uint64_t value = tk_event_field(event, "stack")->value.u64;
        size_t depth = tk_reader_stack(reader, value, found, COUNT(found));
        CHECK(event->declared[1].kind == TK_STACK && found[depth] == 0);
        if (count == 0)
            CHECK(depth > 3 && memcmp(found, frames, 8 * (depth + 1)) == 0);
        else if (count == 1)
            CHECK(depth >= TK_MAX_DEPTH && found[depth - 1] == TK_STACK_CUT && memcmp(found, deep, 8 * (depth - 1)) == 0);
        CHECK(count < 2 ? tk_reader_stack(reader, value, found, 3) == 2 && found[1] == TK_STACK_CUT : depth == 0);
        count++;
    }
    CHECK(count == 3);
    tk_reader_close(reader);
    for (size_t i = 0; frames[i]; i++)
        printf("%" PRIu64 "\n", frames[i]);
}

/* The outer frame returns to just past its method. */
static void take_in_jit(void) { TK_RECORD(taken, 1, ((uint64_t[]){JIT + 0x108, JIT + 0x100, 0})); }

/* Each argument is in turn the name of the inner method. At the end that is freed. */
static void jit(void)
{
    OK(tk_record_jit_code(recorder, JIT, 0x100, "outer", 0));
    for (char **name = arguments;; name++) {
        OK(tk_record_jit_code(recorder, JIT + 0x100, 0x100, *name, 0));
        take_in_jit();
        if (!*name)
            break;
    }
}

static void load(FILE *dump, FILE *map, uint64_t start, const char *name)
{
    static uint64_t id;
    struct timespec now;
    usleep(2000), clock_gettime(CLOCK_MONOTONIC, &now), usleep(2000);
    struct { uint32_t kind, len; uint64_t time; uint32_t pid, tid; uint64_t address, code, size, id; char name[8], bytes[0x100]; } record = {
        .len = sizeof record, .time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec, .address = start, .code = start, .size = 0x100, .id = ++id};
    strcpy(record.name, name);
    fwrite(&record, sizeof record, 1, dump);
    fprintf(map, "%" PRIx64 " 100 %s\n", start, name);
}

/* The same, told only to a jitdump file and a perf map. */
static void jit_files(void)
{
    FILE *dump = fopen("jit.dump", "w"), *map = fopen("perf.map", "w");
    fwrite((uint32_t[10]){0x4a695444, 1, 40, 62, 0, (uint32_t)getpid()}, 40, 1, dump);
    load(dump, map, JIT, "outer");
    for (char **name = arguments; *name; name++)
        load(dump, map, JIT + 0x100, *name), take_in_jit();
}

static void nothing(void)
{
    const tk_event_type *tick = NULL;
    TK_DECLARE(recorder, tick, TK_EVENT_INSTANT, "tick");
    TK_RECORD(tick);
}

int main(int argc, char **argv)
{
    static const struct { const char *name; void (*play)(void); } scenes[] = {
        {"repeats", repeats}, {"spans", spans}, {"noreturn", ends_in_a_call}, {"plugins", plugins}, {"forks", forks},
        {"reads-back", reads_back}, {"jit", jit}, {"jit-files", jit_files}, {"nothing", nothing},
    };
    CHECK(argc >= 2);
    arguments = argv + 2;
    OK(tk_unwinder_open(NULL, &unwinder, NULL));
    OK(tk_recorder_open_folder("trace", NULL, &recorder, NULL));
    TK_DECLARE(recorder, taken, TK_EVENT_INSTANT, "taken", {TK_U64, "size"}, {TK_STACK, "stack"});
    TK_DECLARE(recorder, waiting, TK_EVENT_SPAN, "waiting", {TK_STACK, "stack"});
    for (size_t i = 0; i < COUNT(scenes); i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            return scenes[i].play(), 0;
    return 2;
}
