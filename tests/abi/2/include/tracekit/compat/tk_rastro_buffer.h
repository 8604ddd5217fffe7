// Part of rastro.h: the way from a generated function to the file. MIT OR Apache-2.0.
//
// A generated function gives an event piece by piece: a header word that lists the kinds of its fields, more such
// words if needed, and then the values. The pieces are collected, and tk_encoder writes the event into the buffer.
// So the buffer holds only whole events, and a signal handler can flush it.

#ifndef TK_RASTRO_BUFFER_H
#define TK_RASTRO_BUFFER_H

#include "../../tracekit.h"
#include "tk_compat.h"
#include "tk_rastro_types.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

// librastro's limits for one event. Here a larger one works too, up to TK_RST_MAX_FIELDS.
#define TK_RST_EVENT_BYTES 1000
#define TK_RST_MAX_FIELDS 256
#define TK_RST_TYPE_SHIFT 18

enum { TK_RST_IDLE, TK_RST_APPENDING, TK_RST_FLUSHING };

struct tk_rst_writer {
    tk_encoder *encoder;
    timestamp_t (*stamping)(void);
    // What a signal handler finds: how many calls are under way, and what is being done to the buffer.
    volatile int depth, activity, wants_flush;
    int is_stopping, is_stopped, has_filled, write_error;
    unsigned long long lost_events;
    char path[56];

    // The open event.
    timestamp_t ticks;
    uint32_t header;
    char *pieces;
    size_t len, capacity;
    int lacks_memory;
    tk_field fields[TK_RST_MAX_FIELDS];
};

// Keeps the compiler from moving work across a change that a signal handler tests.
static inline void tk_rst_set(volatile int *state, int value)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    *state = value;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

// Empties the buffer into the file. Safe in a signal handler. After a failure nothing more is written, since
// events after a gap could not be decoded.
static inline void tk_rst_write_out(rst_buffer_t *buffer)
{
    struct tk_rst_writer *writer = buffer->tk_writer;
    int saved_errno = errno, activity = writer->activity;
    const char *next = buffer->rst_buffer;
    tk_rst_set(&writer->depth, writer->depth + 1);
    tk_rst_set(&writer->activity, TK_RST_FLUSHING);
    writer->wants_flush = 0;
    while (next < buffer->rst_buffer_ptr && !writer->write_error) {
        ssize_t written = write(buffer->rst_fd, next, (size_t)(buffer->rst_buffer_ptr - next));
        if (written > 0)
            next += written;
        else if (written == 0 || errno != EINTR)
            writer->write_error = written == 0 ? EIO : errno;
    }
    buffer->rst_buffer_ptr = buffer->rst_buffer;
    tk_rst_set(&writer->activity, activity);
    tk_rst_set(&writer->depth, writer->depth - 1);
    errno = saved_errno;
}

static inline size_t tk_rst_room(const rst_buffer_t *buffer)
{
    return buffer->rst_buffer_size - (size_t)(buffer->rst_buffer_ptr - buffer->rst_buffer);
}

// The encoder's sink.
static inline size_t tk_rst_append(void *user, const uint8_t *bytes, size_t len)
{
    rst_buffer_t *buffer = (rst_buffer_t *)user;
    struct tk_rst_writer *writer = buffer->tk_writer;
    if (writer->is_stopped)
        return len;
    tk_rst_set(&writer->activity, TK_RST_APPENDING);
    if (len > tk_rst_room(buffer))
        tk_rst_write_out(buffer);
    if (len > tk_rst_room(buffer))
        len = tk_rst_room(buffer);
    memcpy(buffer->rst_buffer_ptr, bytes, len);
    if (writer->is_stopping) {
        uint32_t header;
        memcpy(&header, bytes, sizeof header);
        header |= (uint32_t)RST_EVENT_STOP << TK_RST_TYPE_SHIFT;
        memcpy(buffer->rst_buffer_ptr, &header, sizeof header);
    }
    buffer->rst_buffer_ptr += len;
    tk_rst_set(&writer->activity, TK_RST_IDLE);
    if (writer->wants_flush)
        tk_rst_write_out(buffer);
    return len;
}

