/* The environment, read once. A value that makes no sense keeps its default; the command warns of those. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "base.h"

struct settings {
    uint64_t capacity, sample, features;
    uint32_t frames;
    bool traps;
    char directory[1024], trace[1024], command[128];
};

extern HIDDEN struct settings settings;

/* False if nothing says where the file is to go. */
HIDDEN bool read_settings(void);

#endif
