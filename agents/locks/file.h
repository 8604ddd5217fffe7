/* The shared file that holds all that this process counts. Under the command it is a file in memory, handed over
 * through a socket; otherwise it is in a directory. It is sparse, and grows by records that are never given back.
 * No descriptor stays open, so the program may close them all. */
#ifndef FILE_H
#define FILE_H

#include "base.h"

/* So the id of a key has 25 bits. */
#define LARGEST_FILE_BYTES ((size_t)1 << 28)

/* In a fork that has yet to make its own, it is the parent's. */
extern HIDDEN struct file {
    struct header *header;
    size_t size;
} file;

/* Makes this process's file, and hands it over. False on failure, which the file tells of if it can. */
HIDDEN bool publish_file(uint64_t notices);

/* Zeros, or NULL if there is no room. A reader passes over it until it is published. */
HIDDEN void *allocate(size_t bytes);

INLINE void publish(struct record *record, uint32_t kind) { STORE(record->kind, kind); }

/* Memory that only the agent reads. It is aligned to 8 bytes. */
HIDDEN void *allocate_private(size_t bytes);

INLINE uint32_t offset_of(const void *part) { return (uint32_t)((const char *)part - (const char *)file.header); }
INLINE void *at_offset(uint32_t offset) { return (char *)file.header + offset; }

#endif
