// poti's interface for writing Paje files. MIT OR Apache-2.0.
// The manual's page is docs/librastro-and-poti.md.
//
// Threads: any, between poti_init and poti_close. Each line is written whole.

#ifndef TK_COMPAT_POTI_H
#define TK_COMPAT_POTI_H

// A program's own warning flags should not apply to a library's code.
#ifndef TK_COMPAT_WARNINGS
#pragma GCC system_header
#endif

#include "poti_config.h"
#include "tk_poti_records.h"

// Creates or replaces a file; with NULL, the trace goes to standard output. With `relative_timestamps`, times count
// from the first record's. As in poti, the first two flags change nothing, and `no_comments` turns comments ON.
static inline bool poti_init_custom(const char *filename, bool basic_events, bool legacy_header, bool no_comments,
                                    bool with_alias, bool relative_timestamps)
{
    (void)basic_events, (void)legacy_header;
    paje_file = filename ? fopen(filename, "w") : stdout;
    if (!paje_file)
        return false;
    tk_poti.omits_comments = !no_comments;
    tk_poti.omits_aliases = !with_alias;
    tk_poti.is_absolute = !relative_timestamps;
    return true;
}

// The same with the settings as they are: at first, with comments, aliases and relative times.
static inline bool poti_init_filename(const char *filename)
{
    return poti_init_custom(filename, false, false, !tk_poti.omits_comments, !tk_poti.omits_aliases,
                            !tk_poti.is_absolute);
}

static inline bool tk_poti_setting(const char *name, bool otherwise)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) != 0 : otherwise;
}

// The same for standard output. Only this one heeds the environment.
static inline bool poti_init(void)
{
    return poti_init_custom(NULL, false, false, tk_poti_setting("POTI_WITH_COMMENTS", !tk_poti.omits_comments),
                            tk_poti_setting("POTI_WITH_ALIAS", !tk_poti.omits_aliases),
                            tk_poti_setting("POTI_RELATIVE_TIMESTAMPS", !tk_poti.is_absolute));
}

// Ends the trace, and reports any failure to write it. Another may be started.
static inline void poti_close(void)
{
    FILE *file = paje_file;
    bool has_failed;
    if (!file)
        return;
    paje_file = NULL;
    memset(&tk_poti.trace, 0, sizeof tk_poti.trace);
    has_failed = ferror(file) != 0;
    if ((file == stdout ? fflush(file) : fclose(file)) != 0 || has_failed)
        tk_compat_warn("the Paje trace could not be written whole");
}

// Writes a comment, if they are on. Each of its lines gets a `#`.
TK_COMPAT_PRINTF(1) static inline void poti_comment(const char *format, ...)
{
    va_list arguments;
    char *text, *at;
    int len;
    if (!paje_file || tk_poti.omits_comments)
        return;
    va_start(arguments, format);
    len = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (len < 0 || (text = (char *)malloc((size_t)len + 1)) == NULL) {
        tk_compat_warn("a comment could not be formatted, and is left out");
        return;
    }
    va_start(arguments, format);
    vsnprintf(text, (size_t)len + 1, format, arguments);
    va_end(arguments);
    flockfile(paje_file);
    fputs("# ", paje_file);
    for (at = text; *at; at++) {
        putc(*at, paje_file);
        if (at[0] == '\n' && at[1] != '\0' && at[1] != '#')
            fputs("# ", paje_file);
    }
    putc('\n', paje_file);
    funlockfile(paje_file);
    free(text);
}

// Defines a kind of record with `num_extras` extra fields, each a text such as "Size int". Returns the number for
// the poti_user functions. With no extra fields, it is also the definition that the other functions use.
static inline int poti_header_DeclareEvent(int type, int num_extras, ...)
{
    va_list extras;
    int number;
    if (type < 0 || type >= PAJE_FinalMarker) {
        tk_compat_warn("poti_header_DeclareEvent: %d is none of the PAJE_ constants", type);
        return -1;
    }
    if (!paje_file)
        return -1;
    va_start(extras, num_extras);
    flockfile(paje_file);
    number = tk_poti_define(type, num_extras, &extras);
    funlockfile(paje_file);
    va_end(extras);
    return number;
}

// Defines every kind of record, with the numbers that poti gives them.
static inline void poti_header(void)
{
    static const unsigned char order[PAJE_FinalMarker] = {
        PAJE_PushState,           PAJE_PopState,           PAJE_SetState,        PAJE_ResetState,
        PAJE_AddVariable,         PAJE_SubVariable,        PAJE_SetVariable,     PAJE_StartLink,
        PAJE_EndLink,             PAJE_NewEvent,           PAJE_CreateContainer, PAJE_DestroyContainer,
        PAJE_DefineContainerType, PAJE_DefineVariableType, PAJE_DefineStateType, PAJE_DefineEventType,
        PAJE_DefineLinkType,      PAJE_DefineEntityValue};
    int i;
    poti_comment("POTI_VERSION %s", POTI_VERSION);
    for (i = 0; i < PAJE_FinalMarker; i++)
        poti_header_DeclareEvent(order[i], 0);
}

#endif
