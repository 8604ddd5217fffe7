/* Push and pop lines to a null sink, by tracekit and by fprintf. Both return the bytes of those lines. */
#define _GNU_SOURCE
#include "require.h"

enum { THREADS = 8, VALUES = 8, STEP_NS = 1237 };

static size_t count_bytes(void *total, const uint8_t *bytes, size_t len)
{
    (void)bytes;
    *(uint64_t *)total += len;
    return len;
}

static ssize_t count_written(void *total, const char *bytes, size_t len)
{
    return (ssize_t)count_bytes(total, (const uint8_t *)bytes, len);
}

uint64_t bench_paje(uint64_t lines)
{
    uint64_t bytes = 0;
    tk_timeline *t;
    tk_timeline_type thread, state;
    tk_timeline_container threads[THREADS];
    tk_timeline_value values[VALUES];
    REQUIRE(tk_timeline_open_paje(count_bytes, &bytes, NULL, &t));
    REQUIRE(tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, "Thread", &thread));
    REQUIRE(tk_timeline_define_state_type(t, thread, "State", &state));
    for (int i = 0; i < THREADS; i++)
        REQUIRE(tk_timeline_create_container(t, 0, TK_TIMELINE_ROOT, thread, "thread", NULL, &threads[i]));
    for (int i = 0; i < VALUES; i++)
        REQUIRE(tk_timeline_define_value(t, state, "value", TK_TIMELINE_NO_COLOR, NULL, &values[i]));
    /* The first of each also writes its definition. */
    REQUIRE(tk_timeline_push_state(t, 0, threads[0], values[0], NULL));
    REQUIRE(tk_timeline_pop_state(t, 0, threads[0], state, NULL));
    REQUIRE(tk_timeline_flush(t));

    bytes = 0;
    for (uint64_t line = 0; line < lines; line += 2) {
        tk_timeline_container on = threads[line / 2 % THREADS];
        REQUIRE(tk_timeline_push_state(t, line * STEP_NS, on, values[line / 16 % VALUES], NULL));
        REQUIRE(tk_timeline_pop_state(t, (line + 1) * STEP_NS, on, state, NULL));
    }
    REQUIRE(tk_timeline_flush(t));
    uint64_t counted = bytes;
    REQUIRE(tk_timeline_close(t, NULL, NULL));
    return counted;
}

uint64_t bench_fprintf(uint64_t lines)
{
    static const char *const aliases[] = {"$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8"};
    static char buffer[1 << 16];
    uint64_t bytes = 0;
    FILE *file = fopencookie(&bytes, "w", (cookie_io_functions_t){.write = count_written});
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    for (uint64_t line = 0; line < lines; line += 2) {
        const char *on = aliases[line / 2 % THREADS];
        fprintf(file, "0 %.9f $2 %s %s\n", (double)(line * STEP_NS) * 1e-9, on, aliases[line / 16 % VALUES]);
        fprintf(file, "1 %.9f $2 %s\n", (double)((line + 1) * STEP_NS) * 1e-9, on);
    }
    fclose(file);
    return bytes;
}
