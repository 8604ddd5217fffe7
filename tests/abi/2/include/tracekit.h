// tracekit: names for addresses, stacks, profiles, events, timelines and lock counters. MIT OR Apache-2.0.
// Generated from ffi/ by `make header`.
//
// Rules for every function:
//
// - A NULL or misaligned pointer gives TK_BAD_ARGUMENT, unless NULL is said to be allowed. An empty array may
//   be NULL. Any other pointer must point to what its type says.
// - Outputs are written only on success, unless the function says otherwise. `error` may be NULL, and is
//   written only on failure. A member named `reserved` is room for later versions: pass zeros, and do not read it.
// - Names and paths are C strings. Data is a pointer and a length.
// - An options struct starts with `size`: set it to the struct's sizeof, and zero the rest for the defaults.
//   Members past `size` count as zero, so a program built with an earlier header keeps working.
//   NULL options are all defaults, unless a member is required.
// - What grows takes its memory from the `allocator` in its options. NULL there means malloc in libtracekit,
//   and is TK_BAD_ARGUMENT in the freestanding libtracekit-core.
// - Handles are independent. Each one's type, or else each function, says which threads may use it, and
//   whether a signal or interrupt handler may ("Signals"). Functions that take a path use libc, and are not
//   for handlers. A callback runs on the thread that made the call.

#ifndef TRACEKIT_H
#define TRACEKIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Define TK_FREESTANDING to hide what libtracekit-core lacks; -ffreestanding does so too.
#if !defined(TK_FREESTANDING) && __STDC_HOSTED__
#define TK_HOSTED 1
#endif

// A constant upper bound on tk_ring_size, given the same two options.
#define TK_RING_SIZE(buffer_bytes, declaration_bytes) \
    (TK_RING_OVERHEAD_ + (size_t)(buffer_bytes) + ((declaration_bytes) != 0 ? (size_t)(declaration_bytes) : 1024u))
#if (defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M') || (defined(__riscv) && __riscv_xlen == 32)
#define TK_MICROCONTROLLER_ 1
#define TK_RING_OVERHEAD_ 384u
#else
#define TK_RING_OVERHEAD_ 1024u
#endif

// The tk_jit functions need 64-bit atomics, which Cortex-M, 32-bit RISC-V and 32-bit PowerPC lack.
#if !defined(TK_MICROCONTROLLER_) && !(defined(__powerpc__) && !defined(__powerpc64__))
#define TK_HAS_JIT 1
#endif

// A constant upper bound on tk_locks_size without details, for static arrays.
#define TK_LOCKS_SIZE(capacity) (1024u + 384u * (size_t)(capacity))

// In place of the time, for an exclusive hold of a lock that is counted but not timed.
#define TK_LOCKS_UNTIMED UINT64_MAX

// A constant upper bound on tk_jit_size, given the same three options.
#define TK_JIT_SIZE(capacity, name_bytes, history) \
    (512u + 128u * (size_t)(capacity) + 1304u * ((history) != 0 ? (size_t)(history) : 1024u) + \
     24u * ((name_bytes) != 0 ? ((size_t)(name_bytes) + 7u) / 8u : 16u * (size_t)(capacity)))

// The time that asks tk_jit_lookup for what is live. No change may be dated with it.
#define TK_JIT_NOW UINT64_MAX

// This header's release, as major * 10000 + minor * 100 + patch.
#define TK_VERSION 10100

// The alignment of all caller-provided and allocated memory.
#define TK_ALIGN 8

// The index of an address that no range covers.
#define TK_SYMBOLS_MISS 4294967295

// In `tk_symbols_options.flags`: addresses count from the lowest function, which is at `bias`.
#define TK_SYMBOLS_FROM_LOWEST 1

// In `tk_symbol.flags`: the source says, or its section's name suggests, that this is code.
#define TK_SYMBOL_CODE 1

// Likewise for data.
#define TK_SYMBOL_DATA 2

// The source gave no size, so the range runs to the next symbol or the end of its section.
#define TK_SYMBOL_SIZE_INFERRED 4

// The range may also take in what the source does not list, such as a static function in a GNU map. So for
// any address but `start`, the name is a guess.
#define TK_SYMBOL_END_GUESSED 8

// The rastro of libRastro and JRastro: 32-bit time words, microseconds.
#define TK_RASTRO_G1 1

// The rastro of librastro and akypuera: 64-bit time words, and any clock rate.
#define TK_RASTRO_G2 2

// Kinds of field. The four unsigned ones use `value.u64`, and equal their width in bytes.
#define TK_U8 1

#define TK_U16 2

#define TK_U32 4

#define TK_U64 8

// Rastro has no signed kind, and stores this as the TK_U64 with the same bits.
#define TK_I64 16

#define TK_F32 17

#define TK_F64 18

#define TK_TEXT 19

// Kinds of named event, beside those that can be declared. This one's type has no declaration, as in other tools'
// files. Its name and its fields' names are empty, and the fields are in stored order.
#define TK_EVENT_UNDECLARED 0

// Events are missing here. It has the fields `count`, which is 0 if unknown, and `cause`.
#define TK_EVENT_LOST 64

// A task runs from now on. It has the task's name, and the field `task`.
#define TK_EVENT_SWITCH 65

// A handler begins, with the interrupt's name and the field `interrupt`; or, with `is_end`, the newest one ends.
#define TK_EVENT_INTERRUPT 66

// The firmware started again.
#define TK_EVENT_RESTART 67

// The thread is over.
#define TK_EVENT_THREAD_END 68

// For tk_reader_keep_run: the latest.
#define TK_LAST_RUN -1

#define TK_LITTLE_ENDIAN 1

#define TK_BIG_ENDIAN 2

// In `tk_ring_options.flags`: in a full ring the oldest events give way, rather than the new.
#define TK_RING_OVERWRITE 1

// The least that a drain's buffer must hold. An event too large for the buffer is counted as lost;
// 1300 bytes hold any.
#define TK_DRAIN_BYTES 256

#if defined(TK_HOSTED)
// In `tk_folder_options.flags`: use clock_gettime even where the cycle counter is trustworthy.
#define TK_FOLDER_SYSTEM_CLOCK 1
#endif

#if defined(TK_HOSTED)
// Likewise: use `id` even if it is 0, as a rank may be.
#define TK_FOLDER_ANY_ID 2
#endif

#if defined(TK_HOSTED)
// Likewise: only the user may read the files, whatever the umask. That is the default, and overrides the next.
#define TK_FOLDER_PRIVATE 4
#endif

#if defined(TK_HOSTED)
// Likewise: the umask alone decides who may read the files, and the directories that are made for them.
#define TK_FOLDER_SHARED 8
#endif

// Kinds that only declared fields have, besides TK_U8 to TK_TEXT.
#define TK_I8 20

#define TK_I16 21

#define TK_I32 22

// An address, shown in hex.
#define TK_POINTER 23

// An address that `--symbols` turns into a name.
#define TK_CODE 24

// A call stack, given as the address of uint64_t entries that end in a zero, as tk_unwind writes them. Each file stores
// a stack only once. An event may have up to four, and only in a directory.
#define TK_STACK 25

// A moment.
#define TK_EVENT_INSTANT 1

// From tk_record to tk_record_end on the same thread or task. Spans nest.
#define TK_EVENT_SPAN 2

// Each number in it is a curve of its process.
#define TK_EVENT_COUNTER 3

// An arrow from tk_record to the tk_record_end in the same process whose first value, an integer or
// address, is the same.
#define TK_EVENT_FLOW 4

// What tk_recorder_name names. The id is ignored.
#define TK_ROW_PROCESS 1

// In a directory, the calling thread, and the id is ignored. In a ring, the core with this id.
#define TK_ROW_THREAD 2

// The id is that given to tk_record_switch.
#define TK_ROW_TASK 3

// The id is that given to tk_record_interrupt.
#define TK_ROW_INTERRUPT 4

// In a ring, the object with the id that tk_record_object is given.
#define TK_NAME_OBJECT 5

// In a ring, says that the task with this id is the idle one. The name is ignored.
#define TK_NAME_IDLE_TASK 6

// What happens to a task. The value is its priority; a higher one is more urgent.
#define TK_TASK_CREATED 1

#define TK_TASK_DELETED 2

// The value is its priority, inherited or not.
#define TK_TASK_READY 3

// The value is its own new priority.
#define TK_TASK_PRIORITY 4

// The value is the priority that it gets from a waiter.
#define TK_TASK_INHERITED 5

// The value is the priority that it goes back to.
#define TK_TASK_DISINHERITED 6

#define TK_TASK_DELAYED 7

#define TK_TASK_SUSPENDED 8

// For this and the next three, the value is the notification's index.
#define TK_TASK_NOTIFIED 9

#define TK_TASK_AWAITS_NOTIFICATION 10

#define TK_TASK_TOOK_NOTIFICATION 11

#define TK_TASK_NOTIFICATION_TIMED_OUT 12

// What tasks wait on.
#define TK_OBJECT_MUTEX 1

// A binary one.
#define TK_OBJECT_SEMAPHORE 2

#define TK_OBJECT_COUNTING_SEMAPHORE 3

#define TK_OBJECT_QUEUE 4

#define TK_OBJECT_EVENT_GROUP 5

#define TK_OBJECT_STREAM_BUFFER 6

// What is done to an object. The value is its capacity here, and elsewhere what it holds afterwards.
#define TK_ACTION_CREATED 1

#define TK_ACTION_DELETED 2

#define TK_ACTION_TOOK 3

#define TK_ACTION_GAVE 4

// The running task begins to wait. For a mutex, the value is the task that holds it.
#define TK_ACTION_BLOCKED_TAKING 5

#define TK_ACTION_BLOCKED_GIVING 6

// After a wait, it has timed out.
#define TK_ACTION_TAKE_FAILED 7

#define TK_ACTION_GIVE_FAILED 8

#define TK_ACTION_TOOK_FROM_INTERRUPT 9

#define TK_ACTION_GAVE_FROM_INTERRUPT 10

// Ends a wait, but takes nothing.
#define TK_ACTION_PEEKED 11

// As TK_ACTION_BLOCKED_TAKING, for a wait that cannot last for ever, and so is no deadlock.
#define TK_ACTION_BLOCKED_WITH_TIMEOUT 12

// The root container, and its type.
#define TK_TIMELINE_ROOT 0

// In place of a colour 0xRRGGBB.
#define TK_TIMELINE_NO_COLOR 4294967295

// The view that fits the first events: named, threads, MPI or plain.
#define TK_VIEW_AUTO 0

// JRastro: a track per thread and per contended monitor.
#define TK_VIEW_THREADS 1

// JRastro: a track per object.
#define TK_VIEW_OBJECTS 2

// JRastro: a track per object, grouped by class.
#define TK_VIEW_CLASSES 3

