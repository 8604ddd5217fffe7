/* Preloaded into Mono, to divert its --jitmap file to one of monogrind's, a line at a time.
 * Left alone, Mono writes that file in blocks of 4 KB, so the newest methods, which are the ones
 * that an error is likely to be in, would have no names until the program ends.
 *
 * Several processes may append to that one file. Each write is a record: the pid and the length, as native
 * 32-bit numbers, then the bytes. An empty record starts a process's map. */

#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* The path of monogrind's file. */
#define MAP_VARIABLE "TRACEKIT_JIT_MAP"
/* Set if Valgrind follows the program's children, which then need this library too. */
#define CHILDREN_VARIABLE "TRACEKIT_JIT_CHILDREN"

/* Takes this library, the last in LD_PRELOAD, out of the environment. */
static void hide_from_children(void) {
    char *preloaded = getenv("LD_PRELOAD");
    char *last = preloaded ? strrchr(preloaded, ':') : NULL;
    if (last)
        *last = '\0';
    else
        unsetenv("LD_PRELOAD");
    unsetenv(MAP_VARIABLE);
}

static ssize_t write_record(void *descriptor, const char *bytes, size_t len) {
    uint32_t head[] = {(uint32_t)getpid(), (uint32_t)len};
    struct iovec parts[] = {{head, sizeof head}, {(void *)bytes, len}};
    return writev((int)(intptr_t)descriptor, parts, 2) == (ssize_t)(sizeof head + len) ? (ssize_t)len : 0;
}

static FILE *open_map(const char *path) {
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (!getenv(CHILDREN_VARIABLE))
        hide_from_children();
    if (descriptor < 0)
        return NULL;
    void *cookie = (void *)(intptr_t)descriptor;
    write_record(cookie, "", 0);
    FILE *file = fopencookie(cookie, "w", (cookie_io_functions_t){.write = write_record});
    if (file)
        setvbuf(file, NULL, _IOLBF, 0);
    return file;
}

static int is_perf_map(const char *path) {
    char name[32];
    snprintf(name, sizeof name, "/perf-%d.map", (int)getpid());
    const char *last = path ? strrchr(path, '/') : NULL;
    return last && strcmp(last, name) == 0;
}

static FILE *open_through(const char *function, const char *path, const char *mode) {
    const char *map = is_perf_map(path) ? getenv(MAP_VARIABLE) : NULL;
    if (map)
        return open_map(map);
    FILE *(*next)(const char *, const char *);
    *(void **)&next = dlsym(RTLD_NEXT, function);
    return next(path, mode);
}

FILE *fopen(const char *path, const char *mode) { return open_through("fopen", path, mode); }

FILE *fopen64(const char *path, const char *mode) { return open_through("fopen64", path, mode); }
