/* NULL, misaligned and short arguments give a status. */
#include "check.h"

#define BAD(call) EXPECT(TK_BAD_ARGUMENT, call)

static uint64_t space[1024];

/* `x` is NULL or misaligned, and stands in for each pointer in turn. */
static void symbols(void *x)
{
    tk_range range = {1, 1, "f"};
    tk_symbols *s, *unset = NULL;
    tk_symbol symbol;
    uint64_t address = 1;
    uint32_t index;
    tk_allocator allocator;
    BAD(tk_allocator_in_block(x, 1000, &allocator));
    BAD(tk_allocator_in_block(space, 1000, x));
    BAD(tk_symbols_build(x, 1, NULL, &unset));
    BAD(tk_symbols_build(&range, SIZE_MAX, NULL, &unset));
    BAD(tk_symbols_build(&(tk_range){1, 1, NULL}, 1, NULL, &unset));
    BAD(tk_symbols_build(&range, 1, NULL, x));
    BAD(tk_symbols_parse(NULL, 1, NULL, &unset, NULL));
    BAD(tk_symbols_open_file(NULL, NULL, &unset, NULL));
    CHECK(unset == NULL && tk_symbols_size(x, 1) == 0 && tk_symbols_count(x) == 0 && tk_symbols_base(x) == 0);
    CHECK(tk_symbols_index(x, 1) == TK_SYMBOLS_MISS);
    OK(tk_symbols_build(&range, 1, NULL, &s));
    BAD(tk_symbols_lookup(x, 1, &symbol));
    BAD(tk_symbols_lookup(s, 1, x));
    BAD(tk_symbols_index_batch(x, &address, 1, &index));
    BAD(tk_symbols_index_batch(s, x, 1, &index));
    BAD(tk_symbols_index_batch(s, &address, 1, x));
    OK(tk_symbols_index_batch(s, NULL, 0, NULL));
    BAD(tk_symbols_get(x, 0, &symbol));
    BAD(tk_symbols_find(s, NULL, &symbol));
    const char *name;
    BAD(tk_name_table_lookup(NULL, 1, 1, &name, &address));
    BAD(tk_name_table_lookup("", 1, 1, x, &address));
    BAD(tk_name_table_lookup("", 1, 1, &name, x));
    tk_symbols_close(s);
    tk_symbols_close(x);
}

static void spaces(void *x)
{
    tk_space *s;
    tk_symbol symbol;
    BAD(tk_space_open(NULL, x));
    BAD(tk_space_open_process(NULL, x));
    BAD(tk_space_open(&(tk_symbols_options){.size = sizeof(tk_symbols_options), .bias = 1}, &s));
    OK(tk_space_open(NULL, &s));
    BAD(tk_space_add(s, x));
    BAD(tk_space_refresh(x));
    BAD(tk_space_load_all(x, NULL, NULL));
    BAD(tk_space_lookup(x, 0, &symbol, NULL));
    BAD(tk_space_find_module(s, 0, x));
    EXPECT(TK_NOT_FOUND, tk_space_lookup(s, 0, &symbol, NULL));
    CHECK(!tk_symbols_is_cut(x));
    tk_space_close(s);
    tk_space_close(x);
}