// akypuera: a track per MPI rank, and an arrow per message.
#define TK_VIEW_MPI 4

// Any trace: a track per file, and an instant per event.
#define TK_VIEW_PLAIN 5

// A recorder's trace: spans, instants, counters and flows, by name.
#define TK_VIEW_NAMED 6

// What an address holds.
#define TK_LOCK_MUTEX 1

#define TK_LOCK_RECURSIVE_MUTEX 2

#define TK_LOCK_RWLOCK 3

#define TK_LOCK_SPINLOCK 4

#define TK_LOCK_CONDVAR 5

// A lock is taken as a mutex or for writing.
#define TK_ACCESS_EXCLUSIVE 0

// A lock is taken for reading.
#define TK_ACCESS_SHARED 1

// A lock is taken as a mutex that lets its holder in again, whatever it was created as.
#define TK_ACCESS_RECURSIVE 2

// In `tk_locks_options.flags`: the memory is all zeros, as a fresh mapping is, so its pages are touched only
// as needed.
#define TK_LOCKS_ZEROED 1

// Waits to write or to read, those that ran out included.
#define TK_LOCKS_WAITS 0

// Timed exclusive holds, and stretches with at least one reader.
#define TK_LOCKS_HOLDS 1

// The last entry of a stack whose outer frames are not known.
#define TK_STACK_CUT 18446744073709551615ull

// The most entries that a stack table, a profile or a trace keeps of a stack.
#define TK_MAX_DEPTH 1024

// Decodes one rastro file, given whole or in chunks of any size.
// Threads: one at a time. Signals: safe if the allocator is.
typedef struct tk_decoder tk_decoder;

// Writes one rastro file. Threads: one at a time. Signals: safe if its allocator and sink are.
typedef struct tk_encoder tk_encoder;

// A declared type of event, with its layout prepared. It stays valid as long as a ring's memory, or for ever
// in a directory.
typedef struct tk_event_type tk_event_type;

#if defined(TK_HAS_JIT)
// Names for code that a runtime adds and removes while others look up, in caller-provided memory.
// Times are ticks of any one clock; a change dated before the last one takes that one's time.
// The tk_jit functions are left out on targets without 64-bit atomics, such as Cortex-M.
typedef struct tk_jit tk_jit;
#endif

// The entry of a live lock or condition variable in a tk_locks, good until that lifetime ends. The rules are
// its table's. Given NULL, a function that returns no status does nothing and returns 0.
typedef struct tk_lock_row tk_lock_row;

// Counters for locks and condition variables, in caller-provided memory that holds no pointers: it may be
// copied, or shared with another process. A lock is known by its address, and times are ticks of any one
// clock. The counted lock protects its own counters, so report an acquisition after taking it, and a release
// before giving it up. Counting returns TK_FULL if the lock has no room, and TK_INCONSISTENT if the call
// contradicts those before it; both are counted.
// Threads: any; no call waits or uses an allocator. Signals: safe. On a target without 64-bit atomics,
// such as Cortex-M, calls must not overlap: make them in a critical section.
typedef struct tk_locks tk_locks;

#if defined(TK_HOSTED)
// A stack table that also notes which libraries each stack's frames are in, so that they keep their names after a
// dlclose. tk_profile_write, in tracekit/analysis.h, names the frames and writes the file.
typedef struct tk_profile tk_profile;
#endif

// Merges any number of files in order of corrected time; among equal times, in the order they were added.
// Each is rastro, or a ring's packets, or a dump of memory that has a ring; those two are read as rastro.
// Threads: one at a time. Signals: safe if its allocator and sources are, and no path is used.
typedef struct tk_reader tk_reader;

// Records events into a ring in memory that you provide, or into a directory. An event that cannot be kept gives
// TK_DROPPED, and is counted in the trace. Recording keeps `errno`, takes about 1 KB of the stack, and does not
// allocate, though glibc does at a thread's first event in a directory if the process has more than 32 thread keys.
// A ring has one drainer and, unless it has hooks, one writing thread. A directory takes any thread.
// Signals: recording, which is every tk_record function, is safe. A handler that interrupts a call on the
// same ring has its own events dropped, which the ring's hooks prevent. A directory keeps them.
typedef struct tk_recorder tk_recorder;

#if defined(TK_HOSTED)
// Many modules at their load addresses. Each one's source is read when a lookup first needs it.
// Threads: any, also while modules are added. Signals: where a function says so, and lookups after tk_space_load_all.
typedef struct tk_space tk_space;
#endif

// Distinct stacks with their counts and weights, in caller-provided memory. A stack may be any words.
// Threads: any; no call waits or uses an allocator. Signals: safe. On a target without 64-bit atomics, such as
// Cortex-M, calls must not overlap: make them in a critical section.
typedef struct tk_stacks tk_stacks;

// An immutable table of address ranges. It keeps nothing of what it was built from.
typedef struct tk_symbols tk_symbols;

// Writes a timeline, and keeps it valid. Any name is safe to pass. A call that is refused writes
// nothing. A time earlier than what it must follow is moved forward, and counted. Definitions and new
// containers allocate; states, events and variables never do.
// Threads: one at a time. Signals: safe if its allocator and sink are.
// tracekit/analysis.h opens timelines of other formats than Paje, and says how they differ.
typedef struct tk_timeline tk_timeline;

#if defined(TK_HOSTED)
// Takes call stacks by the modules' unwind tables, and by frame pointers where there are none. It follows dlopen and
// dlclose by itself. Unwinding keeps `errno`, takes about 1 KB of the stack, and never faults.
// Threads: any. Signals: safe, and it takes no lock and allocates nothing, unless it is for another process.
//
// A stack is return addresses, the innermost first, each to be named by the byte before it. An interrupted instruction
// is therefore given as its address plus one. The last entry is TK_STACK_CUT unless the outermost frame was reached.
typedef struct tk_unwinder tk_unwinder;
#endif

// What a call came to. Later versions may add codes.
typedef int32_t tk_status;

// Where a handle gets its memory. The struct is copied; `user` must outlive the handle.
typedef struct tk_allocator {
  // Allocates if `block` is NULL, frees if `new_size` is 0, and otherwise acts like `realloc`.
  // Returns NULL to refuse.
  void *(*resize)(void *user, void *block, size_t old_size, size_t new_size);
  void *user;
} tk_allocator;

// The addresses from `start` up to, but not including, `start + size`.
typedef struct tk_range {
  uint64_t start;
  // An empty range is found only by name.
  uint64_t size;
  const char *name;
} tk_range;

// Writes a readable form of `name` to `buffer` and returns its length, like snprintf; or returns 0 to keep
// the name. If that is more than fits, it is called again with more room.
typedef size_t (*tk_demangle_fn)(void *user, const char *name, char *buffer, size_t capacity);

typedef struct tk_symbols_options {
  size_t size;
  const struct tk_allocator *allocator;
  // Added to the source's addresses: the load bias of a PIE or shared library.
  uint64_t bias;
  // 0 or TK_SYMBOLS_FROM_LOWEST.
  uint64_t flags;
  // Is given every name as the table is built; or NULL. The old names can still be found.
  tk_demangle_fn demangle;
  void *demangle_user;
  // Where separate debug files are. By default /usr/lib/debug.
  const char *debug_folder;
  // NULL.
  const void *reserved;
  // For tk_symbols_parse and tk_symbols_open_file: read a jitdump file as of this time, on its own clock. Any
  // other source is then TK_UNKNOWN_FORMAT. With 0, an address names what was there last.
  uint64_t time;
} tk_symbols_options;

// The details of a failure.
typedef struct tk_error {
  // The byte offset in a binary input, else 0.
  uint64_t offset;
  // The line of a text input, from 1; else 0.
  uint64_t line;
  // Which of a reader's inputs, from 0.
  uint64_t input;
  // Zero.
  uint64_t reserved[4];
  // What the call returned.
  tk_status status;
  // The `errno` of a failed system call, else 0.
  int32_t os_error;
  // The input's name, the place and the cause, ready to print.
  char message[512];
} tk_error;

// A named range. Its strings live as long as the table.
typedef struct tk_symbol {
  // In the same terms as the addresses that are looked up.
  uint64_t start;
  // In bytes; 0 for a label inside another symbol, which only tk_symbols_find gives.
  uint64_t size;
  // As the source spells it, or as the demangler did.
  const char *name;
  size_t name_len;
  // The object file that defined it, or "".
  const char *object;
  size_t object_len;
  // For tk_symbols_get; TK_SYMBOLS_MISS for a label.
  uint32_t index;
  // Its place in the source: for tk_symbols_build, in the array of ranges.
  uint32_t position;
  // TK_SYMBOL_ bits.
  uint32_t flags;
  // Zero.
  uint32_t reserved[7];
} tk_symbol;

// A module to add to a space.
typedef struct tk_module_options {
  size_t size;
  // Its ELF file, map or other source. Required.
  const char *path;
  // The addresses that it occupies. With `length` 0, all up to the next module.
  uint64_t start;
  uint64_t length;
  // As in tk_symbols_options.
  uint64_t bias;
  uint64_t flags;
  // The line of the referrer that named it, or 0.
  uint64_t referrer_line;
  // Who named it, for the message if it cannot be read; or NULL.
  const char *referrer;
  // NULL.
  const void *reserved;
  // Up to 64 bytes. If there are any, an ELF file with another build id is refused.
  const uint8_t *build_id;
  size_t build_id_len;
} tk_module_options;

// Is told of one damaged input. Must not call back into the handles that are in use.
typedef void (*tk_damage_fn)(void *user, const struct tk_error *error);

#if defined(TK_HOSTED)
// The module at an address. What it points to lives as long as the space, or while the module stays loaded.
typedef struct tk_module {
  uint64_t start;
  // As given, or the loader's.
  uint64_t bias;
  const char *path;
  // It ends at `start + length`. 0 for one that was added without a length, or that is too long for a size_t.
  size_t length;
  // NULL if it has none, or was added by hand without one.
  const uint8_t *build_id;
  size_t build_id_len;
  // Zero.
  size_t reserved[2];
} tk_module;
#endif

// For a decoder or a reader.
typedef struct tk_read_options {
  size_t size;
  const struct tk_allocator *allocator;
  // TK_RASTRO_G1 or TK_RASTRO_G2 overrides detection.
  uint64_t generation;
} tk_read_options;

// Bytes in no declared encoding. In a decoded event, a NUL follows them.
typedef struct tk_text {
  const char *data;
  size_t len;
} tk_text;

typedef union tk_field_value {
  uint64_t u64;
  int64_t i64;
  float f32;
  double f64;
  struct tk_text text;
} tk_field_value;

