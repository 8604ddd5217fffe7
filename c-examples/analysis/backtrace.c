/* Prints its own stack, with source lines and inlined calls.
 *
 *     cc -O2 -g backtrace.c $(pkg-config --cflags --libs tracekit-analysis)
 */
#include <execinfo.h>
#include <stdio.h>
#include <tracekit/analysis.h>

static tk_space *space;

static __attribute__((noinline)) void print_stack(void)
{
    void *stack[32];
    int depth = backtrace(stack, 32);
    for (int i = 1; i < depth; i++) {
        tk_frame frames[16];
        size_t count;
        /* A return address is after its call, and may be on the next line or in the next function. */
        tk_space_frames(space, (uintptr_t)stack[i] - 1, 0, frames, 16, &count, NULL);
        if (count == 0)
            printf("%p\n", stack[i]);
        for (tk_frame *frame = frames; frame < frames + count; frame++) {
            printf("%s", frame->function ? frame->function : "??");
            if (frame->file)
                printf("  %s:%u", frame->file, (unsigned)frame->line);
            puts(frame->flags & TK_FRAME_INLINED ? "  (inlined)" : "");
        }
    }
}

static inline __attribute__((always_inline)) void check_order(int quantity)
{
    if (quantity < 2)
        print_stack();
}

int main(int argc, char **argv)
{
    (void)argv;
    if (tk_space_open_process(NULL, &space) != TK_OK)
        return 1;
    check_order(argc);
    tk_space_close(space);
    return 0;
}
