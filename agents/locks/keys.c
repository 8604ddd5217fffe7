#include "keys.h"
#include "file.h"
#include "process.h"

enum { FIRST_TABLE_BYTES = 1 << 14, LARGEST_TABLE_BYTES = 1 << 22, ID_BITS = 25 };
/* The small one serves until the first table is full, which in most forks is for good. */
enum { SMALL_CACHE_BITS = 8, LARGE_CACHE_BITS = 15 };

static const struct record *record_of(const tk_stacks *table)
{
    return (const struct record *)((const char *)table - RECORD_ALIGN);
}

static void add_cache(uint64_t bits)
{
    uint64_t *cache = allocate_private(sizeof *cache * (1 + ((size_t)1 << bits)));
    if (cache) {
        cache[0] = bits;
        STORE(process.state->key_cache, cache);
    }
}

/* False if there is no room. */
static bool add_table(tk_stacks *full)
{
    size_t bytes = full ? MIN(4 * (size_t)record_of(full)->bytes, LARGEST_TABLE_BYTES) : FIRST_TABLE_BYTES;
    struct record *record = allocate(bytes);
    if (!record && !(record = allocate(bytes = FIRST_TABLE_BYTES)))
        return false;
    tk_stacks *table;
    tk_stacks_init((char *)record + RECORD_ALIGN, bytes - RECORD_ALIGN, &table);
    publish(record, RECORD_KEYS);
    if (REPLACE_IF(process.state->keys, full, table) && bytes <= 4 * FIRST_TABLE_BYTES && (!full || bytes > FIRST_TABLE_BYTES))
        add_cache(full ? LARGE_CACHE_BITS : SMALL_CACHE_BITS);
    return true;
}

uint32_t intern(const uint64_t *key, size_t len)
{
    for (;;) {
        tk_stacks *table = LOAD(process.state->keys);
        uint64_t id;
        if (table && tk_stacks_add(table, key, len, 0, &id) == TK_OK)
            return (uint32_t)(offset_of(table) / sizeof *key + id);
        if (LOAD(process.state->keys) == table && !add_table(table)) {
            ADD(file.header->dropped_details, 1);
            return 0;
        }
    }
}

/* An entry is the hash's high bits above an id. The cache's first word is the logarithm of their number. */
static uint64_t *entry_for(uint64_t hash)
{
    uint64_t *cache = LOAD(process.state->key_cache);
    return cache ? &cache[1 + (hash & ((1u << cache[0]) - 1))] : NULL;
}

uint32_t cached_id(uint64_t hash)
{
    uint64_t *place = entry_for(hash), entry = place ? LOAD(*place) : 0;
    return (entry ^ hash) >> ID_BITS == 0 ? entry & ((1u << ID_BITS) - 1) : 0;
}

uint32_t cache_id(uint64_t hash, uint32_t id)
{
    uint64_t *place = entry_for(hash);
    if (place)
        STORE(*place, hash >> ID_BITS << ID_BITS | id);
    return id;
}
