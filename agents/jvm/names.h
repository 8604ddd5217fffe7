/* Turns the JVM's names into UTF-8. The crate in rust/ has the functions, which any thread may call. */
#ifndef TRACEKIT_JVM_NAMES_H
#define TRACEKIT_JVM_NAMES_H

/* Valid UTF-8, cut between two characters to what an event can carry. Both functions return `name->text`. */
struct name {
    char text[960];
};

const char *name_from_text(struct name *name, const char *text);
/* Such as `java/util/List` or `int[]`; with a `member`, a dot and that follow. */
const char *name_from_signature(struct name *name, const char *signature, const char *member);

#endif
