// What libtracekit-analysis adds to libtracekit, for writing results: at a program's exit, or in a tool.
// Generated from ffi/ by `make header`. MIT OR Apache-2.0.
//
// The rules at the top of tracekit.h hold here too. The library has all of libtracekit inside, so link it instead
// of that or beside it. Handles pass freely between the two if they are of one release.

#ifndef TRACEKIT_ANALYSIS_H
#define TRACEKIT_ANALYSIS_H

#include <tracekit.h>

#ifndef TK_HOSTED
#error "libtracekit-analysis needs a hosted C library"
#endif

// For tk_space_frames: leave names as the compiler spelled them.
#define TK_FRAMES_MANGLED 1

// In `tk_frame.flags`: this call was inlined into the next frame's function.
#define TK_FRAME_INLINED 1

// Likewise: the source, such as a linker map, does not say where this function ends, so the address may be in another.
#define TK_FRAME_GUESSED 2

// By the file's extension. Paje for a sink, or for an extension that names no format.
#define TK_OUTPUT_AUTO 0

// For ViTE and pj_dump: .paje.
#define TK_OUTPUT_PAJE 1

// For ui.perfetto.dev: .pftrace, .perfetto or .perfetto-trace.
#define TK_OUTPUT_PERFETTO 2

// A space-time diagram: .svg.
#define TK_OUTPUT_SVG 3

// A row per state, event, variable's value and link: .csv.
#define TK_OUTPUT_CSV 4

// Tables of where the time went: .txt.
#define TK_OUTPUT_SUMMARY 5

// The same for programs: .json.
#define TK_OUTPUT_SUMMARY_JSON 6

// A profile of the stacks, samples or spans, as a line for each stack: .folded or .collapsed.
#define TK_OUTPUT_FOLDED 7

// The same for `go tool pprof`: .pprof or .pb.gz.
#define TK_OUTPUT_PPROF 8

// The same as a flame graph: a page for .html, and otherwise SVG.
#define TK_OUTPUT_FLAME_GRAPH 9

// The rows of TK_OUTPUT_CSV, typed and compressed: .parquet.
#define TK_OUTPUT_PARQUET 10

// In `tk_output_options.flags`: with no `symbols`, tk_convert leaves code addresses in hex, as the command does.
#define TK_OUTPUT_HEX_ADDRESSES 1

// Likewise, for CSV and Parquet: tk_convert writes a table that is read together with those of the run's other hosts,
// as the command's --part does.
#define TK_OUTPUT_PART 2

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

// A function on the stack of firmware that has faulted. It belongs to the library, and may grow at the end.
typedef struct tk_fault_frame {
  // Demangled. TK_FRAME_GUESSED says that the frame was found with no table, and could not be confirmed.
  struct tk_frame source;
  // A return address or, with `stopped_by`, that of the instruction which was to come.
  uint64_t address;
  // NULL, or the exception that stopped this function, in words for people. The first frame has the fault and its cause.
  const char *stopped_by;
  // NULL, or the task whose stack it is on.
  const char *task;
} tk_fault_frame;

// The frame and its strings last until it returns.
typedef void (*tk_fault_frame_fn)(void *user, const struct tk_fault_frame *frame);

// Is told of a problem that does not stop the work, in a sentence with no newline. Must not call back into the
// handles that are in use.
typedef void (*tk_warning_fn)(void *user, const char *message);

typedef struct tk_lock_report_options {
  size_t size;
  // What to report on: a lock file, a directory of them, a trace, or a JSON report. NULL to watch `pid` instead.
  const char *source;
  // NULL, or a JSON report to compare with.
  const char *baseline;
  // Gets each warning that the command would print. May be NULL.
  tk_warning_fn on_warning;
  void *warning_user;
  // Rows in each table, with whole stacks. By default as many as the command shows.
  size_t max_rows;
  // Another process, and for how long to sample it unless it ends first.
  uint32_t pid;
  uint32_t watch_ms;
  // Of a trace, count only this stretch of the time that its timeline shows. A `to_ns` of 0 is its end.
  uint64_t from_ns;
  uint64_t to_ns;
} tk_lock_report_options;

// Names code addresses, as the command's --symbols does.
typedef struct tk_symbol_source {
  // An ELF file, a map, or a directory of them.
  const char *path;
  // NULL, or the id of the only ring that it is for.
  const uint64_t *ring;
} tk_symbol_source;

