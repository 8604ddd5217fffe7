// Part of rastro.h: writes the C source of functions that record events with fields. MIT OR Apache-2.0.
//
// A signature is a string with a letter for each field. For "is" there is the macro rst_event_is(type, i0, s0), the
// function rst_event_is_ptr that takes a buffer, and rst_event_is_f_ for Fortran.

#ifndef TK_RASTRO_GENERATE_H
#define TK_RASTRO_GENERATE_H

#include "tk_compat.h"
#include <string.h>

// The letters in the order that fields are stored.
#define TK_RST_LETTERS "dlfiwcs"

struct tk_rst_kind {
    unsigned code;
    const char *c_type, *fortran_type;
};

static inline const struct tk_rst_kind *tk_rst_kind_of(char letter)
{
    static const struct tk_rst_kind kinds[] = {
        {2, "double", "double"},     {4, "u_int64_t", "int64_t"}, {3, "float", "float"},
        {7, "u_int32_t", "int32_t"}, {5, "u_int16_t", "int16_t"}, {6, "u_int8_t", "int8_t"},
        {1, "const char *", "const char"}};
    const char *letters = TK_RST_LETTERS;
    return &kinds[strchr(letters, letter) - letters];
}

// Source text, which goes to `file` or else to `text`.
struct tk_rst_source {
    FILE *file;
    char *text;
    int capacity, len, has_failed;
};

TK_COMPAT_PRINTF(2) static inline void tk_rst_emit(struct tk_rst_source *out, const char *format, ...)
{
    int room = out->len < out->capacity ? out->capacity - out->len : 0, len;
    va_list arguments;
    va_start(arguments, format);
    if (out->file)
        len = vfprintf(out->file, format, arguments);
    else
        len = vsnprintf(room ? out->text + out->len : NULL, (size_t)room, format, arguments);
    va_end(arguments);
    if (len < 0)
        out->has_failed = 1;
    else
        out->len += len;
}

static inline struct tk_rst_source tk_rst_source_for(FILE *file, char *text, int capacity)
{
    struct tk_rst_source out = {NULL, NULL, 0, 0, 0};
    out.file = file;
    out.text = text;
    out.capacity = capacity;
    return out;
}

static inline int tk_rst_is_signature(const char *letters)
{
    return letters[strspn(letters, TK_RST_LETTERS)] == 0;
}

enum tk_rst_list { TK_RST_NAMES, TK_RST_C_PARAMETERS, TK_RST_FORTRAN_PARAMETERS, TK_RST_FORTRAN_ARGUMENTS };

// Emits `before`, and then the fields up to a closing parenthesis.
static inline void tk_rst_emit_list(struct tk_rst_source *out, const char *before, const char *letters,
                                    enum tk_rst_list list)
{
    const char *letter, *earlier;
    tk_rst_emit(out, "%s", before);
    for (letter = letters; *letter; letter++) {
        const struct tk_rst_kind *kind = tk_rst_kind_of(*letter);
        int number = 0;
        for (earlier = letters; earlier < letter; earlier++)
            number += *earlier == *letter;
        tk_rst_emit(out, ", ");
        if (list == TK_RST_C_PARAMETERS)
            tk_rst_emit(out, "%s%s", kind->c_type, *letter == 's' ? "" : " ");
        else if (list == TK_RST_FORTRAN_PARAMETERS)
            tk_rst_emit(out, "%s *", kind->fortran_type);
        else if (list == TK_RST_FORTRAN_ARGUMENTS && *letter != 's')
            tk_rst_emit(out, "(%s)*", kind->c_type);
        tk_rst_emit(out, "%c%d", *letter, number);
    }
    tk_rst_emit(out, ")");
}

static inline void tk_rst_emit_head(struct tk_rst_source *out, const char *letters, int is_fortran)
{
    tk_rst_emit(out, "void rst_event_%s", letters);
    if (is_fortran)
        tk_rst_emit_list(out, "_f_(int16_t *type", letters, TK_RST_FORTRAN_PARAMETERS);
    else
        tk_rst_emit_list(out, "_ptr(rst_buffer_t *ptr, u_int16_t type", letters, TK_RST_C_PARAMETERS);
}

static inline void tk_rst_emit_declarations(struct tk_rst_source *out, const char *letters)
{
    tk_rst_emit_head(out, letters, 0);
    tk_rst_emit(out, ";\n");
    tk_rst_emit_head(out, letters, 1);
    tk_rst_emit(out, ";\n#define rst_event_%s", letters);
    tk_rst_emit_list(out, "(type", letters, TK_RST_NAMES);
    tk_rst_emit(out, " rst_event_%s", letters);
    tk_rst_emit_list(out, "_ptr(RST_PTR, type", letters, TK_RST_NAMES);
    tk_rst_emit(out, "\n\n");
}

static inline void tk_rst_emit_word(struct tk_rst_source *out, unsigned long word, int bits)
{
    if (bits == 16)
        tk_rst_emit(out, "    rst_startevent(ptr, (u_int32_t)type << 18 | 0x%lxu);\n", word);
    else
        tk_rst_emit(out, "    RST_PUT(ptr, u_int32_t, 0x%lxu);\n", word);
}

