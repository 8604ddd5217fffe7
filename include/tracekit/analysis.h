// What libtracekit-analysis adds to libtracekit, for writing results: at a program's exit, or in a tool.
// Generated from ffi/ by `make header`. MIT OR Apache-2.0.
//
// The rules at the top of tracekit.h hold here too. The library has all of libtracekit inside, so link it instead
// of that or beside it. Handles pass freely between the two if they are of one release.

#ifndef TRACEKIT_ANALYSIS_H
#define TRACEKIT_ANALYSIS_H

#include <tracekit.h>

// For tk_space_frames: leave names as the compiler spelled them.
#define TK_FRAMES_MANGLED 1

// In `tk_frame.flags`: this call was inlined into the next frame's function.
#define TK_FRAME_INLINED 1

// Likewise: the source, such as a linker map, does not say where this function ends, so the address may be in another.
#define TK_FRAME_GUESSED 2

// A function at an address. Its strings live as long as the space.
typedef struct tk_frame {
  // NULL if it is not known. For an address of data, the variable.
  const char *function;
  // NULL if it is not known.
  const char *file;
  // The address's line in the first frame, and the line of the inlined call in the others. 0 if it is not known.
  uint32_t line;
  // TK_FRAME_ bits.
  uint32_t flags;
  // Zero.
  size_t reserved[4];
} tk_frame;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The function, file and line of an address. The innermost inlined call comes first, and the function that holds the
// code last. For a return address, pass the byte before it. `flags` is 0 or TK_FRAMES_MANGLED.
//
// `*count` is the number of frames written, whatever the status:
//
// - TK_NOT_FOUND: there are none. The message says why, and names any debug file that would help.
// - TK_DAMAGED: some debug information is corrupt or missing, so the frames may lack lines or calls.
// - TK_FULL: `capacity` is too small, so calls before the last frame are left out.
// - Any other but TK_OK: the module's file cannot be read.
//
// A space of the process is first brought up to date. The address may have been taken at any time, so one in a library
// that is gone is still named. Where several libraries have been, only an address from tk_space_pin is.
// Files are read when first needed, with memory from malloc. Threads: any, and they take turns. Signals: no.
tk_status tk_space_frames(tk_space *space,
                          uint64_t address,
                          uint32_t flags,
                          struct tk_frame *frames,
                          size_t capacity,
                          size_t *count,
                          tk_error *error);

// Writes a C++ or Rust name as its author would, and returns that text's length, like snprintf. It returns 0, and
// writes nothing, for a name that is not mangled or cannot be read with certainty. `user` is ignored; it is there so
// that this is a tk_demangle_fn. Threads: any, with 100 KB of stack to spare. Signals: no.
size_t tk_demangle(void *user,
                   const char *name,
                   char *buffer,
                   size_t capacity);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TRACEKIT_ANALYSIS_H */