typedef struct tk_output_options {
  size_t size;
  // Gets each warning that the command would print, until tk_timeline_close returns. May be NULL.
  tk_warning_fn on_warning;
  void *warning_user;
  // For tk_convert. A recorded module that none of them matches is read from where it was loaded.
  const struct tk_symbol_source *symbols;
  size_t symbol_count;
  // For a profile or a summary's functions: only the events of this name, and the field that is their weight.
  // Either may be NULL.
  const char *event;
  const char *weight;
  // In each table of a summary. By default there is no limit.
  size_t max_rows;
  // A TK_OUTPUT_ format.
  uint32_t format;
  // Any of TK_OUTPUT_HEX_ADDRESSES and TK_OUTPUT_PART.
  uint32_t flags;
  // The unit of all times. By default 10^9.
  uint64_t ticks_per_second;
  // The time that is shown as zero.
  uint64_t origin;
  // The window, in ticks since the origin: what is before `from`, or at `to` or later, is left out.
  uint64_t from;
  // By default there is no end.
  uint64_t to;
} tk_output_options;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Gives the frames that `tracekit backtrace` prints, the innermost first. `dump` is a file of a Cortex-M's RAM after
// TK_FAULT_HANDLER has run, and `elf` the firmware. A tk_reader gives the dump's events.
//
// TK_DAMAGED says that the outer frames are missing, and the message why. TK_NOT_FOUND is a dump with no fault in it.
// TK_CORRUPT is a file that cannot be understood, or an ELF file of another build. Threads: any. Signals: no.
tk_status tk_fault_backtrace(const char *dump,
                             const char *elf,
                             tk_fault_frame_fn on_frame,
                             void *user,
                             tk_error *error);

// Creates or replaces a report of `tracekit locks`, in the format of its extension: .html, .json, .folded, .pprof or
// .pb.gz. One that names no format gives text. With little stack left, it runs as tk_profile_write does.
// Threads: any. Signals: no.
tk_status tk_lock_report_write(const char *path,
                               const struct tk_lock_report_options *options,
                               tk_error *error);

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
// that is gone is still named. Where another library may have been, only an address from tk_space_pin is.
// Files are read when first needed, with memory from malloc. Threads: any, and they take turns, so a
// forked child may call it only if no other thread was in it at the fork. Signals: no.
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

// Creates or replaces a file, and starts a timeline in the format of its extension. The extension of a known format
// that is not written, such as .png, is TK_UNSUPPORTED unless the options name a format. That of a recording
// (.rst, .tail or .locks) is always TK_BAD_ARGUMENT.
//
// Every tk_timeline_ function and tk_convert take the timeline, and tk_convert names the trace's code addresses.
// The file is complete after tk_timeline_close; a picture, a summary or a profile is written only then. After TK_IO,
// TK_NO_MEMORY, TK_CORRUPT or too deep a stack of states, every call fails likewise, and tk_timeline_close says why.
//
// Any call on it may use malloc. Under a limit on memory, TK_NO_MEMORY comes while there is still room, since a
// malloc that fails would abort the program. Threads: one at a time. Signals: no.
tk_status tk_timeline_open_file(const char *path,
                                const struct tk_output_options *options,
                                tk_timeline **timeline,
                                tk_error *error);

// Like tk_timeline_open_file, for a timeline that goes to `sink`.
tk_status tk_timeline_open(tk_sink_fn sink,
                           void *user,
                           const struct tk_output_options *options,
                           tk_timeline **timeline,
                           tk_error *error);

// Converts a Paje file of any tool. The timeline is from tk_timeline_open or tk_timeline_open_file, with the default
// `ticks_per_second` and `origin`. A bad line is repaired or left out, with a warning; if any was corrupt, the
// result is TK_DAMAGED. Threads: sole user of the timeline. Signals: no.
tk_status tk_convert_paje_file(const char *path,
                               tk_timeline *timeline,
                               tk_error *error);

// Names a profile's frames, with source lines and inlined calls, and creates or replaces a file in the format of its
// extension: .pprof or .pb.gz, .folded, or a flame graph as .svg or .html. One that names no format gives pprof.
// Of the options, `format`, `symbols` and `on_warning` count. If the process has written /tmp/perf-PID.map, that
// names its JIT's code. With no weight in the profile it is TK_NOT_FOUND, and no file is made.
// On a thread with less than 256 KB of stack left, it runs on a stack of its own, with signals blocked.
// Threads: any, and others may be adding. Signals: no.
tk_status tk_profile_write(const tk_profile *profile,
                           const char *path,
                           const struct tk_output_options *options,
                           tk_error *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TRACEKIT_ANALYSIS_H */
