/* Lines and inlined calls for the addresses on standard input, from tracekit:  frames FILE */
#include <inttypes.h>
#include <stdio.h>
#include <tracekit/analysis.h>

int main(int argc, char **argv)
{
    tk_space *space;
    tk_module_options module = {.size = sizeof module, .path = argv[argc - 1]};
    if (tk_space_open(NULL, &space) != TK_OK || tk_space_add(space, &module) != TK_OK)
        return 1;
    static tk_frame frames[256];
    size_t total = 0;
    for (uint64_t address; scanf("%" SCNx64, &address) == 1;) {
        size_t count;
        tk_space_frames(space, address, TK_FRAMES_MANGLED, frames, 256, &count, NULL);
        for (size_t i = 0; i < count; i++)
            total += frames[i].line != 0;
    }
    printf("%zu\n", total);
    return 0;
}
