// Part of poti.h: the shared state, and how definitions and records are spelled. MIT OR Apache-2.0.
//
// Lines go straight to a stdio stream, not through a tk_timeline. Programs choose their own aliases, link keys and
// event numbers, print their own lines in between, and ask the stream for its position.

#ifndef TK_POTI_LINES_H
#define TK_POTI_LINES_H

#include "tk_compat.h"
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#else
// Strict ISO C hides these.
extern void flockfile(FILE *), funlockfile(FILE *);
#endif

typedef enum {
    PAJE_DefineContainerType,
    PAJE_DefineVariableType,
    PAJE_DefineStateType,
    PAJE_DefineEventType,
    PAJE_DefineLinkType,
    PAJE_DefineEntityValue,
    PAJE_CreateContainer,
    PAJE_DestroyContainer,
    PAJE_SetVariable,
    PAJE_AddVariable,
    PAJE_SubVariable,
    PAJE_SetState,
    PAJE_PushState,
    PAJE_PopState,
    PAJE_ResetState,
    PAJE_StartLink,
    PAJE_EndLink,
    PAJE_NewEvent,
    PAJE_FinalMarker
} e_event_type;

// The output, or NULL. Programs declare this name themselves to reach it. Its lock guards `tk_poti.trace`.
extern FILE *paje_file;
TK_COMPAT_SHARED FILE *paje_file;

// All zeros is the default.
struct tk_poti_state {
    bool omits_comments, omits_aliases, is_absolute;
    struct {
        bool has_origin;
        double origin;
        int definitions;
        // By kind: 1 more than the number of its definition without extra fields, or 0.
        int plain[PAJE_FinalMarker];
        // By the number of a definition: how many extra fields it has.
        unsigned char extras[1024];
    } trace;
};
extern struct tk_poti_state tk_poti;
TK_COMPAT_SHARED struct tk_poti_state tk_poti;

// A kind of record. Each letter of `fields` stands for a line of tk_poti_field_line.
struct tk_poti_kind {
    const char *name, *fields;
};

static inline const struct tk_poti_kind *tk_poti_kind_of(int kind)
{
    static const struct tk_poti_kind kinds[PAJE_FinalMarker] = {
        {"DefineContainerType", "atn"}, {"DefineVariableType", "atnr"}, {"DefineStateType", "atn"},
        {"DefineEventType", "atn"},     {"DefineLinkType", "atSEn"},    {"DefineEntityValue", "atnr"},
        {"CreateContainer", "@actn"},   {"DestroyContainer", "@tn"},    {"SetVariable", "@ct#"},
        {"AddVariable", "@ct#"},        {"SubVariable", "@ct#"},        {"SetState", "@ctv"},
        {"PushState", "@ctv"},          {"PopState", "@ct"},            {"ResetState", "@ct"},
        {"StartLink", "@ctsvk"},        {"EndLink", "@ctevk"},          {"NewEvent", "@ctv"}};
    return &kinds[kind];
}

static inline const char *tk_poti_field_line(char letter)
{
    switch (letter) {
    case '@': return "Time date";
    case '#': return "Value double";
    case 'a': return "Alias string";
    case 'c': return "Container string";
    case 'e': return "EndContainer string";
    case 'E': return "EndContainerType string";
    case 'k': return "Key string";
    case 'n': return "Name string";
    case 'r': return "Color color";
    case 's': return "StartContainer string";
    case 'S': return "StartContainerType string";
    case 't': return "Type string";
    default: return "Value string";
    }
}

// Writes an event definition to the locked stream, and returns its number.
static inline int tk_poti_define(int kind, int count, va_list *extras)
{
    int number = tk_poti.trace.definitions++, i;
    const char *letter;
    fprintf(paje_file, "%%EventDef Paje%s %d\n", tk_poti_kind_of(kind)->name, number);
    for (letter = tk_poti_kind_of(kind)->fields; *letter; letter++)
        if (*letter != 'a' || !tk_poti.omits_aliases)
            fprintf(paje_file, "%%       %s\n", tk_poti_field_line(*letter));
    for (i = 0; i < count; i++)
        fprintf(paje_file, "%%       %s\n", va_arg(*extras, const char *));
    fputs("%EndEventDef\n", paje_file);
    if (count <= 0)
        tk_poti.trace.plain[kind] = number + 1;
    if (number < (int)sizeof tk_poti.trace.extras)
        tk_poti.trace.extras[number] = (unsigned char)count;
    return number;
}

