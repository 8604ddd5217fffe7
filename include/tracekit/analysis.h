// temporary
#ifndef TRACEKIT_ANALYSIS_H
#define TRACEKIT_ANALYSIS_H
#include <tracekit.h>
#define TK_FRAMES_MANGLED 1
#define TK_FRAME_INLINED 1
typedef struct tk_frame { const char *function, *file; uint32_t line, flags; size_t reserved[4]; } tk_frame;
tk_status tk_space_frames(tk_space *, uint64_t, uint32_t, tk_frame *, size_t, size_t *, tk_error *);
size_t tk_demangle(void *, const char *, char *, size_t);
#endif