// A typed value: a field of an event, or an extra field in a timeline.
typedef struct tk_field {
  // TK_U8, TK_U16, TK_U32, TK_U64, TK_I64, TK_F32, TK_F64 or TK_TEXT.
  uint32_t kind;
  // Ignored.
  uint32_t reserved;
  union tk_field_value value;
} tk_field;

// A decoded event. It belongs to its decoder or reader, and lasts until the next call on that.
// Later versions may add members at the end.
typedef struct tk_event {
  // The time, corrected by the sync file if there is one.
  uint64_t ticks;
  uint64_t ticks_per_second;
  // The writer's two ids: by custom the process or rank, and the thread.
  uint64_t id1;
  uint64_t id2;
  // 0 to 16381.
  uint32_t type;
  // TK_RASTRO_G1 or TK_RASTRO_G2.
  uint32_t generation;
  // In stored order: writers sort by kind (F64, U64, F32, U32, U16, U8, TEXT).
  const struct tk_field *fields;
  size_t field_count;
  // The writer's host name.
  const char *host;
  // Which of a reader's inputs, from 0.
  size_t input;
} tk_event;

// Fills the front of `buffer` and returns the count: 0 at the end, negative on failure.
// Must not call back into its reader.
typedef ptrdiff_t (*tk_source_fn)(void *user, uint8_t *buffer, size_t capacity);

// Who wrote an event: a file's thread, or one of the rings in a dump.
typedef struct tk_origin {
  // By custom the process or rank, and the thread.
  uint64_t id1;
  uint64_t id2;
  const char *host;
  // Which of the reader's inputs, from 0.
  size_t input;
} tk_origin;

// Events in time order. It belongs to its reader, and lasts until the next call on that.
// Later versions may add members at the end.
typedef struct tk_event_batch {
  // The inputs' own rate if they agree, and otherwise 10^9.
  uint64_t ticks_per_second;
  // At least 1.
  size_t count;
  // These three have an item for each event. Times are corrected by the sync file.
  const uint64_t *ticks;
  const uint32_t *types;
  const uint32_t *writers;
  // Event `i` has the fields from `field_starts[i]` up to, but not including, `field_starts[i + 1]`.
  const uint32_t *field_starts;
  // Those of all the events, one after the other.
  const struct tk_field *fields;
  size_t field_count;
  // `origins[writers[i]]` wrote event `i`.
  const struct tk_origin *origins;
} tk_event_batch;

typedef struct tk_declared_field {
  // TK_U8 to TK_STACK.
  size_t kind;
  const char *name;
} tk_declared_field;

// An event as its program declared it. It belongs to its reader, and lasts until the next call on that.
// No string in it is NULL. Later versions may add members at the end.
typedef struct tk_named_event {
  // Corrected by the sync file if there is one. In a recorder's directory, it counts from 1970.
  uint64_t time_ns;
  // Usually the pid and the tid. In a ring, its id and the core.
  uint64_t id1;
  uint64_t id2;
  // It changes whenever the modules of tk_reader_module do, and no two processes share one. 0 if there are none.
  uint64_t modules_version;
  // A TK_EVENT_ constant.
  uint32_t kind;
  // 1 for the end of a span, flow or handler, else 0.
  uint32_t is_end;
  // Processes and threads are each numbered from 0 over the whole trace. Those with equal ids get their own numbers.
  uint32_t process;
  uint32_t thread;
  // As stored.
  uint32_t type;
  // 1 if it is from tk_record_at or tk_record_end_at. Such spans nest among themselves, apart from the thread's others.
  uint32_t has_given_time;
  // As declared. An end has the name of its beginning.
  const char *name;
  // In declared order. Signed numbers are TK_I64, addresses and stacks TK_U64, and long texts whole.
  const struct tk_field *fields;
  // The name and declared kind of each.
  const struct tk_declared_field *declared;
  size_t field_count;
  const char *host;
  // As timelines show them: `process 12` and `thread 13` if they were given no name.
  const char *process_name;
  const char *thread_name;
  // Which of the reader's inputs, from 0.
  size_t input;
} tk_named_event;

// A process with its forks, or the ranks of a job, and all other processes whose times overlap theirs.
typedef struct tk_run {
  // When its first recorder was opened, in nanoseconds since 1970.
  uint64_t start_ns;
  // The time of its last event. UINT64_MAX if it is read from a pipe or a callback, which hides any later run.
  uint64_t end_ns;
  // That of its earliest file; usually a pid.
  uint64_t id1;
  uint64_t process_count;
  // Zero.
  uint64_t reserved[4];
} tk_run;

// Returns how many bytes it took; the rest is offered again. 0 is a failure, after which the sink is
// not called again. Must not call back into its writer.
typedef size_t (*tk_sink_fn)(void *user, const uint8_t *bytes, size_t len);

typedef struct tk_encoder_options {
  size_t size;
  const struct tk_allocator *allocator;
  // By default 64 KB.
  size_t buffer_bytes;
  // 1 to 64 printable ASCII characters. By default this machine's name, or "localhost".
  const char *host;
  // By custom the process or rank, and the thread.
  uint64_t id1;
  uint64_t id2;
  // The time of the file's INIT event.
  uint64_t start_ticks;
  // By default 10^9 for G2. G1 is always 10^6.
  uint64_t ticks_per_second;
  // TK_RASTRO_G1, or by default TK_RASTRO_G2.
  uint32_t generation;
  // TK_LITTLE_ENDIAN or TK_BIG_ENDIAN. By default this machine's.
  uint32_t byte_order;
} tk_encoder_options;

// The callbacks must be safe wherever events are recorded.
typedef struct tk_ring_options {
  size_t size;
  // Room for events, 64 bytes to 1 GB. One takes 12 bytes and its values.
  size_t buffer_bytes;
  // Room for declarations and names. By default 1024.
  size_t declaration_bytes;
  // Reads a counter that goes up. Required.
  uint64_t (*clock)(void *user);
  // Begins a critical section that keeps out every other writer, and returns what `leave` needs to end
  // it. Give both or neither.
  uint32_t (*enter)(void *user);
  void (*leave)(void *user, uint32_t state);
  // Where cores share the ring: which one is calling, 0 to 7.
  uint32_t (*core)(void *user);
  void *user;
  // A word for the kind of trace, for its readers; or NULL.
  const char *trace_kind;
  // NULL.
  const void *reserved;
  // The clock's rate. By default 10^9.
  uint64_t ticks_per_second;
  // The clock's width, such as 24 or 32; by default 64. See tk_recorder_tick.
  uint32_t clock_bits;
  // 0 or TK_RING_OVERWRITE.
  uint32_t flags;
  // Tells it from other rings in a timeline.
  uint32_t id;
  // The version of that kind's events.
  uint32_t trace_kind_version;
} tk_ring_options;

#if defined(TK_HOSTED)
typedef struct tk_folder_options {
  size_t size;
  // For the list of modules, until the close. The rest comes from mmap.
  const struct tk_allocator *allocator;
  // A word for the kind of trace, for its readers; or NULL.
  const char *trace_kind;
  // Each thread's buffer, 8 KB to 1 GB. By default 128 KB; at most a sixteenth of `max_bytes`.
  size_t buffer_bytes;
  // Events are dropped once the files of this process and its forks have reached this size, which is at
  // least 64 KB. By default there is no cap.
  uint64_t max_bytes;
  // The files' first id, such as a rank. By default, and after a fork, the process id.
  uint64_t id;
  // Any of TK_FOLDER_SYSTEM_CLOCK, TK_FOLDER_ANY_ID, TK_FOLDER_PRIVATE and TK_FOLDER_SHARED.
  uint32_t flags;
  // The version of that kind's events.
  uint32_t trace_kind_version;
} tk_folder_options;
#endif

#if !defined(TK_HOSTED)
// What TK_CONSTANT_RING, of tracekit/constant.h, defines. Only that macro makes one.
typedef struct tk_constant_ring {
  void *memory;
  size_t buffer_bytes;
  size_t declaration_bytes;
  const uint8_t *descriptions;
  size_t description_bytes;
  size_t highest_type;
} tk_constant_ring;
#endif

// Names are copied. One of more than 99 bytes is cut, and ends in `...`.
typedef struct tk_declaration {
  size_t size;
  // With NULL, each instant or span is named by its first value.
  const char *name;
  // Up to 12, of which up to 8 are texts.
  const struct tk_declared_field *fields;
  size_t field_count;
  // Likewise for the end of a span or flow. A flow's are by default its first field.
  const struct tk_declared_field *end_fields;
  size_t end_field_count;
  // TK_EVENT_INSTANT, TK_EVENT_SPAN, TK_EVENT_COUNTER or TK_EVENT_FLOW.
  uint32_t meaning;
  // Its rastro type, 1 to 16351; by default, one above the highest so far. An end has the next.
  uint32_t number;
} tk_declaration;

typedef struct tk_timeline_options {
  size_t size;
  const struct tk_allocator *allocator;
  // The unit of all times. By default 10^9.
  uint64_t ticks_per_second;
  // The time that is shown as zero. Viewers lose precision on large times, such as the wall clock's.
  uint64_t origin;
  // By default 64 KB; raised to a little over 4 KB.
  uint64_t buffer_bytes;
} tk_timeline_options;

// Counts of what had to be repaired to make a valid timeline.
typedef struct tk_warnings {
  // Calls, waits or collections that lacked their start or their end.
  uint64_t unbalanced;
  // Links that lacked their start or their end.
  uint64_t half_links;
  // Times that were moved forward because the clock had stepped back.
  uint64_t moved_times;
  // Methods, classes, threads or events that were used without a definition, and got a stand-in name.
  uint64_t undefined_names;
  // Events that the view does not know, or that lacked fields.
  uint64_t skipped_events;
  // Texts that were cut to fit the format.
  uint64_t shortened_texts;
  // Events that the recorder, or the way from it, lost.
  uint64_t lost_events;
  // Zero.
  uint64_t reserved[9];
} tk_warnings;

// Names a type of container, state, event, variable or link.
typedef uint32_t tk_timeline_type;

// Names a list of extra fields.
typedef uint32_t tk_timeline_fields;

// The extra fields of one record: a value for each name in `list`. Wherever one is taken, NULL means none.
typedef struct tk_timeline_extras {
  tk_timeline_fields list;
  uint32_t count;
  const struct tk_field *fields;
} tk_timeline_extras;

// Names a value of a state, event or link type.
typedef uint32_t tk_timeline_value;

// Names a container until it is destroyed.
typedef uint64_t tk_timeline_container;

// Names a link from its start to its end.
typedef uint64_t tk_timeline_link;

typedef struct tk_locks_options {
  size_t size;
  // Entries, for live locks and ended ones together. Required.
  size_t capacity;
  // The unit of all times. By default 10^9.
  uint64_t ticks_per_second;
  // Room for percentiles and aggregates, on top of TK_LOCKS_SIZE. By default there are none.
  size_t detail_bytes;
  // 0 or TK_LOCKS_ZEROED.
  size_t flags;
} tk_locks_options;

