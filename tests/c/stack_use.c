/* Prints the bytes of its caller's stack that each kind of recording takes:  stack_use DIRECTORY
 * With a plugin after the directory, it prints those of taking, counting and recording a stack that goes through that.
 * Link it with -z now, since the loader's lazy binding takes kilobytes of its own. */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>
#include <tracekit/calls.h>
#include <tracekit/trace.h>

static _Alignas(4096) unsigned char stack[1 << 17];
static tk_recorder *recorder;
static const tk_event_type *number, *text, *code;
static char long_text[5000];
static void *library_function;

static void numbers(void)
{
    for (int i = 0; i < 20000; i++)
        TK_RECORD(number, i);
}

static void texts(void)
{
    for (int i = 0; i < 100; i++)
        TK_RECORD(text, long_text);
}

static void code_addresses(void)
{
    for (int i = 0; i < 3; i++)
        TK_RECORD(code, library_function);
}

static void given_time(void) { tk_record_at(number, (uint64_t[]){1}, 1, 1); }
static void name(void) { tk_recorder_name(recorder, TK_ROW_THREAD, 0, "name"); }

__attribute__((noinline)) static int traced(int count, const char *path, double *out)
{
    TK_TRACE_CALL(traced, count, path, out);
    *out = 1e-300;
    return count;
}

static void calls(void)
{
    static double out;
    for (int i = 0; i < 100; i++)
        traced(i, long_text, &out);
}

static const struct scene { const char *name; void (*play)(void); } scenes[] = {
    {"numbers", numbers}, {"texts", texts}, {"code", code_addresses}, {"given time", given_time}, {"name", name}, {"calls", calls},
};

static tk_unwinder *unwinder;
static tk_profile *profile;
static const tk_event_type *taken;
static uint64_t frames[32];
static void (*call_back)(void (*)(void));
static const unsigned char *top;

static void unwind_here(void)
{
    top = __builtin_frame_address(0);
    CHECK(frames[tk_unwind(unwinder, NULL, frames, COUNT(frames)) - 1] != TK_STACK_CUT);
}

static void unwind(void) { call_back(unwind_here); }
static void add(void) { tk_profile_add(profile, frames, 4, 1); }
static void record(void) { TK_RECORD(taken, frames); }

static const struct scene stack_scenes[] = {
    {"unwind", unwind}, {"again", unwind}, {"add", add}, {"again", add}, {"record", record}, {"again", record},
};
_Static_assert(sizeof scenes == sizeof stack_scenes, "one loop plays either");

static void prepare_stacks(const char *plugin)
{
    OK(tk_unwinder_open(NULL, &unwinder, NULL));
    OK(tk_profile_open(NULL, &profile));
    TK_DECLARE(recorder, taken, TK_EVENT_INSTANT, "taken", {TK_STACK, "stack"});
    CHECK(*(void **)&call_back = dlsym(dlopen(plugin, RTLD_NOW), "call_back"));
}

static void *measure(void *scene)
{
    const unsigned char *lowest = stack;
    top = __builtin_frame_address(0);
    ((const struct scene *)scene)->play();
    while (*lowest == 0xa5)
        lowest++;
    return (void *)(top - lowest);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 || argc == 3);
    OK(tk_recorder_open_folder(argv[1], NULL, &recorder, NULL));
    TK_DECLARE(recorder, number, TK_EVENT_INSTANT, "number", {TK_I32, "value"});
    TK_DECLARE(recorder, text, TK_EVENT_INSTANT, "text", {TK_TEXT, "value"});
    TK_DECLARE(recorder, code, TK_EVENT_INSTANT, "code", {TK_CODE, "value"});
    memset(long_text, 'x', sizeof long_text - 1);
    CHECK(library_function = dlsym(dlopen("libm.so.6", RTLD_NOW), "cos"));
    if (argc == 3)
        prepare_stacks(argv[2]);
    for (size_t i = 0; i < COUNT(scenes); i++) {
        const struct scene *scene = argc == 3 ? &stack_scenes[i] : &scenes[i];
        pthread_attr_t attributes;
        pthread_t thread;
        void *bytes;
        memset(stack, 0xa5, sizeof stack);
        CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstack(&attributes, stack, sizeof stack));
        CHECK(!pthread_create(&thread, &attributes, measure, (void *)(uintptr_t)scene) && !pthread_join(thread, &bytes));
        printf("%s\t%zu\n", scene->name, (size_t)bytes);
    }
    return 0;
}
