/* Reads every event and field of a trace, and converts one to a null sink. */
#include "require.h"

static tk_reader *open_trace(const char *directory)
{
    tk_reader *reader;
    REQUIRE(tk_reader_open(NULL, &reader));
    REQUIRE(tk_reader_add_path(reader, directory, NULL));
    return reader;
}

static inline uint64_t sum_of(const tk_field *field, size_t count)
{
    uint64_t sum = 0;
    for (const tk_field *end = field + count; field < end; field++)
        sum += field->kind == TK_TEXT ? (uint8_t)field->value.text.data[0] : field->value.u64;
    return sum;
}

/* The sum of all types, numbers, and first bytes of texts. */
uint64_t bench_decode(const char *directory)
{
    tk_reader *reader = open_trace(directory);
    uint64_t sum = 0;
    for (const tk_event_batch *batch; tk_reader_next_batch(reader, &batch, NULL) == TK_OK;) {
        for (size_t i = 0; i < batch->count; i++)
            sum += batch->types[i];
        sum += sum_of(batch->fields, batch->field_count);
    }
    tk_reader_close(reader);
    return sum;
}

/* The same, an event at a time. */
uint64_t bench_decode_singly(const char *directory)
{
    tk_reader *reader = open_trace(directory);
    uint64_t sum = 0;
    for (const tk_event *event; tk_reader_next(reader, &event, NULL) == TK_OK;)
        sum += event->type + sum_of(event->fields, event->field_count);
    tk_reader_close(reader);
    return sum;
}

static size_t count_bytes(void *total, const uint8_t *bytes, size_t len)
{
    (void)bytes;
    *(uint64_t *)total += len;
    return len;
}

/* The bytes of Paje written. */
uint64_t bench_convert(const char *directory)
{
    tk_reader *reader = open_trace(directory);
    tk_timeline_options options = {.size = sizeof options, .ticks_per_second = 1000000};
    tk_timeline *timeline;
    uint64_t bytes = 0;
    REQUIRE(tk_timeline_open_paje(count_bytes, &bytes, &options, &timeline));
    REQUIRE(tk_convert(reader, timeline, TK_VIEW_THREADS, NULL, NULL));
    REQUIRE(tk_timeline_close(timeline, NULL, NULL));
    tk_reader_close(reader);
    return bytes;
}