// An entry must have at least `least` of the counter named `key`.
typedef struct tk_locks_minimum {
  const char *key;
  uint64_t least;
} tk_locks_minimum;

// Keys are the names in brackets in tk_lock_stats and tk_condvar_stats.
typedef struct tk_locks_query {
  size_t size;
  // The key to sort by, greatest first. By default "n-contended", or "n-wait-contended".
  const char *order;
  // Up to 32, all of which an entry must reach.
  const struct tk_locks_minimum *minimums;
  size_t minimum_count;
} tk_locks_query;

// One lock's counters, or the sums for the ended lifetimes of one site.
// The name of each as a key is in brackets.
typedef struct tk_lock_stats {
  // The entry's position in the table. (id)
  uint64_t id;
  // The lock's; of several, the first to end.
  uint64_t address;
  // As given at creation, or 0.
  uint64_t site;
  // How many lifetimes the entry sums. (n-lifetimes)
  uint64_t lifetimes;
  // As given at creation; otherwise a mutex, or an rwlock once it has been read-locked.
  uint32_t kind;
  // 1 until it is destroyed.
  uint32_t is_live;
  // Exclusive acquisitions, with each recursive level and each return from a wait. (n-locked)
  uint64_t acquired;
  // Those that had to wait. (n-contended)
  uint64_t contended;
  // Their waits. (nsec-contended-total, nsec-contended-avg)
  uint64_t wait_ns;
  // The longest of those. (nsec-contended-max)
  uint64_t wait_max_ns;
  // Finished exclusive holds; a recursive one counts once. An estimate if some were not timed.
  // (nsec-locked-total, nsec-locked-avg)
  uint64_t hold_ns;
  // The longest of those. (nsec-locked-max)
  uint64_t hold_max_ns;
  // Shared acquisitions. (n-read-locked)
  uint64_t read_acquired;
  // Those that had to wait. (n-read-contended)
  uint64_t read_contended;
  // Their waits. (nsec-read-contended-total, nsec-read-contended-avg)
  uint64_t read_wait_ns;
  // The longest of those. (nsec-read-contended-max)
  uint64_t read_wait_max_ns;
  // The time with at least one reader. (nsec-read-locked-total, nsec-read-locked-avg)
  uint64_t read_hold_ns;
  // The longest such stretch. (nsec-read-locked-max)
  uint64_t read_hold_max_ns;
  // Acquisitions by another thread than the one before. (n-owner-changed)
  uint64_t owner_changes;
  // Tries that did not get the lock. (n-failed-tries)
  uint64_t failed_tries;
  // Timed calls that ran out. (n-timeouts)
  uint64_t timeouts;
  // Their waits. (nsec-timeout-total; with the two other kinds of wait, nsec-blocked-total)
  uint64_t timeout_ns;
  // Calls that contradicted the recorded state. (n-inconsistent)
  uint64_t inconsistent;
  // All the bits that it was marked with.
  uint64_t marks;
  // Zero.
  uint64_t reserved[9];
} tk_lock_stats;

// One condition variable's counters, or the sums for the ended lifetimes of one site.
// The name of each as a key is in brackets.
typedef struct tk_condvar_stats {
  // The entry's position in the table. (id)
  uint64_t id;
  // The variable's; of several, the first to end.
  uint64_t address;
  // As given at creation, or 0.
  uint64_t site;
  // How many lifetimes the entry sums. (n-lifetimes)
  uint64_t lifetimes;
  // Always that of a condition variable.
  uint32_t kind;
  // 1 until it is destroyed.
  uint32_t is_live;
  // Waits begun. (n-wait)
  uint64_t waits;
  // Finished waits, retaking the mutex included. (nsec-wait-total, nsec-wait-avg)
  uint64_t wait_ns;
  // The longest of those. (nsec-wait-max)
  uint64_t wait_max_ns;
  // Waits begun while another thread was inside one. (n-wait-contended)
  uint64_t contended_waits;
  // At each signal that found two waiters, the time since the second came.
  // (nsec-wait-contended-total, nsec-wait-contended-avg)
  uint64_t contended_ns;
  // The longest of those. (nsec-wait-contended-max)
  uint64_t contended_max_ns;
  // Signals. (n-signal)
  uint64_t signals;
  // Broadcasts. (n-broadcast)
  uint64_t broadcasts;
  // Signals and broadcasts with nobody inside a wait. (n-signal-contended)
  uint64_t unheard_signals;
  // Waits that ran out. (n-timeouts)
  uint64_t timeouts;
  // Waits with another mutex than that of a wait under way. (n-inconsistent)
  uint64_t inconsistent;
  // All the bits that it was marked with.
  uint64_t marks;
  // Zero.
  uint64_t reserved[7];
} tk_condvar_stats;

typedef struct tk_locks_counts {
  // All calls that could not be counted.
  uint64_t dropped_calls;
  // Those of tk_locks_created alone.
  uint64_t dropped_lifetimes;
  // Aggregates and durations that `detail_bytes` had no room for.
  uint64_t dropped_details;
  // Zero.
  uint64_t reserved[5];
} tk_locks_counts;

typedef struct tk_lock_row_state {
  // As given when the lifetime started.
  uint64_t site;
  // A number that no other lifetime in the table has.
  uint64_t lifetime;
  // The thread that holds it exclusively, or UINT64_MAX.
  uint64_t holder;
  // The `location` of the acquisition that began the latest hold.
  uint64_t taken_at;
  // Zero.
  uint64_t reserved[4];
} tk_lock_row_state;

// The sums for one key of tk_locks_tally. Later versions may add members at the end.
typedef struct tk_tally {
  uint64_t id;
  uint64_t count;
  uint64_t total_ns;
  uint64_t longest_ns;
  const uint64_t *key;
  size_t key_len;
} tk_tally;

typedef void (*tk_tally_fn)(void *user, const struct tk_tally *tally);

// The sums for one stack. Later versions may add members at the end.
typedef struct tk_stack {
  // As tk_stacks_add gave it. It is 0, with no frames, for all the additions that found no room.
  uint64_t id;
  uint64_t count;
  uint64_t weight;
  // They are in the table, and never change.
  const uint64_t *frames;
  size_t depth;
} tk_stack;

typedef void (*tk_stack_fn)(void *user, const struct tk_stack *stack);

#if defined(TK_HOSTED)
typedef struct tk_unwinder_options {
  size_t size;
  // Another process of this word size, for tk_unwind_saved. That takes the right to trace it.
  size_t pid;
} tk_unwinder_options;
#endif

#if defined(TK_HOSTED)
// A thread at one moment.
typedef struct tk_saved_stack {
  size_t size;
  // A copy of the bytes from the stack pointer on. With NULL, the stack is read where it is.
  const void *bytes;
  size_t len;
  // A ucontext_t with all the registers, in place of the next four; or NULL.
  const void *context;
  // An address in the instruction that the thread was at. For a call, give the byte before its return address.
  uint64_t pc;
  uint64_t sp;
  // The frame pointer, and ARM's link register. 0 if not known.
  uint64_t fp;
  uint64_t lr;
} tk_saved_stack;
#endif

#if defined(TK_HOSTED)
typedef struct tk_profile_options {
  size_t size;
  // What the weights measure, such as "cpu". By default "weight".
  const char *weight_name;
  // Such as "nanoseconds" or "bytes", which viewers scale. By default "count".
  const char *weight_unit;
  // For the table, which comes from mmap and is touched only as it fills. By default 64 MB, or about 200,000 stacks.
  size_t table_bytes;
  // For stacks of another process or a device: the space that names them. It must stay open while the profile is.
  const struct tk_space *space;
} tk_profile_options;
#endif

#if defined(TK_HAS_JIT)
typedef struct tk_jit_options {
  size_t size;
  // Live methods. Required.
  size_t capacity;
  // The bytes of their names, together. By default 128 times `capacity`.
  size_t name_bytes;
  // How many changes a lookup can see back past. By default 1024.
  size_t history;
} tk_jit_options;
#endif

#if defined(TK_HAS_JIT)
typedef struct tk_jit_method {
  uint64_t start;
  uint64_t size;
  // When it was added.
  uint64_t added;
  // The length of the whole name, less its NUL, even if it was cut.
  size_t name_len;
  // Zero.
  uint64_t reserved[2];
} tk_jit_method;
#endif

#if defined(TK_HAS_JIT)
typedef struct tk_jit_counts {
  // Methods that have not ended.
  uint64_t live;
  // Additions that found no room.
  uint64_t dropped;
  // The earliest time that the history reaches.
  uint64_t horizon;
  // Zero.
  uint64_t reserved[3];
} tk_jit_counts;
#endif

// Success.
#define TK_OK 0

// There are no more events.
#define TK_END_OF_INPUT 1

// The decoder has used up its chunk, or a reader that follows has no event yet.
#define TK_NEED_INPUT 2

// No symbol covers the address, or has the name or index.
#define TK_NOT_FOUND 3

// A pointer is NULL or misaligned, a number is out of range, or a handle is stale or of the wrong type.
#define TK_BAD_ARGUMENT 4

// A block of memory, or the `size` of an options struct, is too small.
#define TK_TOO_SMALL 5

// The allocator refused.
#define TK_NO_MEMORY 6

// A table is full, or a stated limit was passed.
#define TK_FULL 7

// An option of a later version, or a variant of a format that is not read.
#define TK_UNSUPPORTED 8

// The input is not of the expected format.
#define TK_UNKNOWN_FORMAT 9

// The input ends too early.
#define TK_TRUNCATED 10

// The input breaks its format's rules.
#define TK_CORRUPT 11

// A file, source or sink failed.
#define TK_IO 12

// There is no state to pop.
#define TK_EMPTY_STACK 13

// A lock was used against its recorded state. The call was counted.
#define TK_INCONSISTENT 14

// The work was done, but some input was damaged.
#define TK_DAMAGED 15

// The history no longer reaches back to that time.
#define TK_FORGOTTEN 16

// The event was not recorded, and was counted as lost.
#define TK_DROPPED 17

// Success: a hold began or ended, and there is waiting for tk_lock_row_take_waiting.
#define TK_AWAITED 18

// The row's lifetime has ended, so nothing was counted. Find the lock again.
#define TK_STALE 19

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The TK_VERSION of the library that is running. Threads: any. Signals: safe.
uint32_t tk_version(void);

// Static text, never NULL, even for an unknown code. Threads: any. Signals: safe.
const char *tk_status_message(tk_status status);

// Makes an allocator that serves from one block, for one thread at a time. Freed space is used again
// once every handle in the block is closed. Threads: sole user of `memory`. Signals: safe.
tk_status tk_allocator_in_block(void *memory, size_t size, struct tk_allocator *allocator);

