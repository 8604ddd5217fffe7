/* Records code addresses into trace/, and writes a perf map for one of them. */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <tracekit/trace.h>

static volatile int sink;
static __attribute__((noinline)) uintptr_t call_site(void) { return (uintptr_t)__builtin_return_address(0) - 1; }
static inline __attribute__((always_inline)) uintptr_t helper(void) { return call_site(); }
static __attribute__((noinline)) uintptr_t hot(void) { return sink = 1, sink = 2, helper() + (uintptr_t)(sink = 0); }

int main(void)
{
    tk_recorder *recorder;
    const tk_event_type *sample = NULL, *call = NULL;
    OK(tk_recorder_open_folder("trace", NULL, &recorder, NULL));
    TK_DECLARE(recorder, sample, TK_EVENT_INSTANT, NULL, {TK_CODE, "pc"});
    TK_DECLARE(recorder, call, TK_EVENT_INSTANT, "call", {TK_CODE, "from"}, {TK_CODE, "to"});
    for (unsigned offset = 0; offset < 8; offset++)
        TK_RECORD(sample, (uintptr_t)hot + offset);

    FILE *map = fopen("perf-1.map", "w");
    void *jitted = malloc(64);
    CHECK(map && fprintf(map, "%zx 40 jitted\n", (size_t)jitted) > 0 && fclose(map) == 0);
    TK_RECORD(call, hot(), jitted);
    void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD), *in_vdso = vdso ? dlsym(vdso, "__vdso_getcpu") : NULL;
    if (in_vdso && puts("vdso") >= 0)
        TK_RECORD(sample, in_vdso);
    free(jitted);
    return tk_recorder_close(recorder, NULL);
}
