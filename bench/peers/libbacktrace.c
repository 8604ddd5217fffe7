/* Like c/frames.c, from GCC's libbacktrace. That takes the file for the running program, so link this without PIE. */
#include <backtrace.h>
#include <inttypes.h>
#include <stdio.h>

static int count(void *total, uintptr_t address, const char *file, int line, const char *function)
{
    *(size_t *)total += line != 0;
    return 0;
}

static void ignore(void *total, const char *message, int number) {}

int main(int argc, char **argv)
{
    struct backtrace_state *state = backtrace_create_state(argv[argc - 1], 0, ignore, NULL);
    size_t total = 0;
    for (uint64_t address; scanf("%" SCNx64, &address) == 1;)
        backtrace_pcinfo(state, address, count, ignore, &total);
    printf("%zu\n", total);
    return 0;
}
