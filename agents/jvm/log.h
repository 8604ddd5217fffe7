/* Messages on standard error. */
#ifndef TRACEKIT_JVM_LOG_H
#define TRACEKIT_JVM_LOG_H

enum { MAX_MESSAGE_BYTES = 2048 };

/* Prints one line, with `?` for each control character. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

#endif
