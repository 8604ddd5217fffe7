#include "log.h"
#include <stdarg.h>
#include <stdio.h>

void log_line(const char *format, ...)
{
    char text[MAX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *letter = text; *letter; letter++)
        *letter = (unsigned char)*letter < ' ' ? '?' : *letter;
    fprintf(stderr, "tracekit: %s\n", text);
}
