/* tk_reader_next_batch gives what tk_reader_next gives: on every sample, on long and corrupt files, and mixed with it. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <glob.h>

static uint64_t seed = 1;

static uint32_t random_below(uint32_t limit)
{
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> 33) % limit;
}

static void check_fields(const tk_field *found, const tk_field *expected, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CHECK(found[i].kind == expected[i].kind);
        if (found[i].kind == TK_TEXT)
            CHECK(!strcmp(found[i].value.text.data, expected[i].value.text.data));
        else
            CHECK(!memcmp(&found[i].value, &expected[i].value, found[i].kind == TK_F32 ? 4 : 8));
    }
}

static void check_batch(const tk_event_batch *batch, tk_reader *singly)
{
    CHECK(batch->count > 0 && batch->field_starts[0] == 0 && batch->field_starts[batch->count] == batch->field_count);
    for (size_t i = 0; i < batch->count; i++) {
        const tk_event *event;
        OK(tk_reader_next(singly, &event, NULL));
        const tk_origin *origin = &batch->origins[batch->writers[i]];
        CHECK(batch->types[i] == event->type && origin->input == event->input);
        CHECK(batch->ticks[i] == event->ticks * (batch->ticks_per_second / event->ticks_per_second));
        CHECK(origin->id1 == event->id1 && origin->id2 == event->id2);
        CHECK(!strcmp(origin->host, event->host));
        CHECK(batch->field_starts[i + 1] - batch->field_starts[i] == event->field_count);
        check_fields(batch->fields + batch->field_starts[i], event->fields, event->field_count);
    }
}

/* Makes up to `calls` calls, and returns how many events they gave. */
static size_t compare(tk_reader *readers[2], int is_mixed, size_t calls)
{
    size_t count = 0;
    for (tk_status status = TK_OK; status != TK_END_OF_INPUT && calls > 0; calls--) {
        const tk_event_batch *batch;
        const tk_event *found, *expected;
        tk_error errors[2] = {{0}, {0}};
        if (is_mixed && random_below(2)) {
            status = tk_reader_next(readers[0], &found, NULL);
            EXPECT(status, tk_reader_next(readers[1], &expected, NULL));
            CHECK(status != TK_OK || (found->ticks == expected->ticks && found->type == expected->type));
            count += status == TK_OK;
        } else if ((status = tk_reader_next_batch(readers[0], &batch, &errors[0])) == TK_OK) {
            check_batch(batch, readers[1]);
            count += batch->count;
        } else {
            EXPECT(status, tk_reader_next(readers[1], &expected, &errors[1]));
            CHECK(!strcmp(errors[0].message, errors[1].message));
        }
    }
    return count;
}

static size_t compare_all(tk_reader *readers[2], int is_mixed)
{
    size_t count = compare(readers, is_mixed, SIZE_MAX);
    tk_reader_close(readers[0]);
    tk_reader_close(readers[1]);
    return count;
}

static void samples(void)
{
    glob_t paths;
    size_t count = 0;
    CHECK(glob("rastro/*/", 0, NULL, &paths) == 0 && glob("rastro/*/*.rst", GLOB_APPEND, NULL, &paths) == 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        tk_reader *readers[2];
        for (int side = 0; side < 2; side++) {
            OK(tk_reader_open(NULL, &readers[side]));
            OK(tk_reader_add_path(readers[side], paths.gl_pathv[i], NULL));
        }
        count += compare_all(readers, 0);
    }
    CHECK(count > 1000);
    globfree(&paths);
}

enum { EVENTS = 20000, MOST_FIELDS = 700 };

