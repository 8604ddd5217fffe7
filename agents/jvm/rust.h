/* What the crate in rust/ exports. Any thread may call these. A text is a C string, as the JVM spells it. */
#ifndef TRACEKIT_JVM_RUST_H
#define TRACEKIT_JVM_RUST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum scope { NOWHERE, IN_SELECTED_METHODS, EVERYWHERE };

struct settings {
    uint64_t limit_bytes;
    uint32_t sample_bytes; /* 0 for every allocation */
    uint32_t stack_frames;
    uint8_t exceptions, allocations; /* each a scope */
    bool records, stops, waits, collections, calls, receivers;
};

enum { MAX_STACK_FRAMES = 64 };

/* The options, and what has been numbered. More members follow, which are the crate's own. */
struct plan {
    struct settings settings;
    const char *directory;
};

typedef void say_fn(const char *text);
typedef bool take_bytes_fn(void *user, const uint8_t *bytes, size_t len);

/* NULL after a call of `fail`. `options` may be NULL. */
struct plan *plan_parse(const char *options, say_fn *warn, say_fn *fail);
void plan_free(struct plan *plan);
/* Gives each pattern that has selected nothing. */
void plan_list_unused(const struct plan *plan, say_fn *say);
/* Whether a class may need rewriting. */
bool plan_wants(const struct plan *plan, const char *class_signature);
bool plan_selects(const struct plan *plan, const char *class_signature, const char *method);
/* The number that the hooks are given for a method, or 0. */
uint32_t plan_method_number(const struct plan *plan, const char *class_signature, const char *method,
                            const char *descriptor);

/* The definitions follow only if `take_class` has been called, and has returned true. Names are UTF-8. */
struct listener {
    take_bytes_fn *take_class;
    void (*define_class)(uint32_t number, const char *name);
    void (*define_method)(uint32_t number, uint32_t class_number, uint32_t flags, const char *name);
    void (*leave_alone)(const char *name, const char *reason);
};

/* `name` may be NULL. */
void plan_rewrite(const struct plan *plan, const char *name, const uint8_t *bytes, size_t len,
                  const struct listener *listener, void *user);
/* Lends out the class file of the hooks, and returns what `take` does. */
bool with_hooks_class(take_bytes_fn *take, void *user);

/* Valid UTF-8, cut between two characters to what an event can carry. Both functions return `name->text`. */
struct name {
    char text[960];
};

const char *name_from_text(struct name *name, const char *text);
/* Such as `java/util/List` or `int[]`; with a `member`, a dot and that follow. */
const char *name_from_signature(struct name *name, const char *signature, const char *member);

#endif
