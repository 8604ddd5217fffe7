/* Timelines of any format.
 *   outputs checks                   checks itself, in the working directory
 *   outputs exhaust                  grows timelines under a limit on memory, until they refuse
 *   outputs late OUT                 Paje whose lists of fields come late; standard output gets the same through a sink
 *   outputs trace|paje IN OUT [from=NS to=NS max=N view=N format=N symbols=PATH ring=ID hex=1]    - is standard output */
#include "check.h"
#include <sys/resource.h>
#include <tracekit/analysis.h>

static size_t to_stream(void *stream, const uint8_t *bytes, size_t len) { return fwrite(bytes, 1, len, stream); }
static void warn(void *stream, const char *message) { fprintf(stream, "%s\n", message); }

static size_t refuse(void *calls, const uint8_t *bytes, size_t len)
{
    (void)bytes, (void)len;
    ++*(int *)calls;
    return 0;
}

static int convert(int argc, char **argv)
{
    tk_symbol_source source = {0};
    tk_output_options options = {.size = sizeof options, .on_warning = warn, .warning_user = stderr, .symbols = &source};
    uint32_t view = TK_VIEW_AUTO;
    uint64_t ring;
    for (int i = 4; i < argc; i++) {
        const char *name = strtok(argv[i], "="), *value = strtok(NULL, "");
        uint64_t number = strtoull(value, NULL, 10);
        if (!strcmp(name, "from"))
            options.from = number;
        else if (!strcmp(name, "to"))
            options.to = number;
        else if (!strcmp(name, "max"))
            options.max_rows = (size_t)number;
        else if (!strcmp(name, "view"))
            view = (uint32_t)number;
        else if (!strcmp(name, "format"))
            options.format = (uint32_t)number;
        else if (!strcmp(name, "symbols"))
            source.path = value, options.symbol_count = 1;
        else if (!strcmp(name, "ring"))
            ring = number, source.ring = &ring;
        else if (!strcmp(name, "part"))
            options.flags = TK_OUTPUT_PART;
        else
            options.flags = TK_OUTPUT_HEX_ADDRESSES;
    }
    tk_timeline *t;
    tk_error error = {0};
    tk_status status = strcmp(argv[3], "-") ? tk_timeline_open_file(argv[3], &options, &t, &error)
                                            : tk_timeline_open(to_stream, stdout, &options, &t, &error);
    if (status != TK_OK)
        return warn(stderr, error.message), status;
    if (!strcmp(argv[1], "paje")) {
        status = tk_convert_paje_file(argv[2], t, &error);
    } else {
        tk_reader *reader;
        OK(tk_reader_open(NULL, &reader));
        OK(tk_reader_add_path(reader, argv[2], NULL));
        status = tk_convert(reader, t, view, NULL, NULL);
        tk_reader_close(reader);
    }
    tk_status closed = tk_timeline_close(t, NULL, &error);
    fputs(error.message, stderr);
    return status != TK_OK ? status : closed;
}

/* Makes every call, in milliseconds from 1000, and leaves a state and a link open. */
static void every_call(tk_timeline *t)
{
    tk_timeline_type thread, activity, marks, load, messages;
    tk_timeline_value working, mark, job;
    tk_timeline_container a, b;
    tk_timeline_link link;
    tk_field bytes = {.kind = TK_U64, .value.u64 = 4096};
    tk_timeline_extras sized = {.count = 1, .fields = &bytes};
    OK(tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, "Thread", &thread));
    OK(tk_timeline_define_state_type(t, thread, "Activity", &activity));
    OK(tk_timeline_define_event_type(t, thread, "Mark", &marks));
    OK(tk_timeline_define_variable_type(t, thread, "Load", 0x102030, &load));
    OK(tk_timeline_define_link_type(t, TK_TIMELINE_ROOT, thread, thread, "Message", &messages));
    OK(tk_timeline_define_value(t, activity, "working", 0x4c78a8, NULL, &working));
    OK(tk_timeline_define_value(t, marks, "mark", TK_TIMELINE_NO_COLOR, NULL, &mark));
    OK(tk_timeline_define_value(t, messages, "job", TK_TIMELINE_NO_COLOR, NULL, &job));
    OK(tk_timeline_define_fields(t, (const char *[]){"Bytes"}, 1, &sized.list));
    OK(tk_timeline_create_container(t, 1000, TK_TIMELINE_ROOT, thread, "a", NULL, &a));
    OK(tk_timeline_create_container(t, 1000, TK_TIMELINE_ROOT, thread, "b", &sized, &b));
    EXPECT(TK_EMPTY_STACK, tk_timeline_pop_state(t, 1000, a, activity, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_push_state(t, 1000, a, mark, NULL));
    OK(tk_timeline_push_state(t, 1001, a, working, &sized));
    OK(tk_timeline_pop_state(t, 1003, a, activity, NULL));
    OK(tk_timeline_set_state(t, 1004, b, working, NULL));
    OK(tk_timeline_flush(t));
    OK(tk_timeline_reset_state(t, 1005, b, activity));
    OK(tk_timeline_event(t, 1005, a, mark, &sized));
    OK(tk_timeline_set_variable(t, 1006, a, load, 5, NULL));
    OK(tk_timeline_add_variable(t, 1007, a, load, 2, NULL));
    OK(tk_timeline_sub_variable(t, 1008, a, load, 4, NULL));
    OK(tk_timeline_start_link(t, 1008, TK_TIMELINE_ROOT, job, a, &sized, &link));
    OK(tk_timeline_end_link(t, 1009, link, b, NULL));
    OK(tk_timeline_destroy_container(t, 1010, b));
    OK(tk_timeline_push_state(t, 1011, a, working, NULL));
    OK(tk_timeline_start_link(t, 1012, TK_TIMELINE_ROOT, job, a, NULL, &link));
    tk_warnings warnings;
    OK(tk_timeline_close(t, &warnings, NULL));
    CHECK(warnings.half_links == 1 && warnings.moved_times == 0);
}

