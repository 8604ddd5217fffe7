/* A ring whose types of event are constants in flash, for libtracekit-core. The compiler checks and encodes them, so the
 * program links no code for declaring, and they take no RAM. MIT OR Apache-2.0.
 *
 *     #define EVENTS(X) \
 *         X(level, TK_EVENT_COUNTER, "level", (TK_U32, "value")) \
 *         X(filtering, TK_EVENT_SPAN, "filter")
 *     TK_CONSTANT_RING(ring, 2048, 0, EVENTS);
 *
 *     tk_recorder_init_constant(&ring, &options, &recorder);
 *     TK_RECORD(level, 7);
 *
 * Each entry is a variable, a meaning, a name and up to five fields. Names are literals, and "" has each event named by its
 * first value. A span's end has no fields, and a flow's has the first. Other files reach a type through
 * `extern const tk_event_type *const level;`. A RAM dump has no copy of the names, so it is read with the ELF file. */

#ifndef TRACEKIT_CONSTANT_H
#define TRACEKIT_CONSTANT_H

#include "trace.h"

#ifdef TK_HOSTED
#error "tracekit/constant.h needs TK_FREESTANDING"
#endif

// Defines `ring`, its memory and the types of `list`, at most once in a file. `declaration_bytes` is the room for names,
// and for any further declarations; 0 is none. Attributes in front of the macro go to the memory, which must
// be zeros if events may come before tk_recorder_init_constant.
#define TK_CONSTANT_RING(ring, buffer_bytes, declaration_bytes, list) \
    static uint64_t tk_memory_[(TK_RING_OVERHEAD_ + (buffer_bytes) + (declaration_bytes) + 7) / 8] __attribute__((aligned(8))); \
    enum { tk_no_type_, list(TK_NUMBERS_) tk_type_count_ }; \
    list(TK_HANDLES_) \
    static const struct { \
        TK_PART_(tk_start_, 6, "tracekit\0") \
        list(TK_PARTS_) \
    } tk_descriptions_ = { \
        {{TK_PART_HEAD_(16381, 0117777, 6, "tracekit\0"), 1, TK_TWO_BYTES_(16352), TK_TWO_BYTES_(16381), 0}, "tracekit\0"}, \
        list(TK_DESCRIBED_)}; \
    TK_REQUIRE_((buffer_bytes) >= 64 && (buffer_bytes) <= 1L << 30 && tk_type_count_ <= 16352, "a ring has 64 bytes to 1 GB"); \
    static const tk_constant_ring ring = {tk_memory_, buffer_bytes, declaration_bytes, (const uint8_t *)&tk_descriptions_, \
                                          sizeof tk_descriptions_, tk_type_count_ - 1}

// The rest serves that macro. What it makes is part of the library's interface.

struct tk_constant_type_ {
    void *recorder;
    uint32_t descriptor;
    uint8_t words, wide, count, texts;
    uint32_t more_kinds, shape_mask, shape;
    const struct tk_constant_type_ *end;
};

#ifdef __cplusplus
#define TK_REQUIRE_ static_assert
#else
#define TK_REQUIRE_ _Static_assert
#endif

// action(variable, position, kind, name) for each field that follows the name.
#define TK_FIELDS_(action, variable, ...) \
    TK_JOIN_(TK_FIELDS_, TK_FIELD_COUNT_(__VA_ARGS__))(action, variable, __VA_ARGS__, 0)
#define TK_FIELD_COUNT_(...) TK_NTH_(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0)
#define TK_FIELD_(action, variable, position, field) TK_APPLY_(action, variable, position, TK_UNWRAP_ field)
#define TK_APPLY_(action, ...) action(__VA_ARGS__)
#define TK_FIELDS_0(action, variable, ...)
#define TK_FIELDS_1(action, variable, name, a, ...) TK_FIELD_(action, variable, 0, a)
#define TK_FIELDS_2(action, variable, name, a, b, ...) TK_FIELDS_1(action, variable, name, a, 0) TK_FIELD_(action, variable, 1, b)
#define TK_FIELDS_3(action, variable, name, a, b, c, ...) \
    TK_FIELDS_2(action, variable, name, a, b, 0) TK_FIELD_(action, variable, 2, c)
