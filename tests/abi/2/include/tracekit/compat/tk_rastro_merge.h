// Part of rastro.h: the functions that read. MIT OR Apache-2.0.
//
// Each file has a tk_reader of its own, because programs see every file's next event, may give each file its own
// sync file, and may open more while they read. `files` is a binary heap, kept in the way that gives librastro's
// order among equal times: a converter numbers its links in that order.

#ifndef TK_RASTRO_MERGE_H
#define TK_RASTRO_MERGE_H

#include "tk_rastro_file.h"

#ifdef __cplusplus
extern "C" {
#endif

// Whether the next event of `a` is before that of `b`. Seconds in a double are too coarse to tell.
static inline int tk_rst_is_before(const rst_file_t *a, const rst_file_t *b)
{
    uint64_t a_ticks = ((const struct tk_rst_input *)a)->ticks, b_ticks = ((const struct tk_rst_input *)b)->ticks;
    if (a->resolution == b->resolution)
        return a_ticks < b_ticks;
    if (a_ticks / a->resolution != b_ticks / b->resolution)
        return a_ticks / a->resolution < b_ticks / b->resolution;
    return (long double)(a_ticks % a->resolution) * b->resolution <
           (long double)(b_ticks % b->resolution) * a->resolution;
}

// Puts a file in the heap, or among the finished ones.
static inline void tk_rst_insert(rst_rastro_t *rastro, rst_file_t *file, int has_event)
{
    int at;
    if (!has_event) {
        rastro->emptyfiles[rastro->size++] = file;
        return;
    }
    for (at = rastro->n++; at > 0 && tk_rst_is_before(file, rastro->files[(at - 1) / 2]); at = (at - 1) / 2)
        rastro->files[at] = rastro->files[(at - 1) / 2];
    rastro->files[at] = file;
}

static inline rst_file_t *tk_rst_remove_first(rst_rastro_t *rastro)
{
    rst_file_t **heap = rastro->files, *first = heap[0], *moved = heap[--rastro->n];
    int at = 0, child;
    for (; (child = 2 * at + 1) < rastro->n; at = child) {
        if (child + 1 < rastro->n && !tk_rst_is_before(heap[child], heap[child + 1]))
            child++;
        if (!tk_rst_is_before(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return first;
}

static inline int tk_rst_resize(rst_file_t ***files, int count)
{
    rst_file_t **resized = (rst_file_t **)realloc(*files, (size_t)count * sizeof **files);
    if (resized)
        *files = resized;
    return resized != NULL;
}

// Adds a file to the merge. `syncfilename` may be NULL. The reader sizes its own buffers.
static inline int rst_open_file(rst_rastro_t *rastro, int buffer_size, char *filename, char *syncfilename)
{
    struct tk_rst_input *input;
    int has_event = 0, count;
    (void)buffer_size;
    if (!rastro->files)
        memset(rastro, 0, sizeof *rastro);
    count = rastro->n + rastro->size + 1;
    if (!tk_rst_resize(&rastro->files, count) || !tk_rst_resize(&rastro->emptyfiles, count)) {
        tk_compat_warn("%s: out of memory", filename);
        return RST_NOK;
    }
    input = tk_rst_open_input(filename, syncfilename, &has_event);
    if (!input)
        return RST_NOK;
    // rastro_read looks at files[i] after opening file i, even if that one has no events.
    rastro->files[count - 1] = &input->file;
    tk_rst_insert(rastro, &input->file, has_event);
    return RST_OK;
}

// The earliest event not yet given, or RST_NOK when there are no more.
static inline int rst_decode_event(rst_rastro_t *rastro, rst_event_t *event)
{
    rst_file_t *file;
    if (rastro->n < 1)
        return RST_NOK;
    file = tk_rst_remove_first(rastro);
    memcpy(event, &file->event, sizeof *event);
    tk_rst_insert(rastro, file, tk_rst_advance((struct tk_rst_input *)file) == TK_OK);
    return RST_OK;
}

// Closes all the files. `rastro` can be used again.
static inline void rst_close(rst_rastro_t *rastro)
{
    while (rastro->n > 0)
        tk_rst_close_input((struct tk_rst_input *)rastro->files[--rastro->n]);
    while (rastro->size > 0)
        tk_rst_close_input((struct tk_rst_input *)rastro->emptyfiles[--rastro->size]);
    free(rastro->files);
    free(rastro->emptyfiles);
    rastro->files = rastro->emptyfiles = NULL;
}

// Prints an event to standard output. Scripts parse this, so the text is librastro's, signed numbers included.
static inline void rst_print_event(rst_event_t *event)
{
#define TK_RST_PRINT(kind, label, format, type)                                           \
    for (i = 0; i < event->ct.n_##kind; i++)                                              \
    printf("%s(" format ") %s", i == 0 ? "\t" label "-> " : "", (type)event->v_##kind[i], \
           i + 1 == event->ct.n_##kind ? "\n" : "")
    int i, decimals = event->file->resolution > RST_MICROSECONDS ? 9 : 6;
    printf("%d type: %d ts: %.*f (id1=%llu,id2=%llu)\n", event->file->id, event->type, decimals, event->timestamp,
           (unsigned long long)event->id1, (unsigned long long)event->id2);
    TK_RST_PRINT(uint64, "u_int64_ts", "%llu", unsigned long long);
    TK_RST_PRINT(string, "strings", "%s", const char *);
    TK_RST_PRINT(float, "floats", "%f", double);
    TK_RST_PRINT(uint32, "u_int32_ts", "%d", int);
    TK_RST_PRINT(uint16, "u_int16_ts", "%d", int);
    TK_RST_PRINT(uint8, "u_int8_ts", "%c", int);
    TK_RST_PRINT(double, "doubles", "%f", double);
#undef TK_RST_PRINT
}

#ifdef __cplusplus
}
#endif

#endif