/* Runs of one shape among events of any shape, with a few jumps in time. */
static buffer generate(uint32_t generation)
{
    static const uint32_t kinds[] = {TK_U32, TK_U32, TK_U64, TK_U16, TK_U8, TK_U32, TK_F64, TK_TEXT};
    static tk_field fields[MOST_FIELDS];
    buffer file = {0};
    tk_encoder *encoder;
    tk_encoder_options options = {.size = sizeof options, .id1 = generation, .id2 = 9, .generation = generation};
    options.host = "node";
    uint64_t ticks = 0, hour = generation == TK_RASTRO_G1 ? 3700000000u : 3700000000000u;
    size_t count = 0;
    OK(tk_encoder_open(append, &file, &options, &encoder));
    for (uint32_t number = 0; number < EVENTS; number++) {
        int is_new_shape = number % 2000 < 1000;
        count = number % 5000 == 777 ? MOST_FIELDS : is_new_shape ? random_below(6) : count;
        for (size_t i = 0; i < count; i++) {
            fields[i].kind = is_new_shape ? kinds[random_below(COUNT(kinds))] : TK_U32;
            fields[i].value.u64 = random_below(fields[i].kind == TK_U32 ? 1u << 31 : 256);
            if (fields[i].kind == TK_TEXT)
                fields[i].value.text = (tk_text){"some text", random_below(10)};
        }
        ticks += number % 7000 == 6999 ? hour : random_below(50);
        OK(tk_encoder_write(encoder, ticks, is_new_shape ? random_below(16000) : 5, fields, count));
    }
    OK(tk_encoder_close(encoder, NULL));
    return file;
}

static void open_both(tk_reader *readers[2], const buffer *file, const char *sync)
{
    for (int side = 0; side < 2; side++) {
        OK(tk_reader_open(NULL, &readers[side]));
        OK(tk_reader_add_bytes(readers[side], "file", file->bytes, file->len));
        OK(tk_reader_sync(readers[side], sync, strlen(sync), NULL));
    }
}

static void long_files(void)
{
    tk_reader *readers[2];
    buffer files[] = {generate(TK_RASTRO_G1), generate(TK_RASTRO_G2)};
    for (size_t i = 0; i < COUNT(files); i++) {
        for (int is_mixed = 0; is_mixed < 2; is_mixed++) {
            open_both(readers, &files[i], is_mixed ? "" : "reference 500 node 0");
            CHECK(compare_all(readers, is_mixed) == EVENTS);
        }

        open_both(readers, &files[i], "");
        size_t early = compare(readers, 0, 5);
        for (int side = 0; side < 2; side++)
            OK(tk_reader_add_bytes(readers[side], "late", files[i].bytes, files[i].len));
        CHECK(early + compare_all(readers, 0) == 2 * EVENTS);

        for (int round = 0; round < 20; round++) {
            uint8_t *place = &files[i].bytes[1000 + random_below(100000)], old = *place;
            *place = (uint8_t)random_below(256);
            open_both(readers, &(buffer){.bytes = files[i].bytes, .len = 110000 + random_below(100)}, "");
            CHECK(compare_all(readers, 0) < EVENTS);
            *place = old;
        }
    }

    for (size_t fail_at = 1, requests = 1; fail_at <= requests; fail_at++) {
        watched_heap heap = {0};
        tk_allocator allocator = {.resize = watched_resize, .user = &heap};
        const tk_event_batch *batch;
        OK(tk_reader_open(&(tk_read_options){.size = sizeof(tk_read_options), .allocator = &allocator}, readers));
        OK(tk_reader_add_bytes(readers[0], "file", files[1].bytes, files[1].len));
        heap.requests = 0, heap.fail_at = fail_at;
        size_t failures = 0;
        for (tk_status status; (status = tk_reader_next_batch(readers[0], &batch, NULL)) != TK_END_OF_INPUT;)
            CHECK(status == TK_OK || (status == TK_NO_MEMORY && ++failures == 1));
        CHECK(failures == (heap.requests >= fail_at));
        EXPECT(TK_BAD_ARGUMENT, tk_reader_next_batch(readers[0], NULL, NULL));
        EXPECT(TK_BAD_ARGUMENT, tk_reader_next_batch(NULL, &batch, NULL));
        tk_reader_close(readers[0]);
        CHECK(heap.live_bytes == 0);
        requests = heap.requests;
    }
    free(files[0].bytes);
    free(files[1].bytes);
}

int main(void)
{
    samples();
    long_files();
}
