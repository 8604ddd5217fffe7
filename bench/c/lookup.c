/* Lookups as a C profiler makes them. Each returns a sum that the peer must also reach. */
#include "require.h"

tk_symbols *bench_build(const tk_range *ranges, size_t count)
{
    tk_symbols *symbols;
    REQUIRE(tk_symbols_build(ranges, count, NULL, &symbols));
    return symbols;
}

uint64_t bench_lookup_each(const tk_symbols *symbols, const uint64_t *addresses, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        tk_symbol symbol;
        if (tk_symbols_lookup(symbols, addresses[i], &symbol) == TK_OK)
            sum += symbol.start + symbol.name_len;
    }
    return sum;
}

uint64_t bench_index_each(const tk_symbols *symbols, const uint64_t *addresses, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += tk_symbols_index(symbols, addresses[i]);
    return sum;
}

uint64_t bench_lookup_batch(const tk_symbols *symbols, const uint64_t *addresses, size_t count)
{
    enum { BATCH = 1024 };
    uint32_t indexes[BATCH];
    uint64_t sum = 0;
    for (size_t done = 0; done < count; done += BATCH) {
        size_t len = count - done < BATCH ? count - done : BATCH;
        REQUIRE(tk_symbols_index_batch(symbols, addresses + done, len, indexes));
        for (size_t i = 0; i < len; i++)
            sum += indexes[i];
    }
    return sum;
}

uint64_t bench_parse_map(const char *path)
{
    tk_symbols *symbols;
    REQUIRE(tk_symbols_open_file(path, NULL, &symbols, NULL));
    uint64_t count = tk_symbols_count(symbols);
    tk_symbols_close(symbols);
    return count;
}
