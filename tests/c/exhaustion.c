/* Each allocation in turn is refused, and then each call of a sink or a source. That must give TK_NO_MEMORY or
 * TK_IO, and leak nothing. Runs in tests/data. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "check.h"
#include <dirent.h>
#include <unistd.h>

static watched_heap heap;
static const tk_allocator allocator = {watched_resize, &heap};

/* Counts the calls of sinks and sources, and fails the nth. */
static struct { size_t calls, fail_at; } transfers;

static size_t fickle_sink(void *user, const uint8_t *bytes, size_t len)
{
    CHECK(transfers.calls++ != transfers.fail_at || !transfers.fail_at);
    return transfers.calls == transfers.fail_at ? 0 : discard(user, bytes, len < 3000 ? len : 3000);
}

static ptrdiff_t fickle_source(void *file, uint8_t *bytes, size_t capacity)
{
    return ++transfers.calls == transfers.fail_at ? -1 : (ptrdiff_t)fread(bytes, 1, capacity < 100 ? capacity : 100, file);
}

static tk_status load_map(const char *path, uint32_t unused)
{
    (void)unused;
    tk_symbols_options options = {.size = sizeof options, .allocator = &allocator};
    tk_symbols *symbols = NULL;
    tk_status status = tk_symbols_open_file(path, &options, &symbols, NULL);
    tk_symbols_close(symbols);
    return status;
}

static tk_status convert(const char *path, uint32_t view)
{
    tk_read_options read_options = {.size = sizeof read_options, .allocator = &allocator};
    tk_timeline_options options = {.size = sizeof options, .allocator = &allocator, .buffer_bytes = 1};
    tk_reader *reader = NULL;
    tk_timeline *timeline = NULL;
    tk_status status = tk_reader_open(&read_options, &reader);
    status = status ? status : tk_reader_add_path(reader, path, NULL);
    status = status ? status : tk_reader_sync_file(reader, "rastro/g1-sync/sync.txt", NULL);
    status = status ? status : tk_timeline_open_paje(fickle_sink, NULL, &options, &timeline);
    status = status ? status : tk_convert(reader, timeline, view, NULL, NULL);
    tk_reader_close(reader);
    tk_status closed = tk_timeline_close(timeline, NULL, NULL);
    return status ? status : closed;
}

static tk_status describe_process(const char *path, uint32_t unused)
{
    (void)unused;
    tk_symbols_options options = {.size = sizeof options, .allocator = &allocator};
    tk_module_options module = {.size = sizeof module, .path = path, .length = 0x100, .referrer = "test"};
    tk_space *space = NULL;
    tk_symbol symbol;
    tk_status status = tk_space_open_process(&options, &space);
    status = status ? status : tk_space_add(space, &module);
    status = status ? status : tk_space_lookup(space, 0, &symbol, NULL);
    status = status ? status : tk_space_refresh(space);
    tk_space_close(space);
    return status;
}

static tk_status build_table(const char *name, uint32_t count)
{
    tk_symbols_options options = {.size = sizeof options, .allocator = &allocator};
    tk_range ranges[100];
    for (uint32_t i = 0; i < count; i++)
        ranges[i] = (tk_range){i * i, 30, name};
    tk_symbols *symbols = NULL;
    tk_status status = tk_symbols_build(ranges, count, &options, &symbols);
    tk_symbols_close(symbols);
    return status;
}

static tk_status read_source(const char *path, uint32_t unused)
{
    (void)unused;
    tk_read_options options = {.size = sizeof options, .allocator = &allocator};
    FILE *file = fopen(path, "rb");
    tk_reader *reader = NULL;
    tk_status status = tk_reader_open(&options, &reader);
    status = status ? status : tk_reader_add_source(reader, path, fickle_source, file);
    for (const tk_event *event; !status;)
        status = tk_reader_next(reader, &event, NULL);
    tk_reader_close(reader);
    fclose(file);
    return status == TK_END_OF_INPUT ? TK_OK : status;
}

/* Events too large for what a decoder starts with, in chunks that cut them. */
static tk_status encode_and_decode(const char *text, uint32_t is_decoded)
{
    tk_encoder_options options = {.size = sizeof options, .allocator = &allocator, .buffer_bytes = 1000};
    tk_read_options read_options = {.size = sizeof read_options, .allocator = &allocator};
    tk_field fields[300];
    for (size_t i = 0; i < COUNT(fields); i++)
        fields[i] = (tk_field){.kind = TK_TEXT, .value.text = {text, strlen(text)}};
    buffer file = {0};
    tk_encoder *encoder = NULL;
    tk_status status = tk_encoder_open(is_decoded ? append : fickle_sink, &file, &options, &encoder);
    for (uint64_t ticks = 0; !status && ticks < 3; ticks++)
        status = tk_encoder_write(encoder, ticks, 1, fields, COUNT(fields));
    tk_status closed = tk_encoder_close(encoder, NULL);
    status = status ? status : closed;

    tk_decoder *decoder = NULL;
    status = status ? status : tk_decoder_open(&read_options, &decoder);
    for (size_t at = 0; !status && at < file.len; at += 1000) {
        status = tk_decoder_feed(decoder, file.bytes + at, file.len - at < 1000 ? file.len - at : 1000, at + 1000 >= file.len);
        for (const tk_event *event; !status;)
            status = tk_decoder_next(decoder, &event, NULL);
        status = status == TK_NEED_INPUT || status == TK_END_OF_INPUT ? TK_OK : status;
    }
    tk_decoder_close(decoder);
    free(file.bytes);
    return status;
}

