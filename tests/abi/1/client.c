/* A program of the first release, built with that release's headers. It must pass with every later library, unchanged.
 * It passes every struct that crosses the interface, and writes into the working directory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracekit/calls.h>
#include <tracekit/trace.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == TK_OK)
#define SAME(text, expected) CHECK(strcmp(text, expected) == 0)
/* A later library must not write past a struct of this size. */
#define FENCED(type, name) struct { type it; uint64_t fence; } name = {.fence = 42}

static uint8_t bytes[1 << 16];
static size_t len;

static size_t keep(void *user, const uint8_t *more, size_t count)
{
    CHECK(user == bytes && len + count < sizeof bytes);
    memcpy(bytes + len, more, count);
    bytes[len += count] = 0;
    return count;
}

static void symbols(void)
{
    static uint64_t block[1024];
    const tk_range ranges[] = {{0x100, 0x20, "parse"}, {0x140, 0x10, "print"}};
    tk_allocator allocator;
    OK(tk_allocator_in_block(block, sizeof block, &allocator));
    tk_symbols_options options = {.size = sizeof options, .allocator = &allocator, .bias = 0x1000};
    tk_symbols *table;
    OK(tk_symbols_build(ranges, 2, &options, &table));
    FENCED(tk_symbol, symbol);
    OK(tk_symbols_lookup(table, 0x114f, &symbol.it));
    SAME(symbol.it.name, "print");
    CHECK(symbol.it.start == 0x1140 && symbol.it.size == 0x10 && symbol.it.index == 1 && symbol.fence == 42);
    CHECK(tk_symbols_index(table, 0x1120) == TK_SYMBOLS_MISS);
    tk_symbols_close(table);

    FENCED(tk_error, error);
    CHECK(tk_symbols_open_file("absent.map", NULL, &table, &error.it) == TK_IO);
    CHECK(error.it.status == TK_IO && strstr(error.it.message, "absent.map") && error.fence == 42);
}

static void address_space(void)
{
    FILE *map = fopen("perf.map", "w");
    CHECK(map && fputs("100 20 jitted\n", map) >= 0 && fclose(map) == 0);
    tk_space *space;
    OK(tk_space_open(NULL, &space));
    tk_module_options options = {.size = sizeof options, .path = "perf.map", .start = 0x5000, .bias = 0x5000};
    OK(tk_space_add(space, &options));
    tk_symbol symbol;
    OK(tk_space_lookup(space, 0x5110, &symbol, NULL));
    SAME(symbol.name, "jitted");
    FENCED(tk_module, module);
    OK(tk_space_find_module(space, 0x5110, &module.it));
    CHECK(module.it.start == 0x5000 && module.fence == 42);
    tk_space_close(space);
}

static void jit(void)
{
    static uint64_t memory[TK_JIT_SIZE(8, 0, 16) / 8];
    tk_jit_options options = {.size = sizeof options, .capacity = 8, .history = 16};
    tk_jit *table;
    OK(tk_jit_init(memory, sizeof memory, &options, &table));
    OK(tk_jit_add(table, 0x100, 0x10, "run", 5));
    FENCED(tk_jit_method, method);
    FENCED(tk_jit_counts, counts);
    char name[8];
    OK(tk_jit_lookup(table, 0x108, TK_JIT_NOW, &method.it, name, sizeof name));
    OK(tk_jit_get_counts(table, &counts.it));
    SAME(name, "run");
    CHECK(method.it.added == 5 && method.fence == 42 && counts.it.live == 1 && counts.fence == 42);
}

static void rastro(void)
{
    tk_encoder_options options = {.size = sizeof options, .host = "node", .id1 = 3, .id2 = 4};
    const tk_field fields[] = {{.kind = TK_U32, .value.u64 = 7}, {.kind = TK_TEXT, .value.text = {"hi", 2}}};
    tk_encoder *encoder;
    len = 0;
    OK(tk_encoder_open(keep, bytes, &options, &encoder));
    OK(tk_encoder_write(encoder, 99, 12, fields, 2));
    OK(tk_encoder_close(encoder, NULL));

    tk_read_options reading = {.size = sizeof reading, .generation = TK_RASTRO_G2};
    tk_decoder *decoder;
    const tk_event *event;
    OK(tk_decoder_open(&reading, &decoder));
    OK(tk_decoder_feed(decoder, bytes, len, true));
    OK(tk_decoder_next(decoder, &event, NULL));
    CHECK(event->ticks == 99 && event->type == 12 && event->id1 == 3 && event->id2 == 4 && event->field_count == 2);
    CHECK(event->fields[0].value.u64 == 7 && event->fields[1].kind == TK_TEXT && event->fields[1].value.text.len == 2);
    SAME(event->host, "node");
    CHECK(tk_decoder_next(decoder, &event, NULL) == TK_END_OF_INPUT);
    tk_decoder_close(decoder);
}

static void record_a_span(tk_recorder *recorder)
{
    const tk_event_type *parsing = NULL;
    TK_DECLARE(recorder, parsing, TK_EVENT_SPAN, "parse", {TK_TEXT, "file"}, {TK_F64, "share"});
    TK_SCOPE(parsing, "main.c", 0.5);
}

