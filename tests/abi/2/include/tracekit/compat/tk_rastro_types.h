// Part of rastro.h: its constants and structs. MIT OR Apache-2.0.

#ifndef TK_RASTRO_TYPES_H
#define TK_RASTRO_TYPES_H

#include <stdint.h>
#include <sys/types.h>

#define RST_OK 1
#define RST_NOK 0

#define RST_DEFAULT_BUFFER_SIZE 102400
#define RST_MAX_INPUT_SIZE 1000
#define RST_MAX_FIELDS_PER_TYPE 15
#define RST_MAX_STRLEN 100

#define RST_MICROSECONDS 1000000
#define RST_NANOSECONDS 1000000000
#define RST_CLOCK_RESOLUTION RST_NANOSECONDS

#define RST_EVENT_TYPE_MASK 0x3fff
#define RST_EVENT_INIT 0x3fff
#define RST_EVENT_STOP 0x3ffe

// The letter of each kind of field in the name of a generated function, as a token and as a character.
#define LETTER_DOUBLE d
#define LETTER_DOUBLE_QUOTE 'd'
#define LETTER_UINT64 l
#define LETTER_UINT64_QUOTE 'l'
#define LETTER_FLOAT f
#define LETTER_FLOAT_QUOTE 'f'
#define LETTER_UINT32 i
#define LETTER_UINT32_QUOTE 'i'
#define LETTER_UINT16 w
#define LETTER_UINT16_QUOTE 'w'
#define LETTER_UINT8 c
#define LETTER_UINT8_QUOTE 'c'
#define LETTER_STRING s
#define LETTER_STRING_QUOTE 's'

#define CAT(x, y, z, w) x##y##y##z##w
#define XCAT(x, y, z, w) CAT(x, y, z, w)
#define STR(x) #x
#define XSTR(x) STR(x)
#define ALIGN_PTR(p) ((void *)(((uintptr_t)(p) + 3) / 4 * 4))

typedef u_int16_t type_t;
typedef unsigned long long timestamp_t;

// How many fields of each kind an event has.
typedef struct rst_counters {
    int n_uint8, n_uint16, n_uint32, n_uint64, n_float, n_double, n_string;
} rst_counters_t;

// An event that was read.
typedef struct rst_event {
    rst_counters_t ct;
    char v_string[RST_MAX_FIELDS_PER_TYPE][RST_MAX_STRLEN];
    u_int8_t v_uint8[RST_MAX_FIELDS_PER_TYPE];
    u_int16_t v_uint16[RST_MAX_FIELDS_PER_TYPE];
    u_int32_t v_uint32[RST_MAX_FIELDS_PER_TYPE];
    u_int64_t v_uint64[RST_MAX_FIELDS_PER_TYPE];
    float v_float[RST_MAX_FIELDS_PER_TYPE];
    double v_double[RST_MAX_FIELDS_PER_TYPE];
    type_t type;
    u_int64_t id1, id2;
    // In seconds, corrected by the sync file.
    double timestamp;
    // It lives until rst_close.
    struct rst_file *file;
} rst_event_t;

// A clock's correction: corrected = ref0 + a * (ticks - loc0).
typedef struct rst_ct {
    double a;
    timestamp_t loc0, ref0;
} rst_ct_t;

// A file that is being read.
typedef struct rst_file {
    int fd;
    rst_ct_t sync_time;
    // These four and `hour` are zero: tracekit's reader keeps its own position.
    char *rst_buffer_ptr, *rst_buffer;
    int rst_buffer_size, rst_buffer_used;
    char *hostname;
    u_int64_t id1, id2;
    timestamp_t hour;
    // Ticks per second.
    timestamp_t resolution;
    // The file's next event.
    rst_event_t event;
    char *filename;
    // Counts the files that the program has opened, from 0.
    int id;
} rst_file_t;

// The files that are merged. Zero it before the first rst_open_file.
typedef struct rst_rastro {
    // The `n` files that have events left. The first has the earliest.
    rst_file_t **files;
    int n;
    // The `size` files that have none.
    rst_file_t **emptyfiles;
    int size;
} rst_rastro_t;

// A file that is being written, by one thread at a time.
typedef struct {
    // These two are zero: tracekit's encoder keeps the time base.
    int write_first_hour;
    timestamp_t rst_t0;
    int rst_fd;
    // The events from `rst_buffer` up to `rst_buffer_ptr` are not yet in the file.
    char *rst_buffer_ptr, *rst_buffer;
    size_t rst_buffer_size;
    u_int64_t id1, id2;
    // NULL if the file could not be started.
    struct tk_rst_writer *tk_writer;
} rst_buffer_t;

#endif
