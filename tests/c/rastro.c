/* Decoding, merging and encoding. Runs in tests/data. */
#include "check.h"

/* The original writers' bytes come back exactly, through chunks of every size up to 40. */
static void reencodes(const char *path, uint32_t generation, uint32_t byte_order, uint64_t start_ticks)
{
    buffer original = read_file(path);
    for (size_t chunk = 1; chunk <= 40; chunk++) {
        buffer copy = {0};
        tk_decoder *decoder;
        tk_encoder *encoder = NULL;
        OK(tk_decoder_open(NULL, &decoder));
        const tk_event *event;
        size_t fed = 0;
        for (tk_status status; (status = tk_decoder_next(decoder, &event, NULL)) != TK_END_OF_INPUT;) {
            if (status == TK_NEED_INPUT) {
                size_t len = original.len - fed < chunk ? original.len - fed : chunk;
                OK(tk_decoder_feed(decoder, original.bytes + fed, len, len == 0));
                fed += len;
                continue;
            }
            OK(status);
            CHECK(event->generation == generation);
            tk_encoder_options options = {
                .size = sizeof options, .buffer_bytes = chunk, .host = event->host, .id1 = event->id1, .id2 = event->id2,
                .start_ticks = start_ticks, .generation = generation, .byte_order = byte_order,
            };
            if (!encoder)
                OK(tk_encoder_open(append, &copy, &options, &encoder));
            OK(tk_encoder_write(encoder, event->ticks, event->type, event->fields, event->field_count));
        }
        OK(tk_encoder_close(encoder, NULL));
        tk_decoder_close(decoder);
        CHECK(copy.len == original.len && memcmp(copy.bytes, original.bytes, copy.len) == 0);
        free(copy.bytes);
    }
    free(original.bytes);
}

static void events_point_into_the_slice_and_allocate_nothing(void)
{
    buffer file = read_file("rastro/g2-types/rastro-4294967301-77.rst");
    watched_heap heap = {0};
    tk_allocator allocator = {watched_resize, &heap};
    tk_read_options options = {.size = sizeof options, .allocator = &allocator};
    tk_decoder *decoder;
    OK(tk_decoder_open(&options, &decoder));
    OK(tk_decoder_feed(decoder, file.bytes, file.len, true));
    EXPECT(TK_BAD_ARGUMENT, tk_decoder_feed(decoder, file.bytes, file.len, true));
    size_t requests = heap.requests, texts = 0;
    for (const tk_event *event; tk_decoder_next(decoder, &event, NULL) == TK_OK;) {
        for (const tk_field *field = event->fields; field < event->fields + event->field_count; field++) {
            if (field->kind == TK_TEXT) {
                tk_text text = field->value.text;
                CHECK((size_t)((const uint8_t *)text.data - file.bytes) < file.len && strlen(text.data) == text.len);
                texts++;
            }
        }
    }
    CHECK(texts > 10 && heap.requests == requests);
    tk_decoder_close(decoder);
    CHECK(heap.live_bytes == 0);
    free(file.bytes);
}

static ptrdiff_t failing(void *user, uint8_t *bytes, size_t capacity)
{
    (void)user, (void)bytes, (void)capacity;
    return -1;
}

static void damage_is_named_and_the_others_go_on(void)
{
    buffer whole = read_file("rastro/g2-tiny/rastro-1-2.rst"), cut = read_file("rastro/damaged/g1-cut-in-event.rst");
    tk_reader *reader;
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_bytes(reader, "whole", whole.bytes, whole.len));
    OK(tk_reader_add_source(reader, "cut", trickle, &cut));
    OK(tk_reader_add_source(reader, "broken", failing, NULL));

    const tk_event *event;
    tk_error error;
    EXPECT(TK_IO, tk_reader_next(reader, &event, &error));
    CHECK(error.input == 2);
    OK(tk_reader_next(reader, &event, &error));
    CHECK(event->input == 1 && event->ticks == 1700000000123457 && event->ticks_per_second == 1000000);
    EXPECT(TK_TRUNCATED, tk_reader_next(reader, &event, &error));
    CHECK(error.offset == 44 && strcmp(error.message, "cut: byte 44: file is cut inside an event") == 0);
    EXPECT(TK_BAD_ARGUMENT, tk_reader_sync(reader, "", 0, NULL));
    for (uint32_t type = 7; type <= 9; type++) {
        OK(tk_reader_next(reader, &event, NULL));
        CHECK(event->type == type && event->input == 0 && strcmp(event->host, "node-a") == 0);
    }
    EXPECT(TK_END_OF_INPUT, tk_reader_next(reader, &event, NULL));
    tk_reader_close(reader);
    free(whole.bytes), free(cut.bytes);
}

/* Events of type 1 at `first`, `first + step` and so on, each with `field_count` copies of its number. */
static buffer counting_file(uint64_t first, uint64_t step, uint32_t count, size_t field_count)
{
    buffer file = {0};
    tk_encoder *encoder;
    tk_field fields[300];
    tk_encoder_options options = {.size = sizeof options, .id2 = first, .generation = TK_RASTRO_G2};
    OK(tk_encoder_open(append, &file, &options, &encoder));
    for (uint32_t number = 0; number < count; number++) {
        for (size_t at = 0; at < field_count; at++)
            fields[at] = (tk_field){.kind = TK_U32, .value.u64 = number};
        OK(tk_encoder_write(encoder, first + step * number, 1, fields, field_count));
    }
    OK(tk_encoder_close(encoder, NULL));
    return file;
}

