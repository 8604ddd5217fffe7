/* Prints the frames of a fault:  fault_frames DUMP ELF */
#include <stdio.h>
#include <tracekit/analysis.h>

static void print(void *user, const tk_fault_frame *frame)
{
    fprintf(user, "%s:%u%s%s\n", frame->source.function ? frame->source.function : "??", frame->source.line,
            frame->stopped_by ? " " : "", frame->stopped_by ? frame->stopped_by : "");
}

int main(int argc, char **argv)
{
    tk_error error;
    tk_status status = argc == 3 ? tk_fault_backtrace(argv[1], argv[2], print, stdout, &error) : TK_OK;
    if (status != TK_OK)
        fprintf(stderr, "%s\n", error.message);
    return status == TK_OK ? 0 : status == TK_DAMAGED ? 3 : status == TK_NOT_FOUND ? 2 : 1;
}