static void rastro(void *x)
{
    tk_decoder *d;
    tk_reader *r;
    tk_encoder *e;
    const tk_event *event;
    BAD(tk_decoder_open(NULL, x));
    BAD(tk_decoder_open(&(tk_read_options){.size = sizeof(tk_read_options), .generation = 3}, &d));
    OK(tk_decoder_open(NULL, &d));
    BAD(tk_decoder_feed(x, "", 0, true));
    BAD(tk_decoder_feed(d, NULL, 1, true));
    BAD(tk_decoder_next(x, &event, NULL));
    BAD(tk_decoder_next(d, x, NULL));
    tk_decoder_close(d);
    tk_decoder_close(x);

    BAD(tk_reader_open(NULL, x));
    OK(tk_reader_open(NULL, &r));
    BAD(tk_reader_add_bytes(x, "a", "", 0));
    BAD(tk_reader_add_bytes(r, NULL, "", 0));
    BAD(tk_reader_add_source(r, "a", NULL, NULL));
    BAD(tk_reader_add_path(r, NULL, NULL));
    BAD(tk_reader_sync(x, "", 0, NULL));
    BAD(tk_reader_sync_file(r, NULL, NULL));
    BAD(tk_reader_next(x, &event, NULL));
    BAD(tk_reader_next(r, x, NULL));
    BAD(tk_convert(r, x, TK_VIEW_AUTO, NULL, NULL));
    EXPECT(TK_END_OF_INPUT, tk_reader_next(r, &event, NULL));
    tk_reader_close(r);
    tk_reader_close(x);

    BAD(tk_encoder_open(NULL, NULL, NULL, &e));
    BAD(tk_encoder_open(discard, NULL, NULL, x));
    BAD(tk_encoder_open(discard, NULL, &(tk_encoder_options){.size = sizeof(tk_encoder_options), .host = ""}, &e));
    BAD(tk_encoder_open_file(NULL, NULL, &e, NULL));
    OK(tk_encoder_open(discard, NULL, NULL, &e));
    BAD(tk_encoder_write(x, 0, 1, NULL, 0));
    BAD(tk_encoder_write(e, 0, 1, x, 1));
    BAD(tk_encoder_write(e, 0, 0x10001, NULL, 0));
    BAD(tk_encoder_write(e, 0, 1, &(tk_field){.kind = 0}, 1));
    BAD(tk_encoder_write(e, 0, 1, &(tk_field){.kind = TK_TEXT, .value.text = {NULL, 1}}, 1));
    BAD(tk_encoder_flush(x));
    OK(tk_encoder_close(e, NULL));
    EXPECT(x ? TK_BAD_ARGUMENT : TK_OK, tk_encoder_close(x, NULL));
}

static void timeline(void *x)
{
    tk_timeline *t;
    tk_timeline_type type;
    uint64_t handle;
    BAD(tk_timeline_open_paje(NULL, NULL, NULL, &t));
    BAD(tk_timeline_open_paje_file(NULL, NULL, &t, NULL));
    OK(tk_timeline_open_paje(discard, NULL, NULL, &t));
    BAD(tk_timeline_define_container_type(x, TK_TIMELINE_ROOT, "a", &type));
    BAD(tk_timeline_define_state_type(t, TK_TIMELINE_ROOT, NULL, &type));
    BAD(tk_timeline_define_event_type(t, TK_TIMELINE_ROOT, "a", x));
    BAD(tk_timeline_define_variable_type(t, TK_TIMELINE_ROOT, "a", 0x1000000, &type));
    BAD(tk_timeline_define_link_type(t, TK_TIMELINE_ROOT, 9, 9, "a", &type));
    BAD(tk_timeline_define_fields(t, x, 1, &type));
    BAD(tk_timeline_define_fields(t, NULL, 0, &type));
    BAD(tk_timeline_define_value(x, 1, "a", TK_TIMELINE_NO_COLOR, NULL, &type));
    OK(tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, "a", &type));
    BAD(tk_timeline_create_container(t, 0, TK_TIMELINE_ROOT, type, "a", NULL, x));
    BAD(tk_timeline_create_container(t, 0, TK_TIMELINE_ROOT, type, "a", &(tk_timeline_extras){0, 1, x}, &handle));
    BAD(tk_timeline_destroy_container(x, 0, 1));
    BAD(tk_timeline_push_state(x, 0, 1, 1, NULL));
    BAD(tk_timeline_pop_state(x, 0, 1, 1, NULL));
    BAD(tk_timeline_set_state(x, 0, 1, 1, NULL));
    BAD(tk_timeline_reset_state(x, 0, 1, 1));
    BAD(tk_timeline_event(x, 0, 1, 1, NULL));
    BAD(tk_timeline_add_variable(x, 0, 1, 1, 1, NULL));
    BAD(tk_timeline_start_link(x, 0, 1, 1, 1, NULL, &handle));
    BAD(tk_timeline_end_link(t, 0, 0, 1, NULL));
    BAD(tk_timeline_flush(x));
    EXPECT(x ? TK_BAD_ARGUMENT : TK_OK, tk_timeline_close(t, x, NULL));
    char text[8];
    CHECK(tk_warnings_describe(x, text, sizeof text) == 0 && text[0] == 0);
    CHECK(tk_warnings_describe(&(tk_warnings){.unbalanced = 1}, text, sizeof text) > 20 && strlen(text) == 7);
    CHECK(tk_warnings_describe(&(tk_warnings){.unbalanced = 1}, NULL, 0) > 20);
}

