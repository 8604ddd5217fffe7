/* A trace to the format of OUT's extension, with its code addresses named:  export OUT TRACE... */
#include <stdio.h>
#include <tracekit/analysis.h>

static void report(void *stream, const tk_error *error) { fprintf(stream, "%s\n", error->message); }
static void warn(void *stream, const char *message) { fprintf(stream, "warning: %s\n", message); }

int main(int argc, char **argv)
{
    tk_output_options options = {.size = sizeof options, .on_warning = warn, .warning_user = stderr};
    tk_reader *reader;
    tk_timeline *timeline;
    tk_error error;
    if (argc < 3 || tk_reader_open(NULL, &reader) != TK_OK)
        return fprintf(stderr, "usage: %s OUT.pftrace FILE_OR_DIRECTORY...\n", argv[0]), 2;
    for (int i = 2; i < argc; i++)
        if (tk_reader_add_path(reader, argv[i], &error) != TK_OK)
            return report(stderr, &error), 1;
    if (tk_timeline_open_file(argv[1], &options, &timeline, &error) != TK_OK)
        return report(stderr, &error), 1;

    tk_status status = tk_convert(reader, timeline, TK_VIEW_AUTO, report, stderr);
    tk_reader_close(reader);
    if (tk_timeline_close(timeline, NULL, &error) != TK_OK)
        return report(stderr, &error), 1;
    if (status != TK_OK)
        fprintf(stderr, "%s\n", tk_status_message(status));
    return status != TK_OK;
}