static tk_status open_folder(const char *pattern, uint32_t unused)
{
    (void)unused;
    tk_folder_options options = {.size = sizeof options, .allocator = &allocator};
    tk_recorder *recorder = NULL;
    char path[64];
    CHECK(mkdtemp(strcpy(path, pattern)));
    tk_status status = tk_recorder_open_folder(path, &options, &recorder, NULL);
    /* With no memory to find out about the cycle counter, it opens with the system's clock. */
    if (status == TK_OK && heap.fail_at && heap.fail_at <= heap.requests) {
        OK(tk_record_switch(recorder, 1));
        status = TK_NO_MEMORY;
    }
    status = status ? status : tk_recorder_refresh_modules(recorder);
    /* Closing looks at the modules once more, but does not depend on it. */
    size_t requests = heap.requests;
    OK(tk_recorder_close(recorder, NULL));
    heap.requests = requests;
    DIR *directory = opendir(path);
    for (struct dirent *entry; (entry = readdir(directory));)
        unlinkat(dirfd(directory), entry->d_name, 0);
    CHECK(closedir(directory) == 0 && rmdir(path) == 0);
    return status;
}

static void fail_each_transfer(tk_status (*job)(const char *, uint32_t), const char *path, uint32_t view)
{
    heap = (watched_heap){0};
    transfers.calls = 0;
    OK(job(path, view));
    CHECK(transfers.calls > 0);
    for (transfers.fail_at = transfers.calls; transfers.fail_at > 0; transfers.fail_at--) {
        transfers.calls = 0;
        EXPECT(TK_IO, job(path, view));
        CHECK(heap.live_bytes == 0);
    }
}

static void refuse_each_allocation(tk_status (*job)(const char *, uint32_t), const char *path, uint32_t view)
{
    heap = (watched_heap){0};
    OK(job(path, view));
    CHECK(heap.requests > 3);
    for (size_t nth = heap.requests; nth > 0; nth--) {
        heap = (watched_heap){.fail_at = nth};
        EXPECT(TK_NO_MEMORY, job(path, view));
        CHECK(heap.live_bytes == 0);
    }
}

int main(void)
{
    refuse_each_allocation(load_map, "maps/gnu-2.40-x86_64.map", 0);
    refuse_each_allocation(load_map, "maps/armlink-rvct22-layout.dll.map", 0);
    refuse_each_allocation(load_map, "jit/mono-tuned.perf.map", 0);
    refuse_each_allocation(load_map, "/proc/self/exe", 0);
    refuse_each_allocation(describe_process, "maps/lld-22-cortex-m.map", 0);
    refuse_each_allocation(build_table, "name", 100);
    refuse_each_allocation(open_folder, "/tmp/tracekit-XXXXXX", 0);
    refuse_each_allocation(encode_and_decode, "a text of some thirty letters", 1);
    fail_each_transfer(encode_and_decode, "a text of some thirty letters", 0);

    static const struct { const char *path; uint32_t view; } traces[] = {
        {"rastro/jrastro-bakery", TK_VIEW_THREADS}, {"rastro/jrastro-bakery", TK_VIEW_OBJECTS},
        {"stored/1/java", TK_VIEW_THREADS},         {"stored/1/java", TK_VIEW_CLASSES},
        {"rastro/mpi-sized", TK_VIEW_MPI},          {"rastro/g1-types", TK_VIEW_PLAIN},
        {"stored/1/killed", TK_VIEW_NAMED},         {"stored/1/board.packets", TK_VIEW_NAMED},
        {"stored/1/board.dump", TK_VIEW_NAMED},
    };
    for (size_t i = 0; i < COUNT(traces); i++) {
        refuse_each_allocation(convert, traces[i].path, traces[i].view);
        fail_each_transfer(convert, traces[i].path, traces[i].view);
    }
    static const char *const files[] = {"stored/1/java/rastro-1270590015979-0.rst", "stored/1/board.packets", "stored/1/board.dump"};
    for (size_t i = 0; i < COUNT(files); i++) {
        refuse_each_allocation(read_source, files[i], 0);
        fail_each_transfer(read_source, files[i], 0);
    }
    return 0;
}
