/* Each allocation in turn is refused. That must give TK_NO_MEMORY and leak nothing. Runs in tests/data. */
#include "check.h"

static watched_heap heap;
static const tk_allocator allocator = {watched_resize, &heap};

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
    tk_timeline_options options = {.size = sizeof options, .allocator = &allocator};
    tk_reader *reader = NULL;
    tk_timeline *timeline = NULL;
    tk_status status = tk_reader_open(&read_options, &reader);
    status = status ? status : tk_reader_add_path(reader, path, NULL);
    status = status ? status : tk_reader_sync_file(reader, "rastro/g1-sync/sync.txt", NULL);
    status = status ? status : tk_paje_open(discard, NULL, &options, &timeline);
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

static void refuse_each_allocation(tk_status (*job)(const char *, uint32_t), const char *path, uint32_t view)
{
    heap = (watched_heap){0};
    OK(job(path, view));
    CHECK(heap.requests > 5);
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
    for (uint32_t view = TK_VIEW_THREADS; view <= TK_VIEW_CLASSES; view++)
        refuse_each_allocation(convert, "rastro/jrastro-bakery", view);
    refuse_each_allocation(convert, "rastro/mpi-sized", TK_VIEW_MPI);
    refuse_each_allocation(convert, "rastro/g1-types", TK_VIEW_PLAIN);
    return 0;
}