static void draws_that_span(tk_reader *reader)
{
    tk_timeline_options options = {.size = sizeof options, .ticks_per_second = 1000};
    tk_timeline *timeline;
    FENCED(tk_warnings, warnings);
    len = 0;
    OK(tk_timeline_open_paje(keep, bytes, &options, &timeline));
    OK(tk_convert(reader, timeline, TK_VIEW_AUTO, NULL, NULL));
    OK(tk_timeline_close(timeline, &warnings.it, NULL));
    CHECK(strstr((char *)bytes, "\"main.c\" 0.5") && warnings.it.unbalanced == 0 && warnings.fence == 42);
    tk_reader_close(reader);
}

static uint64_t tick(void *ticks) { return ++*(uint64_t *)ticks; }

static void ring(void)
{
    static uint64_t memory[TK_RING_SIZE(512, 0) / 8], ticks;
    static uint8_t packets[2048];
    tk_ring_options options = {.size = sizeof options, .buffer_bytes = 512, .clock = tick, .user = &ticks};
    tk_recorder *recorder;
    tk_reader *reader;
    size_t drained;
    OK(tk_recorder_init_ring(memory, sizeof memory, &options, &recorder));
    record_a_span(recorder);
    OK(tk_recorder_drain(recorder, packets, sizeof packets, &drained));
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_bytes(reader, "packets", packets, drained));
    draws_that_span(reader);
}

static void folder(void)
{
    tk_folder_options options = {.size = sizeof options, .id = 9};
    tk_recorder *recorder;
    tk_reader *reader;
    OK(tk_recorder_open_folder("trace", &options, &recorder, NULL));
    record_a_span(recorder);
    OK(tk_recorder_close(recorder, NULL));
    OK(tk_reader_open(NULL, &reader));
    OK(tk_reader_add_path(reader, "trace", NULL));
    draws_that_span(reader);
}

static void timeline(void)
{
    tk_timeline *out;
    tk_timeline_type row, mark;
    tk_timeline_value value;
    tk_timeline_container container;
    const tk_field field = {.kind = TK_I64, .value.i64 = -5};
    tk_timeline_extras extras = {.count = 1, .fields = &field};
    len = 0;
    OK(tk_timeline_open_paje(keep, bytes, NULL, &out));
    OK(tk_timeline_define_fields(out, (const char *[]){"Level"}, 1, &extras.list));
    OK(tk_timeline_define_container_type(out, TK_TIMELINE_ROOT, "Row", &row));
    OK(tk_timeline_define_event_type(out, row, "Mark", &mark));
    OK(tk_timeline_define_value(out, mark, "low", TK_TIMELINE_NO_COLOR, NULL, &value));
    OK(tk_timeline_create_container(out, 0, TK_TIMELINE_ROOT, row, "one", NULL, &container));
    OK(tk_timeline_event(out, 1, container, value, &extras));
    OK(tk_timeline_close(out, NULL, NULL));
    CHECK(strstr((char *)bytes, "\"low\" -5"));
}

static void locks(void)
{
    static uint64_t memory[TK_LOCKS_SIZE(8) / 8];
    tk_locks_options options = {.size = sizeof options, .capacity = 8};
    tk_locks *table;
    OK(tk_locks_init(memory, sizeof memory, &options, &table));
    OK(tk_locks_contended(table, 0x10, TK_ACCESS_EXCLUSIVE, 30));
    OK(tk_locks_acquired(table, 0x10, TK_ACCESS_EXCLUSIVE, 7, 100));
    FENCED(tk_lock_row_state, state);
    OK(tk_lock_row_get_state(table, tk_locks_find_row(table, 0x10, TK_LOCK_MUTEX, 0), &state.it));
    CHECK(state.it.holder == 7 && state.fence == 42);
    OK(tk_locks_released(table, 0x10, 150));
    OK(tk_locks_signal(table, 0x20, 160));

    const tk_locks_minimum minimum = {"n-locked", 1};
    const tk_locks_query query = {.size = sizeof query, .minimums = &minimum, .minimum_count = 1};
    FENCED(tk_lock_stats, lock);
    FENCED(tk_condvar_stats, condvar);
    size_t matched;
    OK(tk_locks_snapshot(table, &query, &lock.it, 1, &matched));
    CHECK(matched == 1 && lock.it.wait_ns == 30 && lock.it.hold_ns == 50 && lock.fence == 42);
    OK(tk_locks_snapshot_condvars(table, NULL, &condvar.it, 1, &matched));
    CHECK(matched == 1 && condvar.it.signals == 1 && condvar.fence == 42);
}

enum color { RED, GREEN };
#define TK_ENUM_color TK_CONSTANTS(RED, GREEN)

static int paint(enum color color, const int *cells, int count, long *total)
{
    TK_TRACE_CALL(paint, TK_AS_ENUM(color, color), TK_AS_ARRAY(cells, count), count, TK_AS_OUT(total));
    *total = cells[0] + cells[1];
    return count;
}

static double halve(const char *why, ...)
{
    TK_TRACE_ENTER(double, why);
    return TK_TRACE_RESULT(0.5);
}

int main(void)
{
    symbols(), address_space(), jit(), rastro(), ring(), folder(), timeline(), locks();
    long total;
    CHECK(paint(GREEN, (int[]){3, 4}, 2, &total) == 2 && halve("fair") < 1);
    return 0;
}
