/* Reads class files, and puts calls of the hooks into them. The crate in rust/ has the functions, which any thread may call. */
#ifndef TRACEKIT_JVM_REWRITER_H
#define TRACEKIT_JVM_REWRITER_H

#include "plan.h"
#include <stddef.h>

typedef bool take_bytes_fn(void *user, const uint8_t *bytes, size_t len);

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
/* Whether the instruction at this offset of a method's code is in one. */
bool is_in_synchronized_block(const uint8_t *code, size_t len, size_t offset);
/* Calls `take` with the class file of the hooks, and returns its result. */
bool with_hooks_class(take_bytes_fn *take, void *user);

#endif