static void expect_counting(tk_reader *reader, size_t input, uint64_t ticks, uint32_t number, size_t field_count)
{
    const tk_event *event;
    OK(tk_reader_next(reader, &event, NULL));
    CHECK(event->input == input && event->ticks == ticks && event->field_count == field_count);
    for (size_t at = 0; at < field_count; at++)
        CHECK(event->fields[at].kind == TK_U32 && event->fields[at].value.u64 == number);
}

/* A reader works ahead of its caller, which must never show. */
static void an_input_may_be_added_at_any_point(uint64_t step, size_t field_count)
{
    enum { COUNT = 200 };
    buffer even = counting_file(0, 2 * step, COUNT, field_count);
    for (uint32_t taken = 0; taken < COUNT; taken += 21) {
        buffer odd = counting_file((2 * taken + 1) * step, 2 * step, COUNT - taken, 1);
        tk_reader *reader;
        const tk_event *event;
        OK(tk_reader_open(NULL, &reader));
        OK(tk_reader_add_bytes(reader, "even", even.bytes, even.len));
        for (uint32_t number = 0; number < COUNT; number++) {
            if (number == taken)
                OK(tk_reader_add_bytes(reader, "odd", odd.bytes, odd.len));
            expect_counting(reader, 0, 2 * number * step, number, field_count);
            if (number >= taken)
                expect_counting(reader, 1, (2 * number + 1) * step, number - taken, 1);
        }
        EXPECT(TK_END_OF_INPUT, tk_reader_next(reader, &event, NULL));
        tk_reader_close(reader);
        free(odd.bytes);
    }
    free(even.bytes);
}

static void a_conversion_takes_the_events_that_are_left(void)
{
    buffer file = counting_file(0, 1, 100, 2), paje = {0};
    tk_reader *reader;
    tk_timeline *timeline;
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_bytes(reader, "file", file.bytes, file.len));
    for (uint32_t number = 0; number < 3; number++)
        expect_counting(reader, 0, number, number, 2);
    OK(tk_timeline_open_paje(append, &paje, NULL, &timeline));
    OK(tk_convert(reader, timeline, TK_VIEW_PLAIN, NULL, NULL));
    OK(tk_timeline_close(timeline, NULL, NULL));
    append(&paje, (const uint8_t *)"", 1);
    const char *text = (const char *)paje.bytes;
    CHECK(!strstr(text, " 2 2\n") && strstr(text, " 3 3\n") && strstr(text, " 99 99\n"));
    tk_reader_close(reader);
    free(file.bytes), free(paje.bytes);
}

static void a_folder_with_a_sync_file(void)
{
    tk_reader *reader;
    tk_error error;
    OK(tk_reader_open(NULL, &reader));
    EXPECT(TK_UNKNOWN_FORMAT, tk_reader_add_path(reader, "maps", &error));
    EXPECT(TK_CORRUPT, tk_reader_sync(reader, "\na b", 4, &error));
    CHECK(error.line == 2);
    OK(tk_reader_add_path(reader, "rastro/g2-sync", NULL));
    OK(tk_reader_sync_file(reader, "rastro/g2-sync/sync.txt", NULL));
    const tk_event *event;
    OK(tk_reader_next(reader, &event, NULL));
    CHECK(event->ticks == 1700000001377126872 && event->id1 == 2 && event->input == 2);
    tk_reader_close(reader);
}

static void a_full_disk_is_reported_at_close(void)
{
    tk_encoder *encoder;
    tk_error error;
    OK(tk_encoder_open_file("/dev/full", NULL, &encoder, NULL));
    tk_field too_wide = {.kind = TK_U8, .value.u64 = 256};
    EXPECT(TK_BAD_ARGUMENT, tk_encoder_write(encoder, 0, 1, &too_wide, 1));
    EXPECT(TK_IO, tk_encoder_flush(encoder));
    EXPECT(TK_IO, tk_encoder_write(encoder, 0, 1, NULL, 0));
    EXPECT(TK_IO, tk_encoder_close(encoder, &error));
    CHECK(strcmp(error.message, "/dev/full: cannot write: No space left on device") == 0);
}

int main(void)
{
    reencodes("rastro/g1-tiny/rastro-1-2.rst", TK_RASTRO_G1, TK_LITTLE_ENDIAN, 1700000000123456);
    reencodes("rastro/g2-tiny/rastro-1-2.rst", TK_RASTRO_G2, TK_LITTLE_ENDIAN, 1700000000123456789);
    reencodes("rastro/g1-big-endian/rastro-4294967301-77.rst", TK_RASTRO_G1, TK_BIG_ENDIAN, 1700000000123456);
    reencodes("rastro/g2-big-endian/rastro-4294967301-77.rst", TK_RASTRO_G2, TK_BIG_ENDIAN, 1700000000123456789);
    events_point_into_the_slice_and_allocate_nothing();
    damage_is_named_and_the_others_go_on();
    an_input_may_be_added_at_any_point(1, 2);
    an_input_may_be_added_at_any_point(1, 5);
    an_input_may_be_added_at_any_point(1, 300);
    an_input_may_be_added_at_any_point(UINT64_MAX / 401, 0);
    a_conversion_takes_the_events_that_are_left();
    a_folder_with_a_sync_file();
    a_full_disk_is_reported_at_close();
    return 0;
}
