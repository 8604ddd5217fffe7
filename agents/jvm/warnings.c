#include "warnings.h"
#include "events.h"
#include "log.h"
#include <stdarg.h>
#include <stdio.h>

void warn(const char *format, ...)
{
    char text[MAX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (is_recording)
        RECORD(NOTE, TEXT(text));
    log_line("%s", text);
}