// The size of a block from which tk_allocator_in_block can serve tk_symbols_build without a demangler,
// or 0 for bad arguments. Threads: any. Signals: safe.
size_t tk_symbols_size(const struct tk_range *ranges, size_t count);

// Builds a table of the caller's ranges, in any order. Ranges with one start are aliases; otherwise,
// where they overlap, the greatest start wins. Threads: any. Signals: safe if the allocator is.
tk_status tk_symbols_build(const struct tk_range *ranges,
                           size_t count,
                           const struct tk_symbols_options *options,
                           struct tk_symbols **symbols);

// Builds a table from an ELF file, a linker map, a perf map, a jitdump file, a `mono -v` log or an `nm` listing,
// told apart by content. Anything else is TK_UNKNOWN_FORMAT.
// Threads: any. Signals: safe if the allocator is.
tk_status tk_symbols_parse(const void *bytes,
                           size_t len,
                           const struct tk_symbols_options *options,
                           struct tk_symbols **symbols,
                           struct tk_error *error);

#if defined(TK_HOSTED)
// Like tk_symbols_parse, from a file. A stripped ELF file gets the symbols of its separate debug file.
// Threads: any. Signals: no.
tk_status tk_symbols_open_file(const char *path,
                               const struct tk_symbols_options *options,
                               struct tk_symbols **symbols,
                               struct tk_error *error);
#endif

// Frees a table; NULL is ignored. Threads: sole user of the table. Signals: safe if the allocator is.
void tk_symbols_close(struct tk_symbols *symbols);

// The range that covers `address`. A gap is TK_NOT_FOUND. Threads: any. Signals: safe, and wait-free.
tk_status tk_symbols_lookup(const struct tk_symbols *symbols, uint64_t address, struct tk_symbol *symbol);

// The index of the range that covers `address`; TK_SYMBOLS_MISS for a gap, or for NULL. It is all that counting
// samples needs, and faster than a lookup. Threads: any. Signals: safe, and wait-free.
uint32_t tk_symbols_index(const struct tk_symbols *symbols, uint64_t address);

// Writes the index of the range that covers each address, or TK_SYMBOLS_MISS. Several times faster than
// single lookups in a large table. Threads: any. Signals: safe, and wait-free.
tk_status tk_symbols_index_batch(const struct tk_symbols *symbols,
                                 const uint64_t *addresses,
                                 size_t count,
                                 uint32_t *indexes);

// The range with this index. Indexes count from 0 in address order. Threads: any. Signals: safe.
tk_status tk_symbols_get(const struct tk_symbols *symbols, uint32_t index, struct tk_symbol *symbol);

// The symbol or alias with exactly this name; of several, the lowest. Threads: any. Signals: safe.
tk_status tk_symbols_find(const struct tk_symbols *symbols, const char *name, struct tk_symbol *symbol);

// The number of ranges; 0 for NULL. Threads: any. Signals: safe.
size_t tk_symbols_count(const struct tk_symbols *symbols);

// Whether the source lacks its start or its end, or ends so abruptly that it may. The table has what was there.
// Threads: any. Signals: safe.
bool tk_symbols_is_cut(const struct tk_symbols *symbols);

// The source's own address for its lowest function; 0 if there is none, or for NULL.
// Threads: any. Signals: safe.
uint64_t tk_symbols_base(const struct tk_symbols *symbols);

// Names the function that covers `address`, from a table that `tracekit symbolize --emit-table` wrote.
// The table may have any alignment, and `len` may run past its end. `name` will point into it, and `offset`
// is the distance from the function's start. A gap is TK_NOT_FOUND. What is no table is TK_UNKNOWN_FORMAT, and a later
// version's TK_UNSUPPORTED. Damage that could change the answer is TK_CORRUPT, and so in firmware is the table of a
// build that had this function elsewhere. Whatever the bytes, none is read past `len`.
// Threads: any. Signals: safe, and wait-free.
tk_status tk_name_table_lookup(const void *table,
                               size_t len,
                               uint64_t address,
                               const char **name,
                               uint64_t *offset);

#if defined(TK_HOSTED)
// Makes an empty space. The options' allocator, demangler and debug directory serve all its modules.
// Each module has its own bias and flags, so those must be 0, and so must the time.
tk_status tk_space_open(const struct tk_symbols_options *options, struct tk_space **space);
#endif

#if defined(TK_HOSTED)
// Makes a space of the running program and its shared libraries.
tk_status tk_space_open_process(const struct tk_symbols_options *options, struct tk_space **space);
#endif

#if defined(TK_HOSTED)
// Brings in the running program's modules as they are now, after dlopen, dlmopen or dlclose. Modules added by hand stay,
// and so do names already given out.
tk_status tk_space_refresh(struct tk_space *space);
#endif

#if defined(TK_HOSTED)
// Adds a module, in place of any with the same start. Its source is not looked at yet: the lookup that
// needs it, or tk_space_load_all, reports one that is missing.
tk_status tk_space_add(struct tk_space *space, const struct tk_module_options *module);
#endif

#if defined(TK_HOSTED)
// Reads every module's source, so that lookups are safe in a signal handler. From then on, a module is
// read as it is added. Each that cannot be read goes to `on_damage`, which may be NULL, and the result
// is then TK_DAMAGED.
tk_status tk_space_load_all(struct tk_space *space, tk_damage_fn on_damage, void *user);
#endif

#if defined(TK_HOSTED)
// The range that covers `address` now, or TK_NOT_FOUND. Any other status says that the module's source
// cannot be read, which is tried only once. In a signal handler, pass NULL for `error`.
tk_status tk_space_lookup(const struct tk_space *space,
                          uint64_t address,
                          struct tk_symbol *symbol,
                          struct tk_error *error);
#endif

#if defined(TK_HOSTED)
// The module that `address` is in, or TK_NOT_FOUND. It reads no source. Signals: safe.
tk_status tk_space_find_module(const struct tk_space *space, uint64_t address, struct tk_module *module);
#endif

#if defined(TK_HOSTED)
// An address to keep for later, that names the module which is at `address` now, even after another library has
// taken its place. Every function of the space takes it, and answers in the same terms, so offsets come out right.
// The low 48 bits stay as they are. A library that was loaded since the last refresh is named after the next one,
// unless one has been loaded and unloaded between the two. Signals: safe.
uint64_t tk_space_pin(const struct tk_space *space,
                      uint64_t address);
#endif

#if defined(TK_HOSTED)
// The module of the running process that `address` is in, or TK_NOT_FOUND. It needs no space, and allocates
// nothing. The path is the loader's own, so it may be relative, and is empty for the program. The module must
// stay loaded, as one on the caller's stack does. Threads: any. Signals: safe from glibc 2.35 on.
tk_status tk_module_at(uint64_t address, struct tk_module *module);
#endif

#if defined(TK_HOSTED)
// Frees a space and its tables; NULL is ignored. Threads: sole user of the space.
void tk_space_close(struct tk_space *space);
#endif

// Makes a decoder, which takes about 7 KB.
tk_status tk_decoder_open(const struct tk_read_options *options, struct tk_decoder **decoder);

// Gives the next chunk, which must stay until tk_decoder_next returns something other than TK_OK. Events point into
// it. `is_last` says that the file ends with it; that chunk may be empty.
tk_status tk_decoder_feed(struct tk_decoder *decoder,
                          const void *bytes,
                          size_t len,
                          bool is_last);

// The next event; or TK_NEED_INPUT; or TK_END_OF_INPUT. Damage is reported once, after every event before it,
// and ends the file. Allocates only for an event past 4 KB or 100 fields.
tk_status tk_decoder_next(struct tk_decoder *decoder, const struct tk_event **event, struct tk_error *error);

// Frees a decoder; NULL is ignored.
void tk_decoder_close(struct tk_decoder *decoder);

// Makes a reader with no inputs.
tk_status tk_reader_open(const struct tk_read_options *options, struct tk_reader **reader);

// Adds a whole file that is in memory, and stays there until the reader is closed. Events point into
// it. `name` is for error messages.
tk_status tk_reader_add_bytes(struct tk_reader *reader, const char *name, const void *bytes, size_t len);

// Adds a file that `source` gives in chunks. Each such input gets a buffer of 4 to 64 KB.
tk_status tk_reader_add_source(struct tk_reader *reader, const char *name, tk_source_fn source, void *user);

#if defined(TK_HOSTED)
// Adds a file, or the rastro files in a directory. A regular file holds no descriptor between reads.
tk_status tk_reader_add_path(struct tk_reader *reader, const char *path, struct tk_error *error);
#endif

// Corrects times by the text of a clock-sync file. Call it before anything is read, runs included.
// tk_reader_unsynced_host then gives the hosts that it does not cover.
tk_status tk_reader_sync(struct tk_reader *reader, const void *text, size_t len, struct tk_error *error);

#if defined(TK_HOSTED)
// Like tk_reader_sync, from a file.
tk_status tk_reader_sync_file(struct tk_reader *reader, const char *path, struct tk_error *error);
#endif

// The name of a host whose times the sync file does not correct, since no line is clearly about it. `index` counts
// from 0 until TK_NOT_FOUND. It reads each input up to its first event. The name lasts until the next call.
tk_status tk_reader_unsynced_host(struct tk_reader *reader,
                                  size_t index,
                                  const char **host);

// The earliest event not yet given, or TK_END_OF_INPUT. Any other status reports one damaged input, after every
// event before the damage; call again to go on with the others. See tk_reader_follow for TK_NEED_INPUT.
tk_status tk_reader_next(struct tk_reader *reader, const struct tk_event **event, struct tk_error *error);

// Like tk_reader_next, for the next several events at once. It is the fastest way to read a trace.
tk_status tk_reader_next_batch(struct tk_reader *reader,
                               const struct tk_event_batch **batch,
                               struct tk_error *error);

// Frees a reader; NULL is ignored.
void tk_reader_close(struct tk_reader *reader);

// Like tk_reader_next, with all that a recorder's trace says about the event. Declarations, names and modules are
// taken in and passed over. It must see them, so read by name from the first event on.
tk_status tk_reader_next_named(struct tk_reader *reader,
                               const struct tk_named_event **event,
                               struct tk_error *error);

// The event's first field of this name, or NULL.
const struct tk_field *tk_event_field(const struct tk_named_event *event, const char *name);

// A module of the last named event's process, as it was at that event, ready for tk_space_add. `index` counts from 0
// until TK_NOT_FOUND. The module lasts until the next call on the reader, and this call leaves the event as it is.
tk_status tk_reader_module(struct tk_reader *reader,
                           size_t index,
                           const struct tk_module_options **module);

// Writes the frames that the value of a TK_STACK field stands for, as tk_unwind would, and returns the depth.
// tk_reader_module has their modules. A bad argument gives 0. This call leaves the event as it is.
size_t tk_reader_stack(const struct tk_reader *reader, uint64_t value, uint64_t *frames, size_t capacity);