static void write_every_format(void)
{
    const char *names[] = {"all.paje", "all.pftrace", "all.svg", "all.csv", "all.txt", "all.json", "all.folded"};
    tk_output_options options = {.size = sizeof options, .ticks_per_second = 1000, .origin = 1000};
    tk_timeline *t;
    for (uint32_t i = 0; i < COUNT(names); i++) {
        options.format = TK_OUTPUT_AUTO;
        OK(tk_timeline_open_file(names[i], &options, &t, NULL));
        every_call(t);
        buffer sunk = {0}, file = read_file(names[i]);
        options.format = TK_OUTPUT_PAJE + i;
        OK(tk_timeline_open(append, &sunk, &options, &t, NULL));
        every_call(t);
        CHECK(sunk.len == file.len && !memcmp(sunk.bytes, file.bytes, file.len));
        free(sunk.bytes), free(file.bytes);
    }
    tk_timeline_options paje = {.size = sizeof paje, .ticks_per_second = 1000, .origin = 1000};
    OK(tk_timeline_open_paje_file("own.paje", &paje, &t, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_convert_paje_file("all.paje", t, NULL));
    every_call(t);
    OK(tk_timeline_open(discard, NULL, &options, &t, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_convert_paje_file("all.paje", t, NULL));
    EXPECT(TK_NOT_FOUND, tk_timeline_close(t, NULL, NULL)); /* a profile with nothing to draw */
}

static void refusals(void)
{
    tk_timeline *t;
    tk_error error;
    const size_t size = sizeof(tk_output_options);
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_open_file(NULL, NULL, &t, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_open_file("no.csv", NULL, NULL, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_open(NULL, NULL, NULL, &t, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_convert_paje_file("all.paje", NULL, NULL));
    EXPECT(TK_UNSUPPORTED, tk_timeline_open_file("no.png", NULL, &t, &error));
    CHECK(strstr(error.message, "no.png: cannot write a .png file"));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_open_file("no.rst", NULL, &t, NULL));
    EXPECT(TK_UNSUPPORTED, tk_timeline_open_file("no.csv", &(tk_output_options){.size = size, .format = 99}, &t, NULL));
    EXPECT(TK_UNSUPPORTED, tk_timeline_open_file("no.csv", &(tk_output_options){.size = size, .flags = 4}, &t, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_open_file("no.csv", &(tk_output_options){.size = size, .from = 2, .to = 2}, &t, NULL));
    tk_output_options named = {.size = size, .symbol_count = 1};
    EXPECT(TK_BAD_ARGUMENT, tk_timeline_open_file("no.csv", &named, &t, NULL));
    named.symbols = &(tk_symbol_source){"absent.elf", NULL};
    EXPECT(TK_IO, tk_timeline_open_file("no.csv", &named, &t, &error));
    CHECK(strstr(error.message, "absent.elf: "));
    CHECK(!fopen("no.csv", "r") && !fopen("no.png", "r") && !fopen("no.rst", "r"));
    EXPECT(TK_IO, tk_timeline_open_file("absent/no.csv", NULL, &t, &error));
    CHECK(error.os_error != 0 && strstr(error.message, "absent/no.csv: cannot write"));

    OK(tk_timeline_open(discard, NULL, NULL, &t, NULL));
    EXPECT(TK_UNKNOWN_FORMAT, tk_convert_paje_file("all.csv", t, NULL));
    EXPECT(TK_IO, tk_convert_paje_file("absent.paje", t, &error));
    CHECK(error.os_error != 0 && strstr(error.message, "absent.paje: cannot read"));
    OK(tk_convert_paje_file("all.paje", t, NULL));
    OK(tk_timeline_close(t, NULL, NULL));
}

static void failed_writes(void)
{
    for (uint32_t format = TK_OUTPUT_PAJE; format <= TK_OUTPUT_FOLDED; format++) {
        tk_output_options options = {.size = sizeof options, .format = format};
        tk_timeline *t;
        tk_timeline_type type;
        tk_error error;
        int calls = 0;
        OK(tk_timeline_open(refuse, &calls, &options, &t, NULL));
        OK(tk_convert_paje_file("all.paje", t, NULL));
        if (tk_timeline_flush(t) != TK_OK)
            EXPECT(TK_IO, tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, "later", &type));
        EXPECT(TK_IO, tk_timeline_close(t, NULL, NULL));
        CHECK(calls == 1);
        OK(tk_timeline_open_file("/dev/full", &options, &t, NULL));
        OK(tk_convert_paje_file("all.paje", t, NULL));
        EXPECT(TK_IO, tk_timeline_close(t, NULL, &error));
        CHECK(error.os_error != 0 && strstr(error.message, "/dev/full: cannot write"));
    }
}

/* About 700 KB, with a % in most lines. */
static void late_fields(tk_timeline *t)
{
    tk_timeline_type thread, marks;
    tk_timeline_value mark;
    tk_timeline_container a;
    tk_field number = {.kind = TK_U64};
    tk_timeline_extras extras = {.count = 1, .fields = &number};
    OK(tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, "Thread", &thread));
    OK(tk_timeline_define_event_type(t, thread, "Mark", &marks));
    OK(tk_timeline_define_value(t, marks, "% of a rather long name, to fill the file", TK_TIMELINE_NO_COLOR, NULL, &mark));
    OK(tk_timeline_create_container(t, 0, TK_TIMELINE_ROOT, thread, "a", NULL, &a));
    for (; number.value.u64 < 10000; number.value.u64++) {
        if (number.value.u64 % 1111 == 0)
            OK(tk_timeline_define_fields(t, (const char *[]){"Number"}, 1, &extras.list));
        OK(tk_timeline_event(t, number.value.u64, a, mark, &extras));
    }
    OK(tk_timeline_close(t, NULL, NULL));
}

static void exhaust(void)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){48 << 20, 48 << 20}) == 0);
    for (uint32_t format = TK_OUTPUT_PAJE; format <= TK_OUTPUT_FOLDED; format++) {
        tk_timeline *t;
        tk_timeline_type thread, activity;
        tk_timeline_value value;
        tk_timeline_container container;
        OK(tk_timeline_open(discard, NULL, &(tk_output_options){.size = sizeof(tk_output_options), .format = format}, &t, NULL));
        OK(tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, "Thread", &thread));
        OK(tk_timeline_define_state_type(t, thread, "Activity", &activity));
        tk_status status = TK_OK;
        uint64_t time = 0;
        for (char name[32]; status == TK_OK; time++) {
            snprintf(name, sizeof name, "name %llu", (unsigned long long)time);
            if ((status = tk_timeline_define_value(t, activity, name, TK_TIMELINE_NO_COLOR, NULL, &value)) == TK_OK &&
                (status = tk_timeline_create_container(t, time, TK_TIMELINE_ROOT, thread, name, NULL, &container)) == TK_OK)
                status = tk_timeline_push_state(t, time, container, value, NULL);
        }
        CHECK(status == TK_NO_MEMORY && time > 1000);
        EXPECT(TK_NO_MEMORY, tk_timeline_close(t, NULL, NULL));
    }
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "exhaust")) {
        exhaust();
    } else if (argc == 2) {
        write_every_format();
        refusals();
        failed_writes();
    } else if (argc == 3) {
        tk_timeline *t;
        OK(tk_timeline_open_paje_file(argv[2], NULL, &t, NULL));
        late_fields(t);
        OK(tk_timeline_open_paje(to_stream, stdout, NULL, &t));
        late_fields(t);
    } else {
        return convert(argc, argv);
    }
    return 0;
}
