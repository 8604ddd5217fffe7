/* tk_profile, writing into the working directory. */
#include "check.h"
#include <tracekit/analysis.h>

__attribute__((noinline)) static int inner(int number) { return number * 3; }
__attribute__((noinline)) static int outer(int number) { return inner(number) + 1; }

/* This program, as if another process had it elsewhere. */
static void of_another_process(void)
{
    enum { SHIFT = 0x1000000 };
    tk_module own;
    tk_space *process, *space;
    tk_profile *profile;
    OK(tk_space_open_process(NULL, &process));
    OK(tk_space_find_module(process, (uintptr_t)outer, &own));
    OK(tk_space_open(NULL, &space));
    tk_module_options module = {.size = sizeof module, .path = own.path, .start = own.start + SHIFT, .length = own.length, .bias = own.bias + SHIFT};
    OK(tk_space_add(space, &module));
    OK(tk_profile_open(&(tk_profile_options){.size = sizeof(tk_profile_options), .space = space}, &profile));
    OK(tk_profile_add(profile, (uint64_t[]){(uintptr_t)inner + SHIFT + 1, (uintptr_t)outer + SHIFT + 1, TK_STACK_CUT}, 3, 5));
    OK(tk_profile_add(profile, (uint64_t[]){0x10}, 1, 2));
    OK(tk_profile_add(profile, NULL, 0, 1));
    OK(tk_profile_write(profile, "space.folded", NULL, NULL));
    tk_profile_close(profile), tk_space_close(space), tk_space_close(process);
}

static void empty_and_then_full(void)
{
    tk_error error;
    tk_profile *profile;
    OK(tk_profile_open(&(tk_profile_options){.size = sizeof(tk_profile_options), .table_bytes = 4096}, &profile));
    EXPECT(TK_NOT_FOUND, tk_profile_write(profile, "empty.pprof", NULL, &error));
    puts(error.message);
    uint64_t frames[2] = {0, (uintptr_t)outer + 1}, refused = 0;
    for (frames[0] = 1; frames[0] <= 1000; frames[0]++)
        refused += tk_profile_add(profile, frames, 2, 3) == TK_FULL;
    frames[0] = 1;
    OK(tk_profile_add(profile, frames, 2, 3));
    OK(tk_profile_write(profile, "full.folded", NULL, NULL));
    printf("%d\n", (int)refused);
    CHECK(tk_profile_write(profile, "full.csv", NULL, &error) != TK_OK && strstr(error.message, ".pprof"));
    EXPECT(TK_IO, tk_profile_write(profile, "missing/full.pprof", NULL, &error));
    tk_profile_close(profile);
}

int main(void)
{
    of_another_process();
    empty_and_then_full();
    return 0;
}