// Ends the file. tk_encoder_close would give STOP the last event's time, where librastro reads the clock. So STOP
// is encoded as an event of type 0, which the sink renumbers, and the encoder's own STOP is left out.
static inline void tk_rst_stop(rst_buffer_t *buffer)
{
    struct tk_rst_writer *writer = buffer->tk_writer;
    writer->is_stopping = 1;
    tk_encoder_write(writer->encoder, writer->stamping(), 0, NULL, 0);
    tk_encoder_flush(writer->encoder);
    writer->is_stopped = 1;
    tk_encoder_close(writer->encoder, NULL);
}

static inline void tk_rst_put(rst_buffer_t *buffer, const void *piece, size_t len)
{
    struct tk_rst_writer *writer = buffer ? buffer->tk_writer : NULL;
    if (!writer || writer->depth != 1)
        return;
    if (len > writer->capacity - writer->len) {
        int saved_errno = errno;
        char *larger = (char *)realloc(writer->pieces, 2 * writer->capacity + len);
        errno = saved_errno;
        if (!larger) {
            writer->lacks_memory = 1;
            return;
        }
        writer->pieces = larger;
        writer->capacity = 2 * writer->capacity + len;
    }
    memcpy(writer->pieces + writer->len, piece, len);
    writer->len += len;
}

static inline void tk_rst_put_text(rst_buffer_t *buffer, const char *text)
{
    tk_rst_put(buffer, text ? text : "(null)", strlen(text ? text : "(null)") + 1);
}

// Copies out the piece at `*at`. Returns 0 if the event has too few bytes.
static inline int tk_rst_take(const struct tk_rst_writer *writer, size_t *at, void *piece, size_t len)
{
    if (len > writer->len - *at)
        return 0;
    memcpy(piece, writer->pieces + *at, len);
    *at += len;
    return 1;
}

// Reads the value of a field whose `kind` is still the format's code for it.
static inline int tk_rst_take_value(const struct tk_rst_writer *writer, size_t *at, tk_field *field)
{
    const char *end;
    uint8_t u8 = 0;
    uint16_t u16 = 0;
    uint32_t u32 = 0;
    int is_whole = 0;
    switch (field->kind) {
    case 1:
        end = (const char *)memchr(writer->pieces + *at, 0, writer->len - *at);
        if (!end)
            return 0;
        field->kind = TK_TEXT;
        field->value.text.data = writer->pieces + *at;
        field->value.text.len = (size_t)(end - field->value.text.data);
        *at += field->value.text.len + 1;
        return 1;
    case 2: field->kind = TK_F64; return tk_rst_take(writer, at, &field->value.f64, 8);
    case 3: field->kind = TK_F32; return tk_rst_take(writer, at, &field->value.f32, 4);
    case 4: field->kind = TK_U64; return tk_rst_take(writer, at, &field->value.u64, 8);
    case 5: field->kind = TK_U16; is_whole = tk_rst_take(writer, at, &u16, 2); break;
    case 6: field->kind = TK_U8; is_whole = tk_rst_take(writer, at, &u8, 1); break;
    case 7: field->kind = TK_U32; is_whole = tk_rst_take(writer, at, &u32, 4); break;
    default: break;
    }
    field->value.u64 = u32 | u16 | u8;
    return is_whole;
}

// Encodes the open event. Returns 0 if it is refused, or its pieces do not match its header.
static inline int tk_rst_encode(struct tk_rst_writer *writer)
{
    uint32_t word = writer->header;
    size_t at = 0, count = 0, i;
    int bits, shift;
    // A word has 4-bit codes in its low `bits`, and two places above them a flag that says it is the last.
    for (bits = 16;; bits = 28) {
        for (shift = bits - 4; shift >= 0 && (word >> shift & 15); shift -= 4) {
            if (count == TK_RST_MAX_FIELDS)
                return 0;
            writer->fields[count++].kind = word >> shift & 15;
        }
        if (word >> bits & 2)
            break;
        if (!tk_rst_take(writer, &at, &word, sizeof word))
            return 0;
    }
    for (i = 0; i < count; i++)
        if (!tk_rst_take_value(writer, &at, &writer->fields[i]))
            return 0;
    word = writer->header >> TK_RST_TYPE_SHIFT;
    return tk_encoder_write(writer->encoder, writer->ticks, word, writer->fields, count) == TK_OK &&
           tk_encoder_flush(writer->encoder) == TK_OK;
}

#ifdef __cplusplus
}
#endif

#endif
