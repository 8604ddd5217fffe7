// Private to rastro.h and poti.h: what both need. MIT OR Apache-2.0.
//
// These headers are compiled with old programs' own flags, so they keep to what gnu89, strict C99 and C++98 share.
// Names that begin with tk_ or TK_ are private.

#ifndef TK_COMPAT_H
#define TK_COMPAT_H

#include <stdarg.h>
#include <stdio.h>

// State that the translation units and shared libraries of a program share. The linker keeps one definition.
#define TK_COMPAT_SHARED __attribute__((weak, visibility("default")))

#define TK_COMPAT_PRINTF(format_at) __attribute__((__format__(__printf__, format_at, format_at + 1)))

// Most of these functions return nothing, so standard error is the only way to report a failure.
TK_COMPAT_PRINTF(1) static inline void tk_compat_warn(const char *format, ...)
{
    char message[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "tracekit: %s\n", message);
}

#endif
