/* What the C tests share: checks that stop at the first failure, and memory and sinks that can be watched. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracekit.h>

static inline void check_at(int holds, const char *file, int line, const char *what, const char *found)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, found);
        exit(1);
    }
}

static inline void expect_at(tk_status expected, tk_status found, const char *file, int line, const char *what)
{
    check_at(found == expected, file, line, what, tk_status_message(found));
}

#define CHECK(condition) check_at(!!(condition), __FILE__, __LINE__, #condition, "false")
#define EXPECT(status, call) expect_at(status, call, __FILE__, __LINE__, #call)
#define OK(call) EXPECT(TK_OK, call)
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* An allocator that counts, and refuses its nth request if `fail_at` is n. */
typedef struct watched_heap {
    size_t requests, live_bytes, fail_at;
} watched_heap;

static inline void *watched_resize(void *user, void *block, size_t old_size, size_t new_size)
{
    watched_heap *heap = user;
    if (new_size > 0 && ++heap->requests == heap->fail_at)
        return NULL;
    heap->live_bytes += new_size - old_size;
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

typedef struct buffer {
    uint8_t *bytes;
    size_t len, read_at;
} buffer;

/* Takes a little at a time, so that the rest must be offered again. */
static inline size_t append(void *user, const uint8_t *bytes, size_t len)
{
    buffer *to = user;
    len = len < 1000 ? len : 1000;
    CHECK(to->bytes = realloc(to->bytes, to->len + len));
    memcpy(to->bytes + to->len, bytes, len);
    to->len += len;
    return len;
}

static inline size_t discard(void *user, const uint8_t *bytes, size_t len)
{
    (void)user, (void)bytes;
    return len;
}

static inline ptrdiff_t trickle(void *user, uint8_t *bytes, size_t capacity)
{
    buffer *from = user;
    size_t len = from->len - from->read_at;
    len = len < 7 ? len : 7;
    len = len < capacity ? len : capacity;
    memcpy(bytes, from->bytes + from->read_at, len);
    from->read_at += len;
    return (ptrdiff_t)len;
}

static inline buffer read_file(const char *path)
{
    buffer whole = {0};
    uint8_t chunk[1000];
    FILE *file = fopen(path, "rb");
    check_at(file != NULL, __FILE__, __LINE__, path, "cannot open");
    for (size_t len; (len = fread(chunk, 1, sizeof chunk, file)) > 0;)
        append(&whole, chunk, len);
    fclose(file);
    return whole;
}

#endif
