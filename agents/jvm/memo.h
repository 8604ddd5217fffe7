/* A table of answers that takes no lock. It never forgets, and once it is crowded it takes no more. */
#ifndef TRACEKIT_JVM_MEMO_H
#define TRACEKIT_JVM_MEMO_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { MEMO_BITS = 16, MEMO_PROBES = 32 };

/* Keys and answers are not 0. */
struct memo {
    struct {
        _Atomic uint64_t key;
        _Atomic uint32_t answer;
    } slots[(1 << MEMO_BITS) + MEMO_PROBES];
};

static inline uint64_t mix(uint64_t bits)
{
    bits *= UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ bits >> 32;
}

/* The place for the key's answer, which holds 0 until someone has given it. NULL if there is no room. */
static inline _Atomic uint32_t *memo_place(struct memo *memo, uint64_t key)
{
    size_t first = (size_t)(mix(key) >> (64 - MEMO_BITS));
    for (size_t i = first; i < first + MEMO_PROBES; i++) {
        uint64_t found = memo->slots[i].key;
        if ((!found && atomic_compare_exchange_strong(&memo->slots[i].key, &found, key)) || found == key)
            return &memo->slots[i].answer;
    }
    return NULL;
}

#endif