static inline void tk_rst_emit_definitions(struct tk_rst_source *out, const char *letters)
{
    const char *kind, *letter;
    unsigned long word = 0;
    int bits = 16, shift = 16, number;
    tk_rst_emit_head(out, letters, 0);
    tk_rst_emit(out, "\n{\n");
    for (kind = TK_RST_LETTERS; *kind; kind++) {
        for (letter = letters; (letter = strchr(letter, *kind)) != NULL; letter++) {
            if (shift == 0) {
                tk_rst_emit_word(out, word, bits);
                word = 0;
                bits = shift = 28;
            }
            shift -= 4;
            word |= (unsigned long)tk_rst_kind_of(*kind)->code << shift;
        }
    }
    tk_rst_emit_word(out, word | 2ul << bits, bits);
    for (kind = TK_RST_LETTERS; *kind; kind++) {
        for (number = 0, letter = letters; (letter = strchr(letter, *kind)) != NULL; letter++, number++) {
            if (*kind == 's')
                tk_rst_emit(out, "    RST_PUT_STR(ptr, s%d);\n", number);
            else
                tk_rst_emit(out, "    RST_PUT(ptr, %s, %c%d);\n", tk_rst_kind_of(*kind)->c_type, *kind, number);
        }
    }
    tk_rst_emit(out, "    rst_endevent(ptr);\n}\n\n");
    tk_rst_emit_head(out, letters, 1);
    tk_rst_emit(out, "\n{\n    rst_event_%s", letters);
    tk_rst_emit_list(out, "_ptr(RST_PTR, (u_int16_t)*type", letters, TK_RST_FORTRAN_ARGUMENTS);
    tk_rst_emit(out, ";\n}\n\n");
}

// Emits the source file that includes `header_name`, or with NULL that header.
static inline int tk_rst_emit_file(struct tk_rst_source *out, char *signatures[], int count, const char *header_name)
{
    const char *init = "void rst_init_f_(int64_t *id1, int64_t *id2)", *finalize = "void rst_finalize_f_(void)";
    int i;
    tk_rst_emit(out, "/* Made by rst_generate, which overwrites any changes. */\n\n");
    if (header_name)
        tk_rst_emit(out, "#include \"%s\"\n\n", header_name);
    else
        tk_rst_emit(out, "#ifndef RST_GENERATED_H\n#define RST_GENERATED_H\n\n#include <rastro.h>\n\n");
    for (i = 0; i < count; i++) {
        if (!tk_rst_is_signature(signatures[i]))
            tk_compat_warn("\"%s\" is left out: a field's letter is one of " TK_RST_LETTERS, signatures[i]);
        else if (header_name)
            tk_rst_emit_definitions(out, signatures[i]);
        else
            tk_rst_emit_declarations(out, signatures[i]);
    }
    if (header_name)
        tk_rst_emit(out, "%s\n{\n    rst_init((u_int64_t)*id1, (u_int64_t)*id2);\n}\n\n%s\n{\n    rst_finalize();\n}\n",
                    init, finalize);
    else
        tk_rst_emit(out, "%s;\n%s;\n\n#endif\n", init, finalize);
    return out->len;
}

// These four write as much as fits, and return the length of the whole text, like snprintf. The first two take
// one signature, and return -1 if it has an unknown letter.
static inline int rst_generate_function_header(char *types, char *header, int header_len)
{
    struct tk_rst_source out = tk_rst_source_for(NULL, header, header_len);
    if (!tk_rst_is_signature(types))
        return -1;
    tk_rst_emit_declarations(&out, types);
    return out.len;
}

static inline int rst_generate_function_implementation(char *types, char *implem, int implem_len)
{
    struct tk_rst_source out = tk_rst_source_for(NULL, implem, implem_len);
    if (!tk_rst_is_signature(types))
        return -1;
    tk_rst_emit_definitions(&out, types);
    return out.len;
}

static inline int rst_generate_header(char *types[], int types_len, char *header, int header_len)
{
    struct tk_rst_source out = tk_rst_source_for(NULL, header, header_len);
    return tk_rst_emit_file(&out, types, types_len, NULL);
}

static inline int rst_generate_functions(char *types[], int types_len, char *implem, int implem_len,
                                         char *header_filename)
{
    struct tk_rst_source out = tk_rst_source_for(NULL, implem, implem_len);
    return tk_rst_emit_file(&out, types, types_len, header_filename);
}

// Writes both files. Returns 0, or 1 if writing failed.
static inline int rst_generate(char *types[], int types_len, FILE *header, FILE *implem, char *header_name)
{
    struct tk_rst_source declarations = tk_rst_source_for(header, NULL, 0);
    struct tk_rst_source definitions = tk_rst_source_for(implem, NULL, 0);
    tk_rst_emit_file(&declarations, types, types_len, NULL);
    tk_rst_emit_file(&definitions, types, types_len, header_name);
    return declarations.has_failed || definitions.has_failed || fflush(header) != 0 || fflush(implem) != 0;
}

#endif
