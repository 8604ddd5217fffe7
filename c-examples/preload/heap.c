/* Who allocates how many bytes, in any program:  PROFILE=heap.pprof LD_PRELOAD=build/examples/libheap.so PROGRAM
 * With TRACE=DIRECTORY, each allocation is also an event there, with its time and its stack. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <tracekit/analysis.h>
#include <tracekit/trace.h>
#include <unistd.h>
static tk_unwinder *unwinder;
static tk_profile *profile;
static const tk_event_type *allocating;
static _Thread_local bool is_busy; /* in a hook, or writing the profile */
static char path[8192];            /* whole, since the program may change its directory */
static pid_t pid;
/* Another library's constructor may allocate before this one has run, so the hooks call it too. */
__attribute__((constructor)) static void start(void) {
    if (pid || !(pid = getpid())) return;
    const char *name = getenv("PROFILE") ? getenv("PROFILE") : "heap.pprof";
    snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : getcwd((char[4096]){0}, 4096), name + (*name == '/'));
    tk_profile_options options = {.size = sizeof options, .weight_name = "alloc_space", .weight_unit = "bytes"};
    tk_profile_open(&options, &profile);
    tk_recorder *recorder;
    if (getenv("TRACE") && tk_recorder_open_folder(getenv("TRACE"), NULL, &recorder, NULL) == TK_OK)
        TK_DECLARE(recorder, allocating, TK_EVENT_INSTANT, "malloc", {TK_U64, "size"}, {TK_STACK, "stack"});
    tk_unwinder_open(NULL, &unwinder, NULL);
}
/* The hook is the stack's first frame, and is left out. */
#define HOOK(type, name, parameters, arguments, bytes) \
    type name parameters { \
        static type(*real) parameters; \
        if (!real) \
            *(void **)&real = dlsym(RTLD_NEXT, #name); \
        bool was_busy = is_busy; \
        is_busy = true; \
        if (!pid && !was_busy && environ) \
            start(); \
        type result = real arguments; \
        uint64_t frames[256], size = bytes; \
        size_t depth = was_busy || !size ? 0 : tk_unwind(unwinder, NULL, frames, 256); \
        if (depth > 0) { \
            tk_profile_add(profile, frames + 1, depth - 1, size); \
            TK_RECORD(allocating, size, frames + 1); \
        } \
        return is_busy = was_busy, result; \
    }
HOOK(void *, malloc, (size_t len), (len), result ? len : 0)
HOOK(void *, calloc, (size_t count, size_t len), (count, len), result ? count * len : 0)
HOOK(void *, realloc, (void *old, size_t len), (old, len), result ? len : 0)
HOOK(void *, valloc, (size_t len), (len), result ? len : 0)
HOOK(void *, pvalloc, (size_t len), (len), result ? len : 0)
HOOK(void *, memalign, (size_t alignment, size_t len), (alignment, len), result ? len : 0)
HOOK(void *, aligned_alloc, (size_t alignment, size_t len), (alignment, len), result ? len : 0)
HOOK(int, posix_memalign, (void **block, size_t alignment, size_t len), (block, alignment, len), result ? 0 : len)
__attribute__((destructor)) static void finish(void) {
    tk_error error;
    is_busy = true;
    if (getpid() == pid && tk_profile_write(profile, path, NULL, &error) != TK_OK)
        fprintf(stderr, "heap: %s\n", error.message);
}
