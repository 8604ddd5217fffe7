/* Address ranges. Runs in tests/data. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <errno.h>
#include <signal.h>

static const tk_range ranges[] = {
    {0x2000, 0x100, "outer"}, {0x1000, 0x10, "first"}, {0x2040, 0x10, "inner"}, {0x1000, 0x10, "_first"},
};
static tk_symbols *table;
static volatile sig_atomic_t found_in_handler;

static void look_up_in_handler(int number)
{
    tk_symbol symbol;
    found_in_handler = tk_symbols_lookup(table, 0x502050, &symbol) == TK_OK && symbol.position == 0 && number;
}

static void own_ranges_in_a_callers_block(void)
{
    size_t size = tk_symbols_size(ranges, COUNT(ranges));
    void *block = malloc(size);
    tk_allocator allocator;
    tk_symbols_options options = {.size = sizeof options, .allocator = &allocator, .bias = 0x500000};
    OK(tk_allocator_in_block(block, 128, &allocator));
    EXPECT(TK_NO_MEMORY, tk_symbols_build(ranges, COUNT(ranges), &options, &table));
    OK(tk_allocator_in_block(block, size, &allocator));
    OK(tk_symbols_build(ranges, COUNT(ranges), &options, &table));

    const uint64_t addresses[] = {0x1000, 0x501000, 0x501010, 0x502040, 0x502050, 0x502100};
    const uint32_t expected[] = {TK_SYMBOLS_MISS, 0, TK_SYMBOLS_MISS, 2, 1, TK_SYMBOLS_MISS};
    uint32_t indexes[COUNT(addresses)];
    OK(tk_symbols_index_batch(table, addresses, COUNT(addresses), indexes));
    CHECK(memcmp(indexes, expected, sizeof expected) == 0 && tk_symbols_count(table) == 3);

    CHECK(tk_symbols_index(table, 0x502040) == 2 && tk_symbols_index(table, 0x501010) == TK_SYMBOLS_MISS);

    tk_symbol symbol;
    OK(tk_symbols_get(table, 0, &symbol));
    CHECK(strcmp(symbol.name, "first") == 0 && symbol.name_len == 5 && strcmp(symbol.object, "") == 0);
    OK(tk_symbols_find(table, "_first", &symbol));
    CHECK(symbol.start == 0x501000 && symbol.size == 0x10 && symbol.index == 0 && symbol.flags == 0);
    EXPECT(TK_NOT_FOUND, tk_symbols_get(table, 3, &symbol));
    EXPECT(TK_NOT_FOUND, tk_symbols_find(table, "firs", &symbol));
    EXPECT(TK_NOT_FOUND, tk_symbols_lookup(table, 0x501010, &symbol));

    CHECK(signal(SIGUSR1, look_up_in_handler) != SIG_ERR && raise(SIGUSR1) == 0 && found_in_handler);
    tk_symbols_close(table);
    free(block);
}

static void a_map_outlives_its_text(void)
{
    buffer text = read_file("maps/armlink-rvct22-layout.dll.map");
    tk_symbols_options options = {.size = sizeof options, .flags = TK_SYMBOLS_FROM_LOWEST};
    OK(tk_symbols_parse(text.bytes, text.len, &options, &table, NULL));
    free(text.bytes);
    tk_symbol symbol;
    OK(tk_symbols_lookup(table, 0x4f, &symbol));
    CHECK(strcmp(symbol.name, "CGauge::NewL()") == 0 && strcmp(symbol.object, "gauge.o") == 0);
    CHECK(symbol.start == 0x4e && symbol.size == 34 && symbol.flags == TK_SYMBOL_CODE);
    CHECK(tk_symbols_base(table) == 0x8000);
    tk_symbols_close(table);
}

static void a_guess_is_flagged(void)
{
    tk_symbol symbol;
    OK(tk_symbols_open_file("maps/gnu-2.40-cortex-m.map", NULL, &table, NULL));
    OK(tk_symbols_find(table, "util_sum", &symbol));
    CHECK(symbol.flags == (TK_SYMBOL_CODE | TK_SYMBOL_SIZE_INFERRED | TK_SYMBOL_END_GUESSED));
    OK(tk_symbols_find(table, "ticks", &symbol));
    CHECK(symbol.flags == (TK_SYMBOL_DATA | TK_SYMBOL_SIZE_INFERRED));
    tk_symbols_close(table);
}

static void a_jitdump_is_read_as_of_a_time(void)
{
    struct load {
        uint32_t kind, record_size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t vma, address, size, id;
        char name_and_code[16];
    };
    const struct {
        uint32_t header[10];
        struct load loads[2];
    } file = {{0x4a695444, 1, 40},
              {{0, sizeof(struct load), 100, 7, 7, 0x1000, 0x1000, 12, 1, "old"},
               {0, sizeof(struct load), 200, 7, 7, 0x1000, 0x1000, 12, 2, "new"}}};
    const uint64_t times[] = {0, 199, 200};
    for (size_t i = 0; i < COUNT(times); i++) {
        tk_symbols_options options = {.size = sizeof options, .time = times[i]};
        tk_symbol symbol;
        OK(tk_symbols_parse(&file, sizeof file, &options, &table, NULL));
        OK(tk_symbols_lookup(table, 0x1004, &symbol));
        CHECK(strcmp(symbol.name, times[i] == 199 ? "old" : "new") == 0);
        tk_symbols_close(table);
    }
    tk_symbols_options options = {.size = sizeof options, .time = 1};
    tk_error error;
    EXPECT(TK_UNKNOWN_FORMAT, tk_symbols_open_file("jit/node20.perf.map", &options, &table, &error));
    CHECK(strstr(error.message, "only a jitdump file has times"));
}

static void errors_name_the_file(void)
{
    tk_error error;
    EXPECT(TK_UNKNOWN_FORMAT, tk_symbols_open_file("rastro/g1-sync/sync.txt", NULL, &table, &error));
    CHECK(strstr(error.message, "rastro/g1-sync/sync.txt: unknown map format") == error.message);
    EXPECT(TK_IO, tk_symbols_open_file("missing.map", NULL, &table, &error));
    CHECK(error.os_error == ENOENT && strcmp(error.message, "missing.map: cannot read: No such file or directory") == 0);
}

/* Bytes as the format's first version spells them, which must be read the same for ever and everywhere. */
static void a_table_of_names_is_read_in_place(void)
{
    static const char bytes[] = "TKNT" "\1\0\0\0" "\x42\0\0\0" "\1\0\0\0" "\0\0\0\0\1\0\0\0"
                                "\0\x20\0\0\0\0\0\0" "\x24\0\0\0"
                                "\0\x3f\0" "outer\0" "\0\x0f\0" "inner\0" "\x81\0\x82\x2f\x81\x50" "outer";
    const uint64_t bias = UINT64_C(1) << 32;
    const char *name;
    uint64_t offset;
    char *room = calloc(sizeof bytes + 8, 1), *copy = room;
    for (size_t shift = 0; shift < 8; shift++) {
        copy = memcpy(room + shift, bytes, sizeof bytes);
        OK(tk_name_table_lookup(copy, sizeof bytes + 1, bias + 0x204f, &name, &offset));
        CHECK(name == copy + 48 && strcmp(name, "inner") == 0 && offset == 0xf);
        OK(tk_name_table_lookup(copy, sizeof bytes, bias + 0x21ff, &name, &offset));
        CHECK(strcmp(name, "outer") == 0 && offset == 0x1ff);
    }
    const uint64_t gaps[] = {0x2000, bias + 0x1fff, bias + 0x2050, bias + 0x20cf, bias + 0x2200};
    for (size_t i = 0; i < COUNT(gaps); i++)
        EXPECT(TK_NOT_FOUND, tk_name_table_lookup(copy, sizeof bytes, gaps[i], &name, &offset));

    EXPECT(TK_UNKNOWN_FORMAT, tk_name_table_lookup(NULL, 0, 0, &name, &offset));
    EXPECT(TK_UNKNOWN_FORMAT, tk_name_table_lookup(copy + 1, sizeof bytes, 0, &name, &offset));
    EXPECT(TK_CORRUPT, tk_name_table_lookup(copy, sizeof bytes - 1, 0, &name, &offset));
    copy[15] = 0x40; /* So many blocks that their bytes wrap a 32-bit size. */
    EXPECT(TK_CORRUPT, tk_name_table_lookup(copy, sizeof bytes, 0, &name, &offset));
    copy[4] = 2;
    EXPECT(TK_UNSUPPORTED, tk_name_table_lookup(copy, sizeof bytes, 0, &name, &offset));
    CHECK(strcmp(name, "outer") == 0 && offset == 0x1ff);
    free(room);
}

int main(void)
{
    own_ranges_in_a_callers_block();
    a_map_outlives_its_text();
    a_guess_is_flagged();
    a_jitdump_is_read_as_of_a_time();
    errors_name_the_file();
    a_table_of_names_is_read_in_place();
    return 0;
}
