/* Options structs of an earlier header. Each is cut after a member and put before a page that cannot be read, which
 * is how today's struct looks to the library once later members have been added. */
#define _GNU_SOURCE
#include "check.h"
#include <sys/mman.h>
#include <unistd.h>

static char *page_end;

static const void *cut(const void *options, size_t size)
{
    memcpy(page_end - size, options, size);
    return memcpy(page_end - size, &size, sizeof size);
}

#define BEFORE(member, type, ...) ((const type *)cut(&(type){__VA_ARGS__}, offsetof(type, member)))

static uint64_t no_time(void *user) { return (uintptr_t)user; }

static void tables(void)
{
    tk_symbols *symbols;
    tk_range range = {0x100, 0x10, "f"};
    OK(tk_symbols_build(&range, 1, BEFORE(flags, tk_symbols_options, .bias = 0x1000, .flags = 99), &symbols));
    CHECK(tk_symbols_index(symbols, 0x1100) == 0);
    tk_symbols_close(symbols);

    tk_space *space;
    tk_module module;
    OK(tk_space_open(BEFORE(bias, tk_symbols_options, .bias = 1), &space));
    OK(tk_space_add(space, BEFORE(length, tk_module_options, .path = "a.map", .start = 0x100, .length = 1)));
    OK(tk_space_find_module(space, 0x200, &module));
    CHECK(module.start == 0x100 && module.length == 0 && module.build_id == NULL);
    tk_space_close(space);

#ifdef TK_HAS_JIT
    tk_jit_options jit = {.size = sizeof jit, .capacity = 10};
    CHECK(tk_jit_size(BEFORE(name_bytes, tk_jit_options, .capacity = 10, .name_bytes = 1 << 20)) == tk_jit_size(&jit));
#endif

    static uint64_t block[TK_LOCKS_SIZE(4) / 8];
    tk_locks *locks;
    size_t matched;
    const tk_locks_options *few = BEFORE(ticks_per_second, tk_locks_options, .capacity = 4, .detail_bytes = 1 << 20);
    OK(tk_locks_init(block, sizeof block, few, &locks));
    OK(tk_locks_snapshot(locks, BEFORE(order, tk_locks_query, .order = "no such key"), NULL, 0, &matched));
}

static void traces(void)
{
    tk_decoder *decoder;
    OK(tk_decoder_open(BEFORE(generation, tk_read_options, .generation = 99), &decoder));
    tk_decoder_close(decoder);

    tk_encoder *encoder;
    OK(tk_encoder_open(discard, NULL, BEFORE(generation, tk_encoder_options, .generation = 99), &encoder));
    OK(tk_encoder_close(encoder, NULL));

    tk_timeline *timeline;
    OK(tk_timeline_open_paje(discard, NULL, BEFORE(buffer_bytes, tk_timeline_options, .buffer_bytes = UINT64_MAX), &timeline));
    OK(tk_timeline_close(timeline, NULL, NULL));

    static uint64_t block[TK_RING_SIZE(256, 0) / 8];
    tk_recorder *recorder;
    const tk_event_type *type;
    const tk_ring_options *ring = BEFORE(clock_bits, tk_ring_options, .buffer_bytes = 256, .clock = no_time, .flags = 99);
    OK(tk_recorder_init_ring(block, sizeof block, ring, &recorder));
    /* Without its last word it has no kind, which is required. */
    tk_declaration instant = {.size = sizeof instant, .name = "a", .meaning = TK_EVENT_INSTANT};
    EXPECT(TK_BAD_ARGUMENT, tk_recorder_declare(recorder, cut(&instant, offsetof(tk_declaration, meaning)), &type));
    OK(tk_recorder_declare(recorder, &instant, &type));

    /* Flags that it would refuse are cut off, so it gets as far as the directory. */
    EXPECT(TK_IO, tk_recorder_open_folder("/dev/null/a", BEFORE(flags, tk_folder_options, .flags = 1u << 31), &recorder, NULL));
}

int main(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    page_end = pages + page;
    tables();
    traces();

    tk_symbols *symbols;
    EXPECT(TK_TOO_SMALL, tk_symbols_build(NULL, 0, &(tk_symbols_options){.size = sizeof(size_t) + 1}, &symbols));
    return 0;
}