// Writes a number with a decimal point, whatever the locale. With `is_exact`, digits are added if it needs them.
static inline void tk_poti_number(double number, int decimals, bool is_exact)
{
    char text[352], *to = text;
    const char *from;
    snprintf(text, sizeof text, " %.*f", decimals, number);
    if (is_exact && strtod(text, NULL) != number)
        snprintf(text, sizeof text, " %.17g", number);
    for (from = text; *from; from++) {
        if ((*from >= '0' && *from <= '9') || strchr(" +-einfa", *from))
            *to++ = *from;
        else if (to[-1] != '.')
            *to++ = '.';
    }
    fwrite(text, 1, (size_t)(to - text), paje_file);
}

static inline bool tk_poti_is_bare(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
           c == '-' || c == '/' || c == '$';
}

// Writes a text as one field. Paje has no escapes, so what would end the field or the line is shown as \xNN.
static inline void tk_poti_text(const char *text)
{
    size_t len, bare = 0;
    text = !text ? "(null)" : !*text || strcmp(text, "\"\"") == 0 ? "(empty)" : text;
    while (tk_poti_is_bare(text[bare]))
        bare++;
    len = bare + strlen(text + bare);
    putc(' ', paje_file);
    // poti leaves most fields unquoted, so programs bring their own quotes.
    if (bare == len || (text[0] == '"' && text[len - 1] == '"' && strcspn(text + 1, "\"\n\r") + 2 == len)) {
        fwrite(text, 1, len, paje_file);
        return;
    }
    putc('"', paje_file);
    for (; *text; text++) {
        if (*text == '"' || *text == '\n' || *text == '\r')
            fprintf(paje_file, "\\x%02x", (unsigned)*text);
        else
            putc(*text, paje_file);
    }
    putc('"', paje_file);
}

// In place of a definition's number: the one without extra fields, which is written first if need be.
#define TK_POTI_PLAIN (-1)

// Writes one record. After `extras` come its time or amount as doubles and its texts, in the order of its fields.
static inline void tk_poti_record(int kind, int number, int count, va_list *extras, ...)
{
    const char *letter, *texts[5], *name = NULL;
    double time = 0, amount = 0;
    int i, text_count = 0;
    bool are_fields;
    va_list values;
    if (!paje_file)
        return;
    va_start(values, extras);
    for (letter = tk_poti_kind_of(kind)->fields; *letter; letter++) {
        if (*letter == '@')
            time = va_arg(values, double);
        else if (*letter == '#')
            amount = va_arg(values, double);
        else
            name = texts[text_count++] = va_arg(values, const char *);
        if (*letter == 'r')
            name = texts[text_count - 2];
    }
    va_end(values);

    flockfile(paje_file);
    if (number == TK_POTI_PLAIN)
        number = tk_poti.trace.plain[kind] ? tk_poti.trace.plain[kind] - 1 : tk_poti_define(kind, 0, NULL);
    fprintf(paje_file, "%d", number);
    for (i = 0, letter = tk_poti_kind_of(kind)->fields; *letter; letter++) {
        if (*letter == '@') {
            if (!tk_poti.is_absolute && !tk_poti.trace.has_origin) {
                tk_poti.trace.has_origin = true;
                tk_poti.trace.origin = time;
            }
            tk_poti_number(tk_poti.is_absolute ? time : time - tk_poti.trace.origin, 9, false);
        } else if (*letter == '#') {
            tk_poti_number(amount, 6, true);
        } else {
            const char *text = texts[i++];
            // What has no alias is referred to by its name.
            if (*letter != 'a' || !tk_poti.omits_aliases)
                tk_poti_text(*letter == 'a' && !text ? name : text);
        }
    }
    // Unless there is a text for each declared field, the program has laid out the rest of the line itself.
    are_fields = number >= 0 && number < tk_poti.trace.definitions &&
                 (number >= (int)sizeof tk_poti.trace.extras || tk_poti.trace.extras[number] == count);
    for (i = 0; i < count; i++) {
        const char *text = va_arg(*extras, const char *);
        if (are_fields || !text)
            tk_poti_text(text);
        else
            fprintf(paje_file, " %s", text);
    }
    putc('\n', paje_file);
    funlockfile(paje_file);
}

#ifdef __cplusplus
}
#endif

#endif
