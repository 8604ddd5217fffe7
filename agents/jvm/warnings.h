/* Messages that a trace's later reader should see too. */
#ifndef TRACEKIT_JVM_WARNINGS_H
#define TRACEKIT_JVM_WARNINGS_H

/* On standard error, and in the trace if there is one. */
__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);

#endif
