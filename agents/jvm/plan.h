/* The options, and the methods that they select. The crate in rust/ has the functions, which any thread may call.
 * Their texts are C strings, as the JVM spells them. */
#ifndef TRACEKIT_JVM_PLAN_H
#define TRACEKIT_JVM_PLAN_H

#include <stdbool.h>
#include <stdint.h>

enum scope { NOWHERE, IN_SELECTED_METHODS, EVERYWHERE };

struct settings {
    uint64_t limit_bytes;
    uint32_t sample_bytes; /* 0 for every allocation */
    uint32_t stack_frames;
    uint8_t exceptions, allocations; /* each a scope */
    bool records, stops, waits, collections, calls, receivers, shares;
};

enum { MAX_STACK_FRAMES = 64 };

/* The options, and what has been numbered. More members follow, which are the crate's own. */
struct plan {
    struct settings settings;
    const char *directory;
};

/* That of the latest recording. None is ever freed, since a thread may still be using it. */
extern struct plan *_Atomic plan;

typedef void say_fn(const char *text);

/* NULL after a call of `fail`. `options` may be NULL. */
struct plan *plan_parse(const char *options, say_fn *warn, say_fn *fail);
void plan_free(struct plan *plan);
/* Whether this JVM was asked to write a class-data archive. */
bool was_asked_for_archive(void);
/* Gives each pattern that has selected nothing. */
void plan_list_unused(const struct plan *plan, say_fn *say);
/* Whether a class may need rewriting. */
bool plan_wants(const struct plan *plan, const char *class_signature);
bool plan_selects(const struct plan *plan, const char *class_signature, const char *method);
/* The number that the hooks are given for a method, or 0. */
uint32_t plan_method_number(const struct plan *plan, const char *class_signature, const char *method,
                            const char *descriptor);

#endif
