/* A lock-free hash table. Nothing is evicted, and once it is crowded it takes no more. */
#ifndef TRACEKIT_JVM_CACHE_H
#define TRACEKIT_JVM_CACHE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_BITS = 16, CACHE_PROBES = 32 };

/* Keys and values are not 0. */
struct cache {
    atomic_bool is_used;
    struct {
        _Atomic uint64_t key;
        _Atomic uint32_t value;
    } slots[(1 << CACHE_BITS) + CACHE_PROBES];
};

static inline uint64_t mix(uint64_t bits)
{
    bits *= UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ bits >> 32;
}

/* Another thread may yet finish storing a value. */
static inline void clear_cache(struct cache *cache)
{
    for (size_t i = 0; cache->is_used && i < sizeof cache->slots / sizeof *cache->slots; i++)
        if (cache->slots[i].key)
            cache->slots[i].key = cache->slots[i].value = 0;
}

/* The slot for the key's value, which holds 0 until someone has set it. NULL if there is no room. */
static inline _Atomic uint32_t *cache_slot(struct cache *cache, uint64_t key)
{
    if (!cache->is_used)
        cache->is_used = true;
    size_t first = (size_t)(mix(key) >> (64 - CACHE_BITS));
    for (size_t i = first; i < first + CACHE_PROBES; i++) {
        uint64_t found = cache->slots[i].key;
        if ((!found && atomic_compare_exchange_strong(&cache->slots[i].key, &found, key)) || found == key)
            return &cache->slots[i].value;
    }
    return NULL;
}

#endif
