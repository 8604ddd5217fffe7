// Part of rastro.h: the functions that write. MIT OR Apache-2.0.

#ifndef TK_RASTRO_WRITE_H
#define TK_RASTRO_WRITE_H

#include "tk_rastro_buffer.h"
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

// The calling thread's buffer.
extern __thread rst_buffer_t *rst_key;
TK_COMPAT_SHARED __thread rst_buffer_t *rst_key = NULL;
#define RST_PTR ((rst_buffer_t *)rst_key)
#define RST_SET_PTR(ptr) (rst_key = (ptr));

extern int tk_rst_has_missed_buffer;
TK_COMPAT_SHARED int tk_rst_has_missed_buffer = 0;

// In strict ISO C, libc hides clock_gettime, and makes `signal` install a handler that works only once.
#ifndef CLOCK_REALTIME
#if defined(__USE_TIME_BITS64) && __TIMESIZE == 32
extern int clock_gettime(int, struct timespec *) __asm__("__clock_gettime64");
#else
extern int clock_gettime(int, struct timespec *);
#endif
#endif
extern void (*tk_rst_lasting_signal(int, void (*)(int)))(int) __asm__("signal");

static inline timestamp_t tk_rst_wall_time(void)
{
    struct timespec now;
    clock_gettime(0 /* CLOCK_REALTIME */, &now);
    return (timestamp_t)now.tv_sec * RST_NANOSECONDS + (timestamp_t)now.tv_nsec;
}

static inline timestamp_t tk_rst_wall_resolution(void)
{
    return RST_NANOSECONDS;
}

// Writes the buffered events to the file. Safe in a signal handler. rst_finalize reports a failure.
static inline void rst_flush(rst_buffer_t *ptr)
{
    if (!ptr || !ptr->tk_writer)
        return;
    if (ptr->tk_writer->activity == TK_RST_IDLE)
        tk_rst_write_out(ptr);
    else
        ptr->tk_writer->wants_flush = 1;
}

static inline void tk_rst_flush_on_signal(int number)
{
    (void)number;
    rst_flush(RST_PTR);
}

// Begins an event. RST_PUT and RST_PUT_STR give the rest of it, and rst_endevent ends it.
static inline void rst_startevent(rst_buffer_t *ptr, u_int32_t header)
{
    struct tk_rst_writer *writer = ptr ? ptr->tk_writer : NULL;
    if (!ptr && !__atomic_exchange_n(&tk_rst_has_missed_buffer, 1, __ATOMIC_RELAXED))
        tk_compat_warn("events before a thread's rst_init or after its rst_finalize are not recorded");
    if (!writer)
        return;
    tk_rst_set(&writer->depth, writer->depth + 1);
    if (writer->depth != 1)
        return;
    writer->ticks = writer->stamping();
    writer->header = header;
    writer->len = 0;
    writer->lacks_memory = 0;
}

#define RST_PUT(ptr, type, val)                       \
    do {                                              \
        type tk_rst_value = (type)(val);              \
        tk_rst_put(ptr, &tk_rst_value, sizeof(type)); \
    } while (0)
#define RST_PUT_STR(ptr, str) tk_rst_put_text(ptr, (const char *)(str))

static inline void rst_endevent(rst_buffer_t *ptr)
{
    struct tk_rst_writer *writer = ptr ? ptr->tk_writer : NULL;
    if (!writer || writer->depth == 0)
        return;
    if (writer->depth != 1 || writer->lacks_memory || !tk_rst_encode(writer))
        writer->lost_events++;
    if (writer->depth == 1 && tk_rst_room(ptr) < TK_RST_EVENT_BYTES) {
        writer->has_filled = 1;
        rst_flush(ptr);
    }
    tk_rst_set(&writer->depth, writer->depth - 1);
}

// Records an event that has no fields.
static inline void rst_event_ptr(rst_buffer_t *ptr, u_int16_t type)
{
    rst_startevent(ptr, (u_int32_t)type << TK_RST_TYPE_SHIFT | 2u << 16);
    rst_endevent(ptr);
}

// In C++ this hides the tag of rst_event_t, as it does in librastro.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
static inline void rst_event(u_int16_t type)
{
    rst_event_ptr(RST_PTR, type);
}
#pragma GCC diagnostic pop

static inline size_t tk_rst_buffer_size(void)
{
    const char *setting = getenv("RST_BUFFER_SIZE");
    char *end;
    long size;
    if (!setting)
        return RST_DEFAULT_BUFFER_SIZE;
    errno = 0;
    size = strtol(setting, &end, 10);
    if (end != setting && size >= 0 && errno == 0)
        return size < TK_RST_EVENT_BYTES ? TK_RST_EVENT_BYTES : (size_t)size;
    tk_compat_warn("RST_BUFFER_SIZE is \"%s\", not a number of bytes; using %d", setting, RST_DEFAULT_BUFFER_SIZE);
    return RST_DEFAULT_BUFFER_SIZE;
}

