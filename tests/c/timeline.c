/* Writes the Paje file that the scene names, for the viewers to judge:  timeline SCENE OUT */
#include "check.h"
#include <math.h>

static tk_timeline *t;
static tk_timeline_type process, thread, state, instant, variable, arrow;
static tk_timeline_value running, hello, message;
static tk_timeline_container p, a, b;
static watched_heap heap;

static void set_the_stage(void)
{
    OK(tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, "Proc", &process));
    OK(tk_timeline_define_container_type(t, process, "Thread", &thread));
    OK(tk_timeline_define_state_type(t, thread, "State", &state));
    OK(tk_timeline_define_event_type(t, thread, "Ev", &instant));
    OK(tk_timeline_create_container(t, 100, TK_TIMELINE_ROOT, process, "proc", NULL, &p));
    OK(tk_timeline_create_container(t, 100, p, thread, "ta", NULL, &a));
    OK(tk_timeline_define_variable_type(t, thread, "Var", 0xff0000, &variable));
    OK(tk_timeline_define_link_type(t, process, thread, thread, "Lnk", &arrow));
    OK(tk_timeline_create_container(t, 100, p, thread, "tb", NULL, &b));
    OK(tk_timeline_define_value(t, state, "Running", 0x00ff80, NULL, &running));
    OK(tk_timeline_define_value(t, instant, "hi", TK_TIMELINE_NO_COLOR, NULL, &hello));
    OK(tk_timeline_define_value(t, arrow, "m", TK_TIMELINE_NO_COLOR, NULL, &message));
}

static void every_event(bool resets, bool flushes)
{
    tk_timeline_fields list;
    OK(tk_timeline_define_fields(t, (const char *[]){"Count", "Ratio", "Note"}, 3, &list));
    const tk_field fields[] = {
        {.kind = TK_I64, .value.i64 = -7}, {.kind = TK_F64, .value.f64 = 0.25}, {.kind = TK_TEXT, .value.text = {"x y!", 3}},
    };
    const tk_timeline_extras extras = {list, 3, fields};
    size_t requests = heap.requests;
    if (flushes)
        OK(tk_timeline_flush(t));
    tk_timeline_link link;
    OK(tk_timeline_push_state(t, 101, a, running, &extras));
    OK(tk_timeline_pop_state(t, 102, a, state, &extras));
    OK(tk_timeline_set_variable(t, 102, a, variable, 1.5, NULL));
    OK(tk_timeline_add_variable(t, 103, a, variable, 2, NULL));
    OK(tk_timeline_sub_variable(t, 104, a, variable, 1, &extras));
    OK(tk_timeline_start_link(t, 104, p, message, a, &extras, &link));
    OK(tk_timeline_end_link(t, 105, link, b, NULL));
    OK(tk_timeline_event(t, 106, a, hello, &extras));
    OK(tk_timeline_push_state(t, 105, a, running, NULL));
    OK(tk_timeline_set_state(t, 106, a, running, NULL));
    OK(resets ? tk_timeline_reset_state(t, 107, a, state) : tk_timeline_pop_state(t, 107, a, state, NULL));
    OK(tk_timeline_destroy_container(t, 109, p));
    CHECK(heap.requests == requests);
}