#define TK_FIELDS_4(action, variable, name, a, b, c, d, ...) \
    TK_FIELDS_3(action, variable, name, a, b, c, 0) TK_FIELD_(action, variable, 3, d)
#define TK_FIELDS_5(action, variable, name, a, b, c, d, e, ...) \
    TK_FIELDS_4(action, variable, name, a, b, c, d, 0) TK_FIELD_(action, variable, 4, e)
// Likewise for the first field alone, or for a stand-in if there is none.
#define TK_FIRST_FIELD_(action, variable, ...) TK_FIELDS_1_OF_(action, variable, __VA_ARGS__, (TK_U8, ""), 0)
#define TK_FIELDS_1_OF_(...) TK_FIELDS_1(__VA_ARGS__)

// The rastro kind that carries a field, or 0.
#define TK_STORED_(kind) \
    ((kind) == TK_U8 || (kind) == TK_I8 ? 6u : (kind) == TK_U16 || (kind) == TK_I16 ? 5u : (kind) == TK_U32 || (kind) == TK_I32 ? 7u \
     : (kind) == TK_U64 || (kind) == TK_I64 || (kind) == TK_POINTER || (kind) == TK_CODE ? 4u \
     : (kind) == TK_F32 ? 3u : (kind) == TK_F64 ? 2u : (kind) == TK_TEXT ? 1u : 0u)
#define TK_IS_WIDE_(kind) (TK_STORED_(kind) == 4u || TK_STORED_(kind) == 2u)
#define TK_KINDS_(variable, position, kind, name) | TK_STORED_(kind) << (14 + 3 * position) | (uint32_t)((kind) == TK_TEXT) << 31
#define TK_WORDS_(variable, position, kind, name) + ((kind) != TK_TEXT) + TK_IS_WIDE_(kind)
#define TK_WIDE_(variable, position, kind, name) + (TK_IS_WIDE_(kind) << position)
#define TK_ONE_(variable, position, kind, name) + 1
#define TK_TEXTS_(variable, position, kind, name) + ((kind) == TK_TEXT)
#define TK_INTEGERS_(variable, position, kind, name) + ((uint32_t)(TK_STORED_(kind) >= 4u) << (5 + 2 * position))
#define TK_CLASSES_(variable, position, kind, name) \
    + 2u + (((kind) == TK_TEXT ? 1u : (kind) == TK_F32 ? 2u : (kind) == TK_F64 ? 3u : 0u) << (5 + 2 * position))
#define TK_IS_VALID_(variable, position, kind, name) && TK_STORED_(kind) != 0 && sizeof name <= 100

#define TK_NUMBERS_(variable, ...) tk_type_of_##variable, tk_end_of_##variable,
// `is_used` is 0 or 1, and with 0 there are no fields.
#define TK_HANDLE_(number, is_used, each, end, ...) \
    {tk_memory_, (uint32_t)(number) + (is_used) * (0u each(TK_KINDS_, , __VA_ARGS__)), \
     3 + (is_used) * (0 each(TK_WORDS_, , __VA_ARGS__)), (is_used) * (0 each(TK_WIDE_, , __VA_ARGS__)), \
     (is_used) * (0 each(TK_ONE_, , __VA_ARGS__)), (is_used) * (0 each(TK_TEXTS_, , __VA_ARGS__)), 0, \
     ~(1u + (is_used) * (0u each(TK_INTEGERS_, , __VA_ARGS__))), (is_used) * (0u each(TK_CLASSES_, , __VA_ARGS__)), end}
