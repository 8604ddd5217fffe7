#include "settings.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings settings;

static uint64_t number(const char *variable, uint64_t usual, uint64_t most)
{
    const char *text = secure_getenv(variable);
    char *end;
    uint64_t value = text ? strtoull(text, &end, 0) : 0;
    return value == 0 || *end != '\0' || *text == '-' ? usual : value < most ? value : most;
}

static bool copy(const char *variable, char *to, size_t size)
{
    const char *text = secure_getenv(variable);
    if (!text || *text == '\0' || strlen(text) >= size)
        return false;
    strcpy(to, text);
    return true;
}

/* The program may change its directory before it forks. */
static bool copy_path(const char *variable, char *to, size_t size)
{
    const char *path = secure_getenv(variable);
    if (!path || *path == '\0' || (*path != '/' && !getcwd(to, size - 1)))
        return false;
    char *end = *path == '/' ? to : stpcpy(to + strlen(to), "/");
    bool fits = copy(variable, end, size - (size_t)(end - to));
    if (!fits)
        *to = '\0';
    return fits;
}

bool read_settings(void)
{
    bool has_command = copy("TRACEKIT_LOCKS_COMMAND", settings.command, sizeof settings.command);
    if (!has_command && !copy_path("TRACEKIT_LOCKS_DIR", settings.directory, sizeof settings.directory))
        return false;
    uint64_t usual = has_command ? 1 << 18 : 1 << 16, buckets = number("MUTRACE_HASH_SIZE", 0, 1 << 24);
    settings.capacity = number("TRACEKIT_LOCKS_CAPACITY", buckets > usual ? buckets : usual, 1 << 30);
    settings.sample = number("TRACEKIT_LOCKS_SAMPLE", 0, UINT32_MAX);
    settings.frames = (uint32_t)number("MUTRACE_FRAMES", 16, MAX_FRAMES);
    copy_path("TRACEKIT_LOCKS_TRACE", settings.trace, sizeof settings.trace);
    settings.traps = secure_getenv("MUTRACE_TRAP") != NULL;
    settings.features |= secure_getenv("MUTRACE_TRACK_RT") ? TRACKS_REAL_TIME : 0;
    settings.features |= number("TRACEKIT_LOCKS_ORDER", 0, 1) ? TRACKS_ORDER : 0;
    return true;
}