static void locks(void *x)
{
    tk_locks_options options = {.size = sizeof options, .capacity = 4};
    tk_locks *l;
    size_t matched;
    CHECK(tk_locks_size(x) == 0);
    BAD(tk_locks_init(x, 4096, &options, &l));
    BAD(tk_locks_init(space, sizeof space, x, &l));
    BAD(tk_locks_init(space, sizeof space, &options, x));
    BAD(tk_locks_attach(x, 4096, &l));
    OK(tk_locks_init(space, sizeof space, &options, &l));
    BAD(tk_locks_created(x, 1, TK_LOCK_MUTEX, 0));
    BAD(tk_locks_created(l, 1, 0, 0));
    BAD(tk_locks_destroyed(x, 1));
    BAD(tk_locks_contended(l, 1, 3, 0));
    BAD(tk_locks_acquired(x, 1, TK_ACCESS_SHARED, 1, 0));
    BAD(tk_locks_released(x, 1, 0));
    BAD(tk_locks_failed(x, 1));
    BAD(tk_locks_timed_out(x, 1, 0));
    BAD(tk_locks_wait_began(x, 1, 2, 0));
    BAD(tk_locks_wait_ended(x, 1, 0, false));
    BAD(tk_locks_signal(x, 1, 0));
    BAD(tk_locks_broadcast(x, 1));
    BAD(tk_locks_snapshot(l, NULL, x, 1, &matched));
    BAD(tk_locks_snapshot_condvars(l, NULL, NULL, 0, x));
    BAD(tk_locks_get_counts(l, x));
    BAD(tk_locks_tally(l, x, 1, 0, space, &(bool){0}));
    BAD(tk_locks_each_tally(x, NULL, NULL));
    BAD(tk_locks_percentile(l, 1, TK_LOCKS_HOLDS, 50, x));
    BAD(tk_lock_row_set_waiting(x, true, 0));
    BAD(tk_lock_row_get_state(l, x, &(tk_lock_row_state){0}));
    CHECK(!tk_locks_find_row(x, 1, TK_LOCK_MUTEX, 1));
    BAD(tk_lock_row_acquired(x, 1, TK_ACCESS_EXCLUSIVE, 1, 0, 0));
    BAD(tk_lock_row_released(l, x, 0));
    CHECK(!tk_lock_row_take_waiting(x, 0) && !tk_lock_row_mark(x, 1));
}

static void options_of_other_sizes(void)
{
    struct {
        tk_symbols_options known;
        uint64_t later;
    } options = {0};
    tk_symbols *s;
    tk_error error;
    EXPECT(TK_TOO_SMALL, tk_symbols_parse("", 0, &options.known, &s, &error));
    CHECK(error.status == TK_TOO_SMALL && strcmp(error.message, tk_status_message(TK_TOO_SMALL)) == 0);
    options.known.size = sizeof options;
    OK(tk_symbols_build(NULL, 0, &options.known, &s));
    tk_symbols_close(s);
    options.later = 1;
    EXPECT(TK_UNSUPPORTED, tk_symbols_build(NULL, 0, &options.known, &s));
    CHECK(strcmp(tk_status_message(-5), "unknown status") == 0);
}

int main(void)
{
    void *wrong[] = {NULL, (char *)space + 1};
    for (size_t i = 0; i < COUNT(wrong); i++)
        symbols(wrong[i]), spaces(wrong[i]), rastro(wrong[i]), timeline(wrong[i]), locks(wrong[i]);
    options_of_other_sizes();
    return 0;
}
