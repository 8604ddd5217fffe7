/* Answers as llvm-symbolizer does, less the columns:  symbolizer FILE < ADDRESSES
 * Any status but TK_OK and TK_NOT_FOUND goes to standard error. */
#include "check.h"
#include <inttypes.h>
#include <tracekit/analysis.h>

int main(int argc, char **argv)
{
    tk_space *space;
    CHECK(argc == 2);
    OK(tk_space_open(NULL, &space));
    OK(tk_space_add(space, &(tk_module_options){.size = sizeof(tk_module_options), .path = argv[1]}));
    static tk_frame frames[1000];
    for (uint64_t address; scanf("%" SCNx64, &address) == 1; puts("")) {
        size_t count;
        tk_error error;
        tk_status status = tk_space_frames(space, address, TK_FRAMES_MANGLED, frames, COUNT(frames), &count, &error);
        if (status != TK_OK && status != TK_NOT_FOUND)
            fprintf(stderr, "%d %s\n", (int)status, error.message);
        if (count == 0)
            puts("??\n??:0");
        for (tk_frame *frame = frames; frame < frames + count; frame++)
            printf("%s\n%s:%u\n", frame->function ? frame->function : "??", frame->file ? frame->file : "??", (unsigned)frame->line);
    }
    tk_space_close(space);
    return 0;
}
