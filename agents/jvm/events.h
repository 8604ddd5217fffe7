/* The trace's events, and the recorder that takes them. docs/java.md describes them. */
#ifndef TRACEKIT_JVM_EVENTS_H
#define TRACEKIT_JVM_EVENTS_H

#include "event_types.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <tracekit.h>

extern atomic_bool is_recording;

bool open_trace(const char *directory, uint64_t limit_bytes, bool is_shared, const char *program);
/* Other threads may be recording. Later events are ignored. */
void close_trace(void);
/* Leaves the calling thread's file to the next thread that records. */
void detach_from_file(void);
/* Returns whether the event was kept. */
bool record(enum event event, const uint64_t *values, size_t count);

#define RECORD(event, ...) \
    record(event, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
#define MARK(event) record(event, NULL, 0)
#define TEXT(text) ((uintptr_t)(text))

#endif
