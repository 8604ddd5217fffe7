/* `scale JOB COUNT [FOLDER]`: one job at one size. It prints how many items came out right. */
#include "require.h"
#include <pthread.h>
#include <string.h>
#include <tracekit/trace.h>

enum { NAME_BYTES = 24, RANGE_BYTES = 128 };

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    REQUIRE(memory ? TK_OK : TK_NO_MEMORY);
    return memory;
}

/* Visits each number below a power of ten once, in scattered order. */
static size_t scattered(size_t turn, size_t count)
{
    return (size_t)((uint64_t)turn * 2654435761u % count);
}

static size_t record(size_t count, const char *directory)
{
    tk_recorder *recorder;
    const tk_event_type *step = NULL;
    REQUIRE(tk_recorder_open_folder(directory, NULL, &recorder, NULL));
    TK_DECLARE(recorder, step, TK_EVENT_SPAN, "step", {TK_U32, "number"});
    for (uint32_t number = 0; number < count / 2; number++) {
        TK_RECORD(step, number);
        TK_RECORD_END(step);
    }
    uint64_t lost;
    REQUIRE(tk_recorder_lost(recorder, &lost));
    REQUIRE(tk_recorder_close(recorder, NULL));
    return count - (size_t)lost;
}

static size_t build_and_look_up(size_t count)
{
    tk_range *ranges = zeroed(count, sizeof *ranges);
    char *names = zeroed(count, NAME_BYTES);
    for (size_t turn = 0; turn < count; turn++) {
        size_t number = scattered(turn, count);
        char *name = names + turn * NAME_BYTES;
        snprintf(name, NAME_BYTES, "function_%u", (unsigned)number);
        ranges[turn] = (tk_range){.start = number * RANGE_BYTES, .size = 100, .name = name};
    }
    tk_symbols *symbols;
    REQUIRE(tk_symbols_build(ranges, count, NULL, &symbols));
    size_t right = 0;
    for (size_t turn = 0; turn < count; turn++) {
        tk_symbol symbol;
        REQUIRE(tk_symbols_lookup(symbols, ranges[turn].start + 50, &symbol));
        right += strcmp(symbol.name, ranges[turn].name) == 0;
    }
    return right;
}

static size_t lock_each(size_t count)
{
    pthread_mutex_t *mutexes = zeroed(count, sizeof *mutexes);
    size_t right = 0;
    for (size_t number = 0; number < count; number++)
        pthread_mutex_init(&mutexes[number], NULL);
    for (size_t turn = 0; turn < count; turn++) {
        pthread_mutex_t *mutex = &mutexes[scattered(turn, count)];
        right += pthread_mutex_lock(mutex) == 0 && pthread_mutex_unlock(mutex) == 0;
    }
    return right;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    size_t count = strtoul(argv[2], NULL, 10);
    if (strcmp(argv[1], "record") == 0)
        printf("%zu\n", record(count, argv[3]));
    else
        printf("%zu\n", strcmp(argv[1], "ranges") == 0 ? build_and_look_up(count) : lock_each(count));
}
