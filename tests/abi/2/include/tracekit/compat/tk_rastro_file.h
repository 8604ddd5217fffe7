// Part of rastro.h: reads one file through a tk_reader, into an rst_file_t. MIT OR Apache-2.0.

#ifndef TK_RASTRO_FILE_H
#define TK_RASTRO_FILE_H

#include "../../tracekit.h"
#include "tk_compat.h"
#include "tk_rastro_types.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tk_rst_input {
    // First, so that a pointer to it is a pointer to the whole.
    rst_file_t file;
    tk_reader *reader;
    // The exact time of `file.event`.
    uint64_t ticks;
    int read_error, has_cut;
    // The start of the file, and the host name in it.
    uint8_t front[112];
    size_t front_len;
    char host[65];
};

extern int tk_rst_files_opened;
TK_COMPAT_SHARED int tk_rst_files_opened = 0;

// The reader's source.
static inline ptrdiff_t tk_rst_read(void *user, uint8_t *bytes, size_t capacity)
{
    struct tk_rst_input *input = (struct tk_rst_input *)user;
    size_t kept = sizeof input->front - input->front_len;
    ssize_t len;
    do
        len = read(input->file.fd, bytes, capacity);
    while (len < 0 && errno == EINTR);
    if (len < 0) {
        input->read_error = errno;
        return len;
    }
    if (kept > (size_t)len)
        kept = (size_t)len;
    memcpy(input->front + input->front_len, bytes, kept);
    input->front_len += kept;
    return len;
}

// Stores a text that may take `slots` of the event's strings. Returns 0 if it had to be cut.
static inline int tk_rst_store_text(rst_event_t *event, tk_text text, int slots)
{
    char *place = (char *)event + offsetof(rst_event_t, v_string) + event->ct.n_string++ * RST_MAX_STRLEN;
    size_t limit = (size_t)slots * RST_MAX_STRLEN - 1;
    memcpy(place, text.data, text.len < limit ? text.len : limit);
    if (text.len > limit)
        memcpy(place + limit - 3, "...", 3);
    return text.len <= limit;
}