static void mistakes(void)
{
    tk_timeline_link link, lost;
    tk_timeline_container gone, other;
    tk_timeline_type type;
    tk_timeline_value value;
    EXPECT(TK_EMPTY_STACK, tk_timeline_pop_state(t, 101, a, state, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_push_state(t, 101, p, running, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_push_state(t, 101, a, hello, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_push_state(t, 101, a, 0, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_push_state(t, 101, a, running, &(tk_timeline_extras){.list = 5}));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_set_variable(t, 101, a, variable, NAN, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_create_container(t, 101, TK_TIMELINE_ROOT, thread, "orphan", NULL, &gone));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_destroy_container(t, 101, TK_TIMELINE_ROOT));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_define_link_type(t, thread, process, thread, "upward", &type));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_define_link_type(t, TK_TIMELINE_ROOT, TK_TIMELINE_ROOT, thread, "from the root", &type));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_define_variable_type(t, TK_TIMELINE_ROOT, "on the root", TK_TIMELINE_NO_COLOR, &type));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_define_state_type(t, state, "in a state", &type));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_define_value(t, variable, "of a variable", TK_TIMELINE_NO_COLOR, NULL, &value));

    OK(tk_timeline_create_container(t, 101, p, thread, "gone", NULL, &gone));
    OK(tk_timeline_destroy_container(t, 102, gone));
    OK(tk_timeline_create_container(t, 102, p, thread, "in its slot", NULL, &other));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_push_state(t, 103, gone, running, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_destroy_container(t, 103, gone));

    OK(tk_timeline_push_state(t, 105, a, running, NULL));
    OK(tk_timeline_push_state(t, 103, a, running, NULL)); /* steps back */
    OK(tk_timeline_push_state(t, 50, b, running, NULL));  /* before the origin */
    OK(tk_timeline_add_variable(t, 104, b, variable, 3, NULL));
    OK(tk_timeline_start_link(t, 104, p, message, a, NULL, &link));
    OK(tk_timeline_start_link(t, 106, p, message, b, NULL, &lost));
    OK(tk_timeline_end_link(t, 103, link, b, NULL)); /* before its start */
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_end_link(t, 105, link, b, NULL));
    OK(tk_timeline_event(t, 108, other, hello, NULL));
}

static void awkward_names(void)
{
    static char long_name[9000];
    for (size_t i = 0; i + 2 < sizeof long_name; i += 2)
        memcpy(long_name + i, "\xc3\xa9", 2);
    const char *names[] = {"", " ", "0", "$1", "$4", "/", "say \"hi\"", "it's", "#x", "%EventDef", "a\nb\rc\td", "back\\",
                           "caf\xc3\xa9 \xe9", "Time", "Time", long_name};
    tk_field fields[12];
    tk_timeline_extras extras = {.count = 12, .fields = fields};
    OK(tk_timeline_define_fields(t, names + 4, 12, &extras.list));
    for (size_t i = 0; i < COUNT(names); i++) {
        for (size_t f = 0; f < 12; f++)
            fields[f] = (tk_field){.kind = TK_TEXT, .value.text = {names[i], strlen(names[i])}};
        tk_timeline_type row_type, states, links;
        tk_timeline_value value, link_value;
        tk_timeline_container row;
        tk_timeline_link link;
        OK(tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, names[i], &row_type));
        OK(tk_timeline_define_state_type(t, row_type, names[i], &states));
        OK(tk_timeline_define_link_type(t, TK_TIMELINE_ROOT, row_type, thread, names[i], &links));
        OK(tk_timeline_define_value(t, states, names[i], 0x102030, &extras, &value));
        OK(tk_timeline_define_value(t, states, names[i], TK_TIMELINE_NO_COLOR, NULL, &value));
        OK(tk_timeline_define_value(t, links, names[i], TK_TIMELINE_NO_COLOR, NULL, &link_value));
        OK(tk_timeline_create_container(t, 100 + i, TK_TIMELINE_ROOT, row_type, names[i], &extras, &row));
        OK(tk_timeline_push_state(t, 100 + i, row, value, &extras));
        OK(tk_timeline_start_link(t, 100 + i, TK_TIMELINE_ROOT, link_value, row, &extras, &link));
        OK(tk_timeline_end_link(t, 101 + i, link, a, NULL));
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    tk_allocator allocator = {watched_resize, &heap};
    tk_timeline_options options = {.size = sizeof options, .allocator = &allocator, .ticks_per_second = 1, .origin = 100};
    OK(tk_timeline_open_paje_file(argv[2], &options, &t, NULL));
    set_the_stage();
    if (strcmp(argv[1], "mistakes") == 0)
        mistakes();
    else if (strcmp(argv[1], "names") == 0)
        awkward_names();
    else
        every_event(strcmp(argv[1], "with-reset") == 0, strcmp(argv[1], "flushed") == 0);

    tk_warnings warnings;
    char text[1024];
    OK(tk_timeline_close(t, &warnings, NULL));
    CHECK(heap.live_bytes == 0);
    tk_warnings_describe(&warnings, text, sizeof text);
    fputs(text, stdout);
    return 0;
}
