/* Turns an address into a file and an address in it, at once, so that it can be named after a dlclose. */
#ifndef MODULES_H
#define MODULES_H

#include "base.h"

enum { MAX_BUILD_ID = 64, MAX_PATH = 1024 };

/* Room for a module's key, which a small stack would not have. */
struct module_room {
    uint64_t key[3 + (MAX_BUILD_ID + MAX_PATH) / 8];
};

/* The last module that an address was found in. Start it as zeros. */
struct module {
    uintptr_t start, end, bias;
    uint32_t id;
};

HIDDEN uint64_t place_of(uintptr_t address, struct module *recent, struct module_room *room);

#endif