// One of the runs in the reader's inputs, oldest first. `index` counts from 0 until TK_NOT_FOUND. Rings and other
// tools' files are in no run. It gives up no event, but reads through the files of a recorder that was not closed.
tk_status tk_reader_run(struct tk_reader *reader,
                        size_t index,
                        struct tk_run *run);

// Leaves out all runs but the one with this index, or TK_LAST_RUN; TK_NOT_FOUND if there is none such. Without it, all
// are read as one trace. Inputs that are in no run stay, and so do those that come later.
tk_status tk_reader_keep_run(struct tk_reader *reader,
                             ptrdiff_t index);

#if defined(TK_HOSTED)
// Like tk_reader_add_path, for a directory, file or pipe that is still being written. A directory may be empty, and
// files that appear in it are added. When there is no event yet, reading gives TK_NEED_INPUT: sleep for some 100 ms,
// and call again. An idle pipe makes that call wait up to 100 ms itself. TK_END_OF_INPUT comes once every input has
// ended, which a directory does only after tk_reader_stop_following.
//
// No event is missed or given twice. An event is held until it is half a second old by this host's clock, so all that
// reach their files within that time come in order. Each file's own order is always kept.
tk_status tk_reader_follow(struct tk_reader *reader,
                           const char *path,
                           struct tk_error *error);
#endif

#if defined(TK_HOSTED)
// Lets the reader give all that its inputs have now, and then TK_END_OF_INPUT. An event that is partly written is left
// out, and is no error. tk_convert does this first.
tk_status tk_reader_stop_following(struct tk_reader *reader);
#endif

// Starts a file that goes to `sink`.
tk_status tk_encoder_open(tk_sink_fn sink,
                          void *user,
                          const struct tk_encoder_options *options,
                          struct tk_encoder **encoder);

#if defined(TK_HOSTED)
// Creates or replaces a file, by custom `rastro-<id1>-<id2>.rst`.
tk_status tk_encoder_open_file(const char *path,
                               const struct tk_encoder_options *options,
                               struct tk_encoder **encoder,
                               struct tk_error *error);
#endif

// Writes an event of type 0 to 16381, and never allocates. Text cannot hold a NUL. The original readers
// take at most 1000 bytes in an event, 15 fields of a kind, and 99 bytes in a text.
tk_status tk_encoder_write(struct tk_encoder *encoder,
                           uint64_t ticks,
                           uint32_t type,
                           const struct tk_field *fields,
                           size_t count);

// Hands the buffered events to the sink or file.
tk_status tk_encoder_flush(struct tk_encoder *encoder);

// Ends the file and frees the encoder, also on failure; NULL is ignored. Reports any earlier failure
// to write.
tk_status tk_encoder_close(struct tk_encoder *encoder, struct tk_error *error);

// The bytes that tk_recorder_init_ring needs, or 0 for invalid options. Threads: any. Signals: safe.
size_t tk_ring_size(const struct tk_ring_options *options);

// Makes a ring in `memory`, which is aligned to 8 bytes and must not move; there is nothing to free.
// Threads: sole user of `memory`. Signals: safe.
tk_status tk_recorder_init_ring(void *memory,
                                size_t size,
                                const struct tk_ring_options *options,
                                struct tk_recorder **recorder);

// Records the address and a checksum of `size` bytes of flash, such as the GNU build id's note or all code. The command then
// refuses an ELF file that has other bytes there. Threads and signals: as for recording.
tk_status tk_recorder_identify(struct tk_recorder *recorder,
                               const void *start,
                               size_t size);

// Reads the clock of a ring, so that no wrap goes unseen. Between two wraps there must be an event or
// this call. Threads and signals: as for recording.
tk_status tk_recorder_tick(struct tk_recorder *recorder);

// Has a ring send its declarations and names again, for a listener who came late.
// Threads and signals: as for tk_recorder_drain.
tk_status tk_recorder_announce(struct tk_recorder *recorder);

// Moves a ring's new declarations and events to `buffer`, as whole packets, and sets `len`: to 0 if there
// are none. It never waits, and takes no critical section. Threads: one drainer, beside the writers.
// Signals: safe, unless another drain was interrupted and will go on.
tk_status tk_recorder_drain(struct tk_recorder *recorder, void *buffer, size_t capacity, size_t *len);

// Likewise, as the next part of a G2 rastro file. A ring is drained in one of the two ways for its whole life,
// and the other then gives TK_BAD_ARGUMENT.
tk_status tk_recorder_drain_rastro(struct tk_recorder *recorder, void *buffer, size_t capacity, size_t *len);

#if defined(TK_HOSTED)
// Makes the directory if need be, and a recorder that adds files to it. Whatever is recorded can be read however
// the process ends, with or without tk_recorder_close. A forked child goes on in files of its own.
// Threads: any. Signals: no.
tk_status tk_recorder_open_folder(const char *path,
                                  const struct tk_folder_options *options,
                                  struct tk_recorder **recorder,
                                  struct tk_error *error);
#endif

#if defined(TK_HOSTED)
// Starts the calling thread's file, which its first event would do. Call it to spare that event the time,
// or to give the file a second id other than the thread's; that is
// TK_BAD_ARGUMENT once it has one. With `id` 0, any will do. Threads: any. Signals: no.
tk_status tk_recorder_attach_thread(struct tk_recorder *recorder, uint64_t id);
#endif

#if defined(TK_HOSTED)
// Leaves the calling thread's file to the next thread that has none, which spares a program with many short threads
// a file for each. Readers show all who wrote to one file as one thread. From then on, a new file's second id has a
// count before the seven digits of its thread's id. Threads: any. Signals: no.
tk_status tk_recorder_detach_thread(struct tk_recorder *recorder);
#endif

#if defined(TK_HOSTED)
// Records the modules that dlopen has added since a directory was opened. TK_CODE values need this only before
// glibc 2.35. Threads: any. Signals: no.
tk_status tk_recorder_refresh_modules(struct tk_recorder *recorder);
#endif

#if defined(TK_HOSTED)
// Sets `time_ns` to the time that a directory would give an event now, in nanoseconds since 1970.
// TK_DROPPED once it is closed. Threads and signals: as for recording.
tk_status tk_recorder_now(struct tk_recorder *recorder, uint64_t *time_ns);
#endif

#if defined(TK_HOSTED)
// Like tk_record, for a directory, with a time on the scale of tk_recorder_now. Readers put these events among
// the thread's others by their times. Among themselves they stay in the order of the calls: a time that goes back is
// stored as given, and a timeline moves it up to the one before, with a warning.
tk_status tk_record_at(const struct tk_event_type *type,
                       const uint64_t *values,
                       size_t count,
                       uint64_t time_ns);
#endif

#if defined(TK_HOSTED)
// Likewise for tk_record_end.
tk_status tk_record_end_at(const struct tk_event_type *type,
                           const uint64_t *values,
                           size_t count,
                           uint64_t time_ns);
#endif

#if defined(TK_HOSTED)
// Records that a JIT's method is at these addresses, in place of any that it overlaps. With a NULL `name`, the code
// there is freed. Readers name TK_CODE values and stacks as things were at each event. `time_ns` is as for tk_record_at,
// or 0 for now. A name keeps about 950 bytes. Threads and signals: as for recording.
tk_status tk_record_jit_code(struct tk_recorder *recorder,
                             uint64_t start,
                             uint64_t size,
                             const char *name,
                             uint64_t time_ns);
#endif

#if defined(TK_HOSTED)
// Ends a directory's files and frees its buffers, also on failure; NULL, a ring and a closed recorder are ignored.
// TK_IO reports the first write that failed. The recorder and its types stay valid, and from now on recording
// gives TK_DROPPED. Threads: any, and others may be recording. Signals: no.
tk_status tk_recorder_close(struct tk_recorder *recorder,
                            struct tk_error *error);
#endif

#if !defined(TK_HOSTED)
// Like tk_recorder_init_ring, and links far less code. `ring` gives the memory, its two sizes and the declarations.
// Of the options, whose `size` is the whole struct's, those two sizes and the kind of trace are ignored.
tk_status tk_recorder_init_constant(const struct tk_constant_ring *ring,
                                    const struct tk_ring_options *options,
                                    struct tk_recorder **recorder);
#endif

// Declares a type of event. TK_FULL says that there is no room for it. Threads and signals: as for recording.
tk_status tk_recorder_declare(struct tk_recorder *recorder,
                              const struct tk_declaration *declaration,
                              const struct tk_event_type **type);

// What TK_DECLARE calls. Like tk_recorder_declare, but with TK_FULL it also sets `type`, to one whose events are counted
// as lost.
tk_status tk_recorder_declare_counted(struct tk_recorder *recorder,
                                      const struct tk_declaration *declaration,
                                      const struct tk_event_type **type);

// Records an instant, a counter's value, or the start of a span or flow. There is a value for each field,
// in declared order: an integer or address as it is, a float as its bits, a text or a stack as its address. A directory
// keeps 4096 bytes of each text. A ring keeps 99, or of an event's last text what is left of 984. A text that is
// cut ends in `...`.
tk_status tk_record(const struct tk_event_type *type,
                    const uint64_t *values,
                    size_t count);

// Records the end of a span or flow, with a value for each of its end fields.
tk_status tk_record_end(const struct tk_event_type *type, const uint64_t *values, size_t count);

// What the macros of tracekit/trace.h call. Like tk_record or tk_record_end, but `shape` tells the C type of each
// value. If they do not fit the fields, that is TK_BAD_ARGUMENT, and the trace shows a lost event.
tk_status tk_record_checked(const struct tk_event_type *type,
                            const uint64_t *values,
                            uint32_t shape);

// What they call instead in firmware for one number, given its halves, or for none and then with zeros. It is the
// quickest, and does not check `type`'s alignment.
void tk_record_number(const struct tk_event_type *type,
                      uint32_t shape,
                      uint32_t low,
                      uint32_t high);

// Likewise for the end of a span or flow.
void tk_record_end_number(const struct tk_event_type *type, uint32_t shape, uint32_t low, uint32_t high);

// What they call in firmware for up to five values of which none is a pointer. It links no code for texts.
tk_status tk_record_numbers(const struct tk_event_type *type, const uint64_t *values, uint32_t shape);

// From now on this thread or core runs `task`: any number, such as the address of its control block.
tk_status tk_record_switch(struct tk_recorder *recorder, uint64_t task);

// A handler begins. Its events get a track of their own, until tk_record_return. Handlers may nest.
tk_status tk_record_interrupt(struct tk_recorder *recorder, uint32_t number);

// The newest handler ends.
tk_status tk_record_return(struct tk_recorder *recorder);