// Starts the file of a buffer that has its writer. Returns NULL, or the cause of the failure.
static inline const char *tk_rst_start(rst_buffer_t *buffer, timestamp_t (*resolution)(void))
{
    struct tk_rst_writer *writer = buffer->tk_writer;
    tk_encoder_options options;
    tk_status status;
    if (!writer->stamping || !resolution)
        return "the clock's function is NULL";
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    options.buffer_bytes = 4096;
    options.id1 = buffer->id1;
    options.id2 = buffer->id2;
    options.start_ticks = writer->stamping();
    options.ticks_per_second = resolution();
    if (options.ticks_per_second == 0)
        return "the clock's resolution is 0 ticks per second";
    buffer->rst_buffer_size = tk_rst_buffer_size();
    buffer->rst_buffer = buffer->rst_buffer_ptr = (char *)malloc(buffer->rst_buffer_size);
    writer->capacity = TK_RST_EVENT_BYTES;
    writer->pieces = (char *)malloc(writer->capacity);
    if (!buffer->rst_buffer || !writer->pieces)
        return "there is no memory for a buffer of RST_BUFFER_SIZE bytes";
    // Page faults now, rather than between the program's events.
    memset(buffer->rst_buffer, 1, buffer->rst_buffer_size);
    buffer->rst_fd = open(writer->path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (buffer->rst_fd < 0)
        return strerror(errno);
    status = tk_encoder_open(tk_rst_append, buffer, &options, &writer->encoder);
    if (status == TK_OK)
        status = tk_encoder_flush(writer->encoder);
    return status == TK_OK ? NULL : tk_status_message(status);
}

static inline void tk_rst_release(rst_buffer_t *buffer)
{
    struct tk_rst_writer *writer = buffer->tk_writer;
    buffer->tk_writer = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (writer)
        free(writer->pieces);
    free(writer);
    free(buffer->rst_buffer);
    buffer->rst_buffer = buffer->rst_buffer_ptr = NULL;
}

// Creates or replaces rastro-<id1>-<id2>.rst in the current directory, and makes `ptr` the calling thread's
// buffer. `ptr` must come from malloc. `stamping` reads a clock that has `resolution()` ticks per second.
static inline void rst_init_timestamp_ptr(rst_buffer_t *ptr, u_int64_t id1, u_int64_t id2,
                                          timestamp_t (*stamping)(void), timestamp_t (*resolution)(void))
{
    struct tk_rst_writer *writer = ptr ? (struct tk_rst_writer *)calloc(1, sizeof *writer) : NULL;
    const char *failure = ptr ? "out of memory" : "the buffer is NULL";
    char path[sizeof writer->path];
    snprintf(path, sizeof path, "rastro-%llu-%llu.rst", (unsigned long long)id1, (unsigned long long)id2);
    if (ptr) {
        memset(ptr, 0, sizeof *ptr);
        ptr->rst_fd = -1;
        ptr->id1 = id1;
        ptr->id2 = id2;
        ptr->tk_writer = writer;
    }
    if (writer) {
        memcpy(writer->path, path, sizeof path);
        writer->stamping = stamping;
        failure = tk_rst_start(ptr, resolution);
    }
    if (failure)
        tk_compat_warn("%s: cannot record: %s", path, failure);
    if (!ptr)
        return;
    if (failure) {
        if (ptr->rst_fd >= 0)
            close(ptr->rst_fd);
        ptr->rst_fd = -1;
        tk_rst_release(ptr);
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    rst_key = ptr;
}

// The same with the wall clock, in nanoseconds.
static inline void rst_init_ptr(rst_buffer_t *ptr, u_int64_t id1, u_int64_t id2)
{
    rst_init_timestamp_ptr(ptr, id1, id2, tk_rst_wall_time, tk_rst_wall_resolution);
}

// The same with a new buffer.
static inline void rst_init_timestamp(u_int64_t id1, u_int64_t id2, timestamp_t (*stamping)(void),
                                      timestamp_t (*resolution)(void))
{
    rst_init_timestamp_ptr((rst_buffer_t *)malloc(sizeof(rst_buffer_t)), id1, id2, stamping, resolution);
}

// The same with both. From now on, SIGUSR1 flushes the buffer of the thread that receives it.
static inline void rst_init(u_int64_t id1, u_int64_t id2)
{
    tk_rst_lasting_signal(SIGUSR1, tk_rst_flush_on_signal);
    rst_init_timestamp(id1, id2, tk_rst_wall_time, tk_rst_wall_resolution);
}

// Ends the file, reports what went wrong with it, and frees `ptr`.
static inline void rst_finalize_ptr(rst_buffer_t *ptr)
{
    struct tk_rst_writer *writer = ptr ? ptr->tk_writer : NULL;
    if (writer && writer->depth != 0) {
        // A signal handler has interrupted a call on this buffer. The whole events are saved, and nothing is freed.
        if (writer->activity != TK_RST_FLUSHING)
            tk_rst_write_out(ptr);
        writer->write_error = EBADF;
        return;
    }
    if (writer) {
        tk_rst_set(&writer->depth, 1);
        tk_rst_stop(ptr);
        tk_rst_write_out(ptr);
    }
    if (rst_key == ptr)
        rst_key = NULL;
    if (writer) {
        if (close(ptr->rst_fd) != 0 && !writer->write_error)
            writer->write_error = errno;
        if (writer->write_error)
            tk_compat_warn("%s: cannot write: %s", writer->path, strerror(writer->write_error));
        if (writer->lost_events)
            tk_compat_warn("%s: events lost: %llu; each was not valid, or interrupted another call",
                           writer->path, writer->lost_events);
        if (writer->has_filled)
            tk_compat_warn("%s: the program paused to write a full buffer; a larger RST_BUFFER_SIZE avoids that",
                           writer->path);
        tk_rst_release(ptr);
    }
    free(ptr);
}

static inline void rst_finalize(void)
{
    rst_finalize_ptr(RST_PTR);
}

#ifdef __cplusplus
}
#endif

#endif
