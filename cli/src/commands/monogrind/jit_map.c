/* Preloaded into Mono, to divert its --jitmap file to a descriptor of monogrind's, a line at a time.
 * Left alone, Mono writes that file in blocks of 4 KB, so the newest methods, which are the ones
 * that an error is likely to be in, would have no names until the program ends. */

#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Holds two descriptors: the map's, and the one that this library is loaded from. */
#define VARIABLE "TRACEKIT_JIT_MAP"

/* The program's own children are to know nothing of this library, the last in LD_PRELOAD. */
static void withdraw(int map, int library) {
    char *preloaded = getenv("LD_PRELOAD");
    char *last = preloaded ? strrchr(preloaded, ':') : NULL;
    if (last)
        *last = '\0';
    else
        unsetenv("LD_PRELOAD");
    unsetenv(VARIABLE);
    fcntl(map, F_SETFD, FD_CLOEXEC);
    fcntl(library, F_SETFD, FD_CLOEXEC);
}

static int is_perf_map(const char *path) {
    char name[32];
    snprintf(name, sizeof name, "/perf-%d.map", (int)getpid());
    const char *last = path ? strrchr(path, '/') : NULL;
    return last && strcmp(last, name) == 0;
}

static FILE *open_through(const char *function, const char *path, const char *mode) {
    const char *descriptors = is_perf_map(path) ? getenv(VARIABLE) : NULL;
    int map, library;
    if (descriptors && sscanf(descriptors, "%d %d", &map, &library) == 2) {
        withdraw(map, library);
        FILE *file = fdopen(map, "w");
        if (file)
            setvbuf(file, NULL, _IOLBF, 0);
        return file;
    }
    FILE *(*next)(const char *, const char *);
    *(void **)&next = dlsym(RTLD_NEXT, function);
    return next(path, mode);
}

FILE *fopen(const char *path, const char *mode) { return open_through("fopen", path, mode); }

FILE *fopen64(const char *path, const char *mode) { return open_through("fopen64", path, mode); }
