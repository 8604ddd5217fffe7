/* JRastro, akypuera or any rastro files to Paje:  convert OUT.paje FILE_OR_FOLDER... */
#include <stdio.h>
#include <tracekit.h>

static void report(void *stream, const tk_error *error) { fprintf(stream, "%s\n", error->message); }

int main(int argc, char **argv)
{
    tk_reader *reader;
    tk_timeline *timeline;
    tk_warnings warnings;
    tk_error error;
    char text[1024];
    if (argc < 3 || tk_reader_open(NULL, &reader) != TK_OK)
        return fprintf(stderr, "usage: %s OUT.paje FILE_OR_FOLDER...\n", argv[0]), 2;
    for (int i = 2; i < argc; i++)
        if (tk_reader_add_path(reader, argv[i], &error) != TK_OK)
            return report(stderr, &error), 1;
    if (tk_timeline_open_paje_file(argv[1], NULL, &timeline, &error) != TK_OK)
        return report(stderr, &error), 1;

    tk_status status = tk_convert(reader, timeline, TK_VIEW_AUTO, report, stderr);
    tk_reader_close(reader);
    if (tk_timeline_close(timeline, &warnings, &error) != TK_OK)
        return report(stderr, &error), 1;
    tk_warnings_describe(&warnings, text, sizeof text);
    fputs(text, stderr);
    if (status != TK_OK)
        fprintf(stderr, "%s\n", tk_status_message(status));
    return status != TK_OK;
}