// Gives a name of up to 99 bytes; `row` is TK_ROW_PROCESS to TK_NAME_IDLE_TASK. Do it before the first event with that
// id. In a ring, an id may be named anew, and a name takes room from the declarations. TK_FULL says that there was
// none: packets then still have the name, but a dump only until it is overwritten. Threads and signals: as for recording.
tk_status tk_recorder_name(struct tk_recorder *recorder,
                           uint32_t row,
                           uint64_t id,
                           const char *name);

// How many events were dropped or overwritten so far. Threads: a ring's drainer, or any for a directory.
// Signals: safe, unless a drain was interrupted.
tk_status tk_recorder_lost(struct tk_recorder *recorder, uint64_t *count);

// Like tk_record_switch, with the priority that the task has now, inherited or not. A higher one is more urgent.
tk_status tk_record_priority_switch(struct tk_recorder *recorder,
                                    uint32_t task,
                                    uint32_t priority);

// Records what happens to a task: TK_TASK_CREATED to TK_TASK_NOTIFICATION_TIMED_OUT.
tk_status tk_record_task(struct tk_recorder *recorder, uint32_t task, uint32_t change, uint32_t value);

// Records what the running task or handler does to an object: a TK_ACTION_ constant. The object is any
// number, and its kind is TK_OBJECT_MUTEX to TK_OBJECT_STREAM_BUFFER.
tk_status tk_record_object(struct tk_recorder *recorder,
                           uint32_t object,
                           uint32_t kind,
                           uint32_t action,
                           uint32_t value);

#if defined(TK_HOSTED)
// The ticks per second of the cycle counter (`rdtsc` on x86-64, `cntvct_el0` on AArch64), or 0 if it is no good as a
// clock here or `now_ns` is NULL. It takes 0.1 ms to measure the counter against `now_ns`, which reads a monotonic
// clock in nanoseconds. It reads no other clock, does not allocate, and keeps `errno`. Threads: any. Signals: safe.
uint64_t tk_cycle_counter_rate(uint64_t (*now_ns)(void *user),
                               void *user);
#endif

// Starts a Paje timeline that goes to `sink`.
tk_status tk_timeline_open_paje(tk_sink_fn sink,
                                void *user,
                                const struct tk_timeline_options *options,
                                struct tk_timeline **timeline);

#if defined(TK_HOSTED)
// Creates or replaces a Paje file.
tk_status tk_timeline_open_paje_file(const char *path,
                                     const struct tk_timeline_options *options,
                                     struct tk_timeline **timeline,
                                     struct tk_error *error);
#endif

// Hands the buffered lines to the sink or file.
tk_status tk_timeline_flush(struct tk_timeline *timeline);

// Ends all that is still open, at the latest time seen, and frees the timeline, also on failure; NULL is
// ignored. Reports any earlier failure to write. `warnings` may be NULL, and is zeroed on failure.
tk_status tk_timeline_close(struct tk_timeline *timeline, struct tk_warnings *warnings, struct tk_error *error);

// Writes a line for each count that is not zero, as much as fits with a NUL. Returns the length of them
// all, like snprintf; it is under 1 KB. Threads: any. Signals: safe.
size_t tk_warnings_describe(const struct tk_warnings *warnings, char *text, size_t capacity);

// A type of container, such as "Thread", whose instances live in containers of type `parent`.
tk_status tk_timeline_define_container_type(struct tk_timeline *timeline,
                                            tk_timeline_type parent,
                                            const char *name,
                                            tk_timeline_type *type);

// A stack of states on each container of type `parent`.
tk_status tk_timeline_define_state_type(struct tk_timeline *timeline,
                                        tk_timeline_type parent,
                                        const char *name,
                                        tk_timeline_type *type);

// Instants on each container of type `parent`.
tk_status tk_timeline_define_event_type(struct tk_timeline *timeline,
                                        tk_timeline_type parent,
                                        const char *name,
                                        tk_timeline_type *type);

// A number, starting at zero, on each container of type `parent`, which cannot be TK_TIMELINE_ROOT.
tk_status tk_timeline_define_variable_type(struct tk_timeline *timeline,
                                           tk_timeline_type parent,
                                           const char *name,
                                           uint32_t color,
                                           tk_timeline_type *type);

// Arrows between containers of the types `from` and `to`, both at or below `parent`, and not TK_TIMELINE_ROOT.
tk_status tk_timeline_define_link_type(struct tk_timeline *timeline,
                                       tk_timeline_type parent,
                                       tk_timeline_type from,
                                       tk_timeline_type to,
                                       const char *name,
                                       tk_timeline_type *type);

// A value of a state, event or link type. ViTE takes a colour or extra fields only for states.
tk_status tk_timeline_define_value(struct tk_timeline *timeline,
                                   tk_timeline_type type,
                                   const char *name,
                                   uint32_t color,
                                   const struct tk_timeline_extras *extras,
                                   tk_timeline_value *value);

// A list of 1 to 12 extra fields, for use on any record.
tk_status tk_timeline_define_fields(struct tk_timeline *timeline,
                                    const char *const *names,
                                    size_t count,
                                    tk_timeline_fields *list);

// Creates a container in `parent`, whose type must be the one that `type` was defined in.
tk_status tk_timeline_create_container(struct tk_timeline *timeline,
                                       uint64_t time,
                                       tk_timeline_container parent,
                                       tk_timeline_type type,
                                       const char *name,
                                       const struct tk_timeline_extras *extras,
                                       tk_timeline_container *container);

// Destroys a container and all in it, closing their states and links.
tk_status tk_timeline_destroy_container(struct tk_timeline *timeline,
                                        uint64_t time,
                                        tk_timeline_container container);

// Opens a state on top of those that are open.
tk_status tk_timeline_push_state(struct tk_timeline *timeline,
                                 uint64_t time,
                                 tk_timeline_container container,
                                 tk_timeline_value value,
                                 const struct tk_timeline_extras *extras);

// Closes the newest open state of this type, or returns TK_EMPTY_STACK.
tk_status tk_timeline_pop_state(struct tk_timeline *timeline,
                                uint64_t time,
                                tk_timeline_container container,
                                tk_timeline_type type,
                                const struct tk_timeline_extras *extras);

// Closes all open states of the value's type, and opens this one.
tk_status tk_timeline_set_state(struct tk_timeline *timeline,
                                uint64_t time,
                                tk_timeline_container container,
                                tk_timeline_value value,
                                const struct tk_timeline_extras *extras);

// Closes all open states of this type. ViTE 1.2 draws this right, but warns of an unknown event.
tk_status tk_timeline_reset_state(struct tk_timeline *timeline,
                                  uint64_t time,
                                  tk_timeline_container container,
                                  tk_timeline_type type);

// Marks an instant.
tk_status tk_timeline_event(struct tk_timeline *timeline,
                            uint64_t time,
                            tk_timeline_container container,
                            tk_timeline_value value,
                            const struct tk_timeline_extras *extras);

// Sets a variable to a finite amount.
tk_status tk_timeline_set_variable(struct tk_timeline *timeline,
                                   uint64_t time,
                                   tk_timeline_container container,
                                   tk_timeline_type type,
                                   double amount,
                                   const struct tk_timeline_extras *extras);

// Adds to a variable.
tk_status tk_timeline_add_variable(struct tk_timeline *timeline,
                                   uint64_t time,
                                   tk_timeline_container container,
                                   tk_timeline_type type,
                                   double amount,
                                   const struct tk_timeline_extras *extras);

// Subtracts from a variable.
tk_status tk_timeline_sub_variable(struct tk_timeline *timeline,
                                   uint64_t time,
                                   tk_timeline_container container,
                                   tk_timeline_type type,
                                   double amount,
                                   const struct tk_timeline_extras *extras);

// Starts a link at `from`. It lives in `container`, which holds both its ends. One that is never ended
// points to a container named "(unknown)". Allocates only past 256 open links.
tk_status tk_timeline_start_link(struct tk_timeline *timeline,
                                 uint64_t time,
                                 tk_timeline_container container,
                                 tk_timeline_value value,
                                 tk_timeline_container from,
                                 const struct tk_timeline_extras *extras,
                                 tk_timeline_link *link);

// Ends a link at `to`. Links of one type and container end in time order.
tk_status tk_timeline_end_link(struct tk_timeline *timeline,
                               uint64_t time,
                               tk_timeline_link link,
                               tk_timeline_container to,
                               const struct tk_timeline_extras *extras);

// Converts all the reader's events, starting at the timeline's origin. Each damaged input goes to
// `on_damage`, which may be NULL; the rest is still converted, and the result is then TK_DAMAGED.
// tk_timeline_close gives the counts of what was repaired. Code addresses are named on a timeline from
// tk_timeline_open or tk_timeline_open_file (tracekit/analysis.h), and stay in hex on others.
// Threads: sole user of both handles. Signals: as for both handles.
tk_status tk_convert(struct tk_reader *reader,
                     struct tk_timeline *timeline,
                     uint32_t view,
                     tk_damage_fn on_damage,
                     void *user);

// The bytes that tk_locks_init needs, or 0 for invalid options. Threads: any. Signals: safe.
size_t tk_locks_size(const struct tk_locks_options *options);

// Makes an empty table in `memory`; there is nothing to free. Threads: sole user of `memory`.
tk_status tk_locks_init(void *memory,
                        size_t size,
                        const struct tk_locks_options *options,
                        struct tk_locks **locks);

// Opens a table that was made elsewhere: in another process, or at another address. Functions that take a
// `const tk_locks *` only read the memory, which may then be mapped read-only. If the table's header is
// overwritten later, calls stay within `size`, or fail as this one would. For that the library keeps up to
// 32 bytes for each address ever attached: libtracekit-core for the first 127, and firmware for none.
tk_status tk_locks_attach(void *memory, size_t size, struct tk_locks **locks);

// Starts a lifetime of `kind` TK_LOCK_MUTEX to TK_LOCK_CONDVAR, ending any earlier one at this address. Optional:
// so does the first use. Ended lifetimes with the same nonzero `site`, such as the creator's return
// address, share one entry and free their own.
tk_status tk_locks_created(struct tk_locks *locks,
                           uint64_t address,
                           uint32_t kind,
                           uint64_t site);

// Ends the lifetime at this address, if there is one. Its counts stay.
tk_status tk_locks_destroyed(struct tk_locks *locks, uint64_t address);

// The acquisition about to be reported found the lock taken, and waited this long.
tk_status tk_locks_contended(struct tk_locks *locks, uint64_t address, uint32_t access, uint64_t waited);

// `thread`, any number that tells threads apart, has taken the lock as TK_ACCESS_EXCLUSIVE, TK_ACCESS_SHARED or
// TK_ACCESS_RECURSIVE.
tk_status tk_locks_acquired(struct tk_locks *locks,
                            uint64_t address,
                            uint32_t access,
                            uint64_t thread,
                            uint64_t now);

