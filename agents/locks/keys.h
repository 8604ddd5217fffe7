/* Ids for modules, stacks and sites, from the library's stack tables. When one is full a larger one follows it, so one
 * key may come to have several ids. */
#ifndef KEYS_H
#define KEYS_H

#include "base.h"

/* 0 if there is no room, which is counted. */
HIDDEN uint32_t intern(const uint64_t *key, size_t len);

/* A cache in front of that, by any hash that stands for the key. It gives 0 for one that it lacks. */
HIDDEN uint32_t cached_id(uint64_t hash);
/* Returns the id. */
HIDDEN uint32_t cache_id(uint64_t hash, uint32_t id);

#endif