// Adds a field to the array of its kind. Returns 0 if it did not fit whole.
static inline int tk_rst_store(rst_event_t *event, const tk_field *field, int is_last)
{
#define TK_RST_STORE(kind, value) \
    (event->ct.n_##kind < RST_MAX_FIELDS_PER_TYPE && (event->v_##kind[event->ct.n_##kind++] = (value), 1))
    int free_slots = RST_MAX_FIELDS_PER_TYPE - event->ct.n_string;
    switch (field->kind) {
    case TK_U8: return TK_RST_STORE(uint8, (u_int8_t)field->value.u64);
    case TK_U16: return TK_RST_STORE(uint16, (u_int16_t)field->value.u64);
    case TK_U32: return TK_RST_STORE(uint32, (u_int32_t)field->value.u64);
    case TK_F32: return TK_RST_STORE(float, field->value.f32);
    case TK_F64: return TK_RST_STORE(double, field->value.f64);
    // Programs rely on a long last string running on into the unused ones.
    case TK_TEXT: return free_slots > 0 && tk_rst_store_text(event, field->value.text, is_last ? free_slots : 1);
    default: return TK_RST_STORE(uint64, field->value.u64);
    }
#undef TK_RST_STORE
}

// Puts the file's next event in `file.event`. Damage is reported, and ends the file.
static inline tk_status tk_rst_advance(struct tk_rst_input *input)
{
    rst_file_t *file = &input->file;
    const tk_event *event;
    tk_error error;
    size_t i;
    int is_whole = 1;
    tk_status status = tk_reader_next(input->reader, &event, &error);
    if (input->read_error && status == TK_IO)
        tk_compat_warn("%s: cannot read: %s", file->filename, strerror(input->read_error));
    else if (status != TK_OK && status != TK_END_OF_INPUT)
        tk_compat_warn("%s", error.message);
    if (status != TK_OK)
        return status;
    if (!input->host[0])
        snprintf(input->host, sizeof input->host, "%s", event->host);
    input->ticks = event->ticks;
    file->resolution = event->ticks_per_second;
    memset(&file->event, 0, sizeof file->event);
    file->event.type = (type_t)event->type;
    file->event.id1 = file->id1 = event->id1;
    file->event.id2 = file->id2 = event->id2;
    file->event.timestamp = (double)event->ticks / (double)event->ticks_per_second;
    file->event.file = file;
    for (i = 0; i < event->field_count; i++)
        is_whole &= tk_rst_store(&file->event, &event->fields[i], i + 1 == event->field_count);
    if (!is_whole && !input->has_cut) {
        input->has_cut = 1;
        tk_compat_warn("%s: an event of type %u was cut to fit rst_event_t; `tracekit dump` shows it whole",
                       file->filename, (unsigned)event->type);
    }
    return TK_OK;
}

// A tk_reader names a file's writer only with an event. For a file that has none, this takes the writer from
// the INIT that librastro writes. Returns 0 if the file does not start with one.
static inline int tk_rst_take_init(struct tk_rst_input *input)
{
    struct { uint64_t seconds, resolution, offset, id1, id2; } init;
    uint32_t header;
    const uint8_t *host = input->front + sizeof header + sizeof init;
    const uint8_t *end = input->front + input->front_len;
    if (end <= host || !memchr(host, 0, (size_t)(end - host)))
        return 0;
    memcpy(&header, input->front, sizeof header);
    memcpy(&init, input->front + sizeof header, sizeof init);
    if (header != 0xffff4410u || init.offset >= init.resolution)
        return 0;
    input->file.resolution = init.resolution;
    input->file.id1 = init.id1;
    input->file.id2 = init.id2;
    snprintf(input->host, sizeof input->host, "%.64s", (const char *)host);
    return 1;
}

// Fills in `sync_time`, which is only for the program to read: the reader corrects times, in integers.
static inline void tk_rst_describe_sync(rst_file_t *file, const char *text)
{
    rst_ct_t *sync = &file->sync_time;
    char line[640], reference[256], other[256];
    timestamp_t ref, loc;
    int matches = 0;
    while (*text) {
        size_t len = strcspn(text, "\n");
        snprintf(line, sizeof line, "%.*s", (int)(len < sizeof line ? len : sizeof line - 1), text);
        text += len + (text[len] != 0);
        if (sscanf(line, "%255s %llu %255s %llu", reference, &ref, other, &loc) != 4 || reference[0] == '#')
            continue;
        if (strcmp(reference, file->hostname) == 0) {
            sync->a = 1;
            sync->ref0 = sync->loc0 = ref;
            return;
        }
        if (strcmp(other, file->hostname) != 0)
            continue;
        if (matches++ == 0) {
            sync->ref0 = ref;
            sync->loc0 = loc;
        } else if (loc != sync->loc0) {
            sync->a = (double)(int64_t)(ref - sync->ref0) / (double)(int64_t)(loc - sync->loc0);
        }
    }
}

// Gives the reader a sync file, and returns its text through `text`. Returns 0 if the file is malformed.
static inline int tk_rst_load_sync(tk_reader *reader, const char *path, char **text)
{
    FILE *file = fopen(path, "r");
    size_t len = 0, capacity = 0;
    const char *failure = NULL;
    tk_error error;
    if (!file) {
        // librastro goes on too, and programs pass the name of a file that only some runs have.
        if (*path)
            tk_compat_warn("%s: cannot open, so times are not corrected: %s", path, strerror(errno));
        return 1;
    }
    while (len == capacity && !failure) {
        char *larger = (char *)realloc(*text, (capacity = 2 * capacity + 4096) + 1);
        if (larger) {
            *text = larger;
            len += fread(larger + len, 1, capacity - len, file);
            larger[len] = 0;
        }
        if (!larger || ferror(file))
            failure = strerror(errno);
    }
    fclose(file);
    if (!failure && tk_reader_sync(reader, *text, len, &error) != TK_OK)
        failure = error.message;
    if (failure)
        tk_compat_warn("%s: %s", path, failure);
    return !failure;
}

static inline void tk_rst_close_input(struct tk_rst_input *input)
{
    tk_reader_close(input->reader);
    if (input->file.fd >= 0)
        close(input->file.fd);
    free(input);
}

// Opens a file and reads its first event, if `*has_event`. Reports a failure, and returns NULL.
static inline struct tk_rst_input *tk_rst_open_input(const char *path, const char *sync_path, int *has_event)
{
    struct tk_rst_input *input = (struct tk_rst_input *)calloc(1, sizeof *input + strlen(path) + 1);
    char *sync_text = NULL;
    int is_open = 0;
    tk_status status;
    if (!input) {
        tk_compat_warn("%s: out of memory", path);
        return NULL;
    }
    input->file.id = __atomic_fetch_add(&tk_rst_files_opened, 1, __ATOMIC_RELAXED);
    input->file.filename = strcpy((char *)(input + 1), path);
    input->file.hostname = input->host;
    input->file.sync_time.a = 1;
    if ((input->file.fd = open(path, O_RDONLY)) < 0) {
        tk_compat_warn("%s: cannot open: %s", path, strerror(errno));
    } else if ((status = tk_reader_open(NULL, &input->reader)) != TK_OK ||
               (status = tk_reader_add_source(input->reader, path, tk_rst_read, input)) != TK_OK) {
        tk_compat_warn("%s: %s", path, tk_status_message(status));
    } else if (!sync_path || tk_rst_load_sync(input->reader, sync_path, &sync_text)) {
        status = tk_rst_advance(input);
        *has_event = status == TK_OK;
        is_open = *has_event || tk_rst_take_init(input) || (status == TK_END_OF_INPUT && input->front_len > 0);
        if (!is_open && status == TK_END_OF_INPUT)
            tk_compat_warn("%s: the file is empty", path);
    }
    if (is_open && sync_text)
        tk_rst_describe_sync(&input->file, sync_text);
    free(sync_text);
    if (!is_open)
        tk_rst_close_input(input);
    return is_open ? input : NULL;
}

#ifdef __cplusplus
}
#endif

#endif