#define TK_HANDLES_(variable, meaning, ...) \
    TK_REQUIRE_(sizeof TK_FIRST_(__VA_ARGS__, 0) <= 100 TK_FIELDS_(TK_IS_VALID_, , __VA_ARGS__), \
                "a name has up to 99 bytes, and a field a kind from TK_U8 to TK_CODE"); \
    TK_REQUIRE_(TK_MAKES_SENSE_(meaning, sizeof TK_FIRST_(__VA_ARGS__, 0) > 1, TK_FIELD_COUNT_(__VA_ARGS__), \
                                0 TK_FIELDS_(TK_TEXTS_, , __VA_ARGS__), 0u TK_FIELDS_(TK_INTEGERS_, , __VA_ARGS__)), \
                "an event needs a name or a field, a counter a name and a number, and a flow a name and an integer first"); \
    static const struct tk_constant_type_ tk_end_handle_of_##variable = \
        TK_HANDLE_(tk_end_of_##variable, (meaning) == TK_EVENT_FLOW, TK_FIRST_FIELD_, 0, __VA_ARGS__); \
    static const struct tk_constant_type_ tk_handle_of_##variable = \
        TK_HANDLE_(tk_type_of_##variable, 1, TK_FIELDS_, \
                   (meaning) == TK_EVENT_SPAN || (meaning) == TK_EVENT_FLOW ? &tk_end_handle_of_##variable : 0, __VA_ARGS__); \
    extern const tk_event_type *const variable; \
    const tk_event_type *const variable = (const tk_event_type *)(const void *)&tk_handle_of_##variable;
#define TK_MAKES_SENSE_(meaning, has_name, count, texts, integers) \
    ((meaning) == TK_EVENT_COUNTER ? (has_name) && (texts) < (count) \
     : (meaning) == TK_EVENT_FLOW  ? (has_name) && ((integers) & 32u) != 0 \
                                   : ((meaning) == TK_EVENT_INSTANT || (meaning) == TK_EVENT_SPAN) && ((has_name) || (count) > 0))

// The descriptions, as docs/formats.md has them. Kinds are in octal, the first lowest.
#define TK_PART_(member, number_bytes, name) struct { uint8_t head[8 + number_bytes]; char text[sizeof name]; } member;
#define TK_TWO_BYTES_(number) (uint8_t)((number) % 128 + 128), (uint8_t)((number) / 128)
#define TK_PART_HEAD_(type, kinds, number_bytes, name) \
    8 + number_bytes + sizeof name, 0, 0, TK_TWO_BYTES_(type), kinds % 64 * 2 + 128, kinds / 64 % 128 + 128, kinds / 8192
#define TK_FIELD_PART_(variable, position, kind, name) TK_PART_(tk_field_##position##_of_##variable, 4, name)
#define TK_END_FIELD_PART_(variable, position, kind, name) TK_PART_(tk_end_field_of_##variable, 4, name)
#define TK_PARTS_(variable, meaning, ...) \
    TK_PART_(tk_declaration_of_##variable, 5, TK_FIRST_(__VA_ARGS__, 0)) \
    TK_FIELDS_(TK_FIELD_PART_, variable, __VA_ARGS__) TK_JOIN_(TK_IF_, meaning)(TK_FIRST_FIELD_(TK_END_FIELD_PART_, variable, __VA_ARGS__))
#define TK_FIELD_BYTES_(number, position, kind, name) \
    {{TK_PART_HEAD_(16379, 01665, 4, name), TK_TWO_BYTES_(number), position, kind}, name},
#define TK_DESCRIBED_(variable, meaning, ...) \
    {{TK_PART_HEAD_(16380, 016665, 5, TK_FIRST_(__VA_ARGS__, 0)), TK_TWO_BYTES_(tk_type_of_##variable), meaning, \
      TK_FIELD_COUNT_(__VA_ARGS__), (meaning) == TK_EVENT_FLOW}, TK_FIRST_(__VA_ARGS__, 0)}, \
    TK_FIELDS_(TK_FIELD_BYTES_, tk_type_of_##variable, __VA_ARGS__) \
    TK_JOIN_(TK_IF_, meaning)(TK_FIRST_FIELD_(TK_FIELD_BYTES_, tk_end_of_##variable, __VA_ARGS__))
// By the meanings' numbers: only a flow has a field at its end.
#define TK_IF_1(...)
#define TK_IF_2(...)
#define TK_IF_3(...)
#define TK_IF_4(...) __VA_ARGS__

#endif