// The caller is about to give up the lock, however it holds it.
tk_status tk_locks_released(struct tk_locks *locks, uint64_t address, uint64_t now);

// A try did not get the lock.
tk_status tk_locks_failed(struct tk_locks *locks, uint64_t address);

// A timed call did not get the lock, after waiting this long.
tk_status tk_locks_timed_out(struct tk_locks *locks, uint64_t address, uint64_t waited);

// The caller is about to wait on `condvar` with `mutex`. Report that release, and the acquisition
// after the wait, as any other.
tk_status tk_locks_wait_began(struct tk_locks *locks, uint64_t condvar, uint64_t mutex, uint64_t now);

// The wait is over after this long, by a wake-up, a timeout or cancellation.
tk_status tk_locks_wait_ended(struct tk_locks *locks, uint64_t condvar, uint64_t waited, bool timed_out);

// The caller is about to wake one waiter.
tk_status tk_locks_signal(struct tk_locks *locks, uint64_t condvar, uint64_t now);

// The caller is about to wake all waiters.
tk_status tk_locks_broadcast(struct tk_locks *locks, uint64_t condvar);

// Copies out the first `capacity` locks that match, sorted, and sets `matched` to how many match in all,
// which may be more. Beside other calls, each counter is read whole, but not all at one instant.
// An unknown key is TK_BAD_ARGUMENT.
tk_status tk_locks_snapshot(const struct tk_locks *locks,
                            const struct tk_locks_query *query,
                            struct tk_lock_stats *stats,
                            size_t capacity,
                            size_t *matched);

// Likewise for condition variables.
tk_status tk_locks_snapshot_condvars(const struct tk_locks *locks,
                                     const struct tk_locks_query *query,
                                     struct tk_condvar_stats *stats,
                                     size_t capacity,
                                     size_t *matched);

// What a full table left out.
tk_status tk_locks_get_counts(const struct tk_locks *locks, struct tk_locks_counts *counts);

// The live entry at this address, or NULL. If there is none, a nonzero `site` starts a lifetime of this `kind`
// as the first use does; then NULL means that the table is full, which is counted.
struct tk_lock_row *tk_locks_find_row(struct tk_locks *locks, uint64_t address, uint32_t kind, uint64_t site);

// As tk_locks_acquired. `location` is any number, such as a return address. It may also return TK_AWAITED.
// One that is no longer the entry of `address` is TK_STALE, so entries may be cached past their lifetimes.
tk_status tk_lock_row_acquired(struct tk_lock_row *lock,
                               uint64_t address,
                               uint32_t access,
                               uint64_t thread,
                               uint64_t location,
                               uint64_t now);

// As tk_locks_released. It may also return TK_AWAITED. Of readers, the last to leave ends the hold.
tk_status tk_lock_row_released(struct tk_locks *locks, struct tk_lock_row *lock, uint64_t now);

// The caller begins to wait for the lock, or stops. Up to 65535 threads may wait at once.
tk_status tk_lock_row_set_waiting(struct tk_lock_row *lock, bool is_waiting, uint64_t now);

// The waiting since the last call, summed over threads; up to 2^47 ticks. Taken at the start of a hold it is
// the cost of the hand-over, and taken again at the end it is what that hold caused.
uint64_t tk_lock_row_take_waiting(struct tk_lock_row *lock, uint64_t now);

// Sets bits whose meaning is yours, and returns all that are set. Snapshots have them as `marks`.
uint64_t tk_lock_row_mark(struct tk_lock_row *lock, uint64_t bits);

// Who holds the lock, and where it was made and taken.
tk_status tk_lock_row_get_state(const struct tk_locks *locks,
                                const struct tk_lock_row *lock,
                                struct tk_lock_row_state *state);

// Counts one more of `key`, up to 256 words such as a call stack, and `ticks` with it. The key's `id` is never
// 0, and may serve as a site or in other keys. TK_FULL if `detail_bytes` has no room, which is counted.
tk_status tk_locks_tally(struct tk_locks *locks,
                         const uint64_t *key,
                         size_t key_len,
                         uint64_t ticks,
                         uint64_t *id,
                         bool *is_first);

// Calls `visit` for each key, in no particular order. What it is given lasts for that call.
tk_status tk_locks_each_tally(const struct tk_locks *locks, tk_tally_fn visit, void *user);

// The duration that `percent` of the TK_LOCKS_WAITS or TK_LOCKS_HOLDS do not exceed, accurate to about 6%, over
// all locks of this `site`; for a lock with none, give its address. TK_NOT_FOUND if there were no such durations.
// It reads all of `detail_bytes`, and takes 3 KB of stack.
tk_status tk_locks_percentile(const struct tk_locks *locks,
                              uint64_t site,
                              uint32_t measure,
                              uint32_t percent,
                              uint64_t *duration_ns);

// Makes an empty table in `memory`, of at least 256 bytes; there is nothing to free. A stack takes 40 bytes, and 8
// for each entry. The table's own part is a 64th. Threads: sole user of `memory`.
tk_status tk_stacks_init(void *memory,
                         size_t size,
                         struct tk_stacks **stacks);

// Counts one more of this stack, of up to TK_MAX_DEPTH entries, and `weight` with it. `id` may be NULL; otherwise it
// gets a number for the stack, which is never 0 and is below an eighth of the memory's size.
// TK_FULL if a new stack has no room, which is counted.
tk_status tk_stacks_add(struct tk_stacks *stacks,
                        const uint64_t *frames,
                        size_t depth,
                        uint64_t weight,
                        uint64_t *id);

// Calls `visit` for each stack, in no particular order. Others may be adding meanwhile.
tk_status tk_stacks_each(const struct tk_stacks *stacks, tk_stack_fn visit, void *user);

#if defined(TK_HOSTED)
// Makes an unwinder, in about 1 MB from mmap, so a hook on malloc may call it. Threads: any. Signals: no.
tk_status tk_unwinder_open(const struct tk_unwinder_options *options,
                           struct tk_unwinder **unwinder,
                           struct tk_error *error);
#endif

#if defined(TK_HOSTED)
// Writes the calling thread's stack, and returns its depth. With a NULL `context` it starts at this call, and otherwise
// at the ucontext_t that a signal handler was given. A zero follows the last entry, as TK_STACK wants, so the depth is
// below `capacity`. A bad argument gives 0.
size_t tk_unwind(struct tk_unwinder *unwinder,
                 const void *context,
                 uint64_t *frames,
                 size_t capacity);
#endif

#if defined(TK_HOSTED)
// Like tk_unwind from this call, and tells where on the stack it found each frame. A caller can then remember the stack,
// and later check it with a few loads rather than unwind again.
//
// `places` has room for twice `capacity`. Each frame gets a pair: the address of the frame pointer that led to it, or
// NULL if none did, and that of its return address. An address below the stack pointer stands for the caller's frame
// pointer register. The first pair is NULL. So are all from the first that might become unreadable, and all on 32-bit systems.
//
// A later call from the same address, at the same stack pointer, has the same stack if the places still hold the
// same words. Compare them in order, and stop at the first difference.
size_t tk_unwind_with_places(struct tk_unwinder *unwinder,
                             const void **places,
                             uint64_t *frames,
                             size_t capacity);
#endif

#if defined(TK_HOSTED)
// Like tk_unwind, for any thread of the unwinder's process. The stack is cut where a copy ends. Its libraries must
// still be loaded. A stack that is read in place should stand still meanwhile.
size_t tk_unwind_saved(struct tk_unwinder *unwinder,
                       const struct tk_saved_stack *saved,
                       uint64_t *frames,
                       size_t capacity);
#endif

#if defined(TK_HOSTED)
// Frees an unwinder; NULL is ignored. Threads: sole user of the unwinder.
void tk_unwinder_close(struct tk_unwinder *unwinder);
#endif

#if defined(TK_HOSTED)
// Makes an empty profile, by default of the running process. Threads: any. Signals: no.
tk_status tk_profile_open(const struct tk_profile_options *options, struct tk_profile **profile);
#endif

#if defined(TK_HOSTED)
// Counts one more of this stack, and `weight` with it. The frames are return addresses, the innermost first, as
// tk_unwind gives them. TK_FULL if a new stack has no room; the profile then shows its weight under "(no room)".
// It keeps `errno`, and neither waits nor calls malloc. Threads: any. Signals: safe.
tk_status tk_profile_add(struct tk_profile *profile,
                         const uint64_t *frames,
                         size_t depth,
                         uint64_t weight);
#endif

#if defined(TK_HOSTED)
// Frees a profile; NULL is ignored. Threads: sole user of the profile.
void tk_profile_close(struct tk_profile *profile);
#endif

#if defined(TK_HAS_JIT)
// The bytes that tk_jit_init needs, or 0 for invalid options. Threads: any. Signals: safe.
size_t tk_jit_size(const struct tk_jit_options *options);
#endif

#if defined(TK_HAS_JIT)
// Makes an empty table in `memory`, which is aligned to 8 bytes; there is nothing to free.
// Threads: sole user of `memory`. Signals: safe.
tk_status tk_jit_init(void *memory, size_t size, const struct tk_jit_options *options, struct tk_jit **jit);
#endif

#if defined(TK_HAS_JIT)
// Adds `size` bytes of code, at least 1, and copies their name. Each live method that they overlap ends
// whole, even if the new one finds no room: that is TK_FULL, and is counted.
// Threads: any; changes take turns at a spin lock. Signals: no.
tk_status tk_jit_add(struct tk_jit *jit, uint64_t start, uint64_t size, const char *name, uint64_t now);
#endif

#if defined(TK_HAS_JIT)
// Ends the live method that starts at `start`, or returns TK_NOT_FOUND.
// Threads: any; changes take turns at a spin lock. Signals: no.
tk_status tk_jit_remove(struct tk_jit *jit, uint64_t start, uint64_t now);
#endif

#if defined(TK_HAS_JIT)
// Finds the method that covered `address` at `time`, which may be TK_JIT_NOW. Returns TK_NOT_FOUND if none
// did, and TK_FORGOTTEN if the history can no longer tell. The name is cut to fit `name_capacity` with its
// NUL; after either of those statuses it is empty.
// Threads: any; it never waits or allocates. Signals: safe, even in the middle of a change.
tk_status tk_jit_lookup(const struct tk_jit *jit,
                        uint64_t address,
                        uint64_t time,
                        struct tk_jit_method *method,
                        char *name,
                        size_t name_capacity);
#endif

#if defined(TK_HAS_JIT)
// Beside changes, each count is read whole, but not all at one instant. Threads: any. Signals: safe.
tk_status tk_jit_get_counts(const struct tk_jit *jit, struct tk_jit_counts *counts);
#endif

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TRACEKIT_H */
