/* Prints the events of rastro files in time order:  decode FILE_OR_DIRECTORY... */
#include <inttypes.h>
#include <stdio.h>
#include <tracekit.h>

static void print_event(const tk_event *event)
{
    printf("%" PRIu64 "  %s %" PRIu64 "-%" PRIu64 "  type %" PRIu32, event->ticks, event->host, event->id1,
           event->id2, event->type);
    for (const tk_field *field = event->fields; field < event->fields + event->field_count; field++) {
        switch (field->kind) {
        case TK_TEXT: printf("  \"%s\"", field->value.text.data); break;
        case TK_F32: printf("  %g", field->value.f32); break;
        case TK_F64: printf("  %g", field->value.f64); break;
        default: printf("  %" PRIu64, field->value.u64);
        }
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    tk_reader *reader;
    tk_error error;
    int problems = 0;
    if (tk_reader_open(NULL, &reader) != TK_OK)
        return 1;
    for (int i = 1; i < argc; i++)
        if (tk_reader_add_path(reader, argv[i], &error) != TK_OK)
            problems++, fprintf(stderr, "%s\n", error.message);

    const tk_event *event;
    for (tk_status status; (status = tk_reader_next(reader, &event, &error)) != TK_END_OF_INPUT;) {
        if (status == TK_OK)
            print_event(event);
        else /* one file is damaged; the others go on */
            problems++, fprintf(stderr, "%s\n", error.message);
    }
    tk_reader_close(reader);
    return problems > 0;
}
