// Macros for recording, in C11 or C++11. With TK_NO_TRACE defined they evaluate nothing and need no library.
// MIT OR Apache-2.0.
//
//     static const tk_event_type *parsing;
//     TK_DECLARE(recorder, parsing, TK_EVENT_SPAN, "parse", {TK_TEXT, "file"}, {TK_U32, "bytes"});
//
//     TK_RECORD(parsing, path, size);
//     TK_RECORD_END(parsing);
//
// Give a TK_F32 field a float and a TK_F64 field a double. Pass a function as (uintptr_t)function.

#ifndef TRACEKIT_TRACE_H
#define TRACEKIT_TRACE_H

#include "../tracekit.h"

#ifdef TK_NO_TRACE
// Any other call or expression that tracing needs.
#define TK_TRACED(...) ((void)sizeof((void)(__VA_ARGS__), 0))
#else
#define TK_TRACED(...) ((void)(__VA_ARGS__))
#endif

// TK_DECLARE(recorder, variable, meaning, name, {kind, name}...). If it fails, the variable stays NULL, and
// recording with it does nothing.
#define TK_DECLARE(recorder, variable, meaning, ...) TK_DECLARE_(recorder, variable, meaning, __VA_ARGS__, {0, 0})

// TK_RECORD(variable, value...) and TK_RECORD_END(variable, value...).
#define TK_RECORD(...) TK_CALL_(tk_record, __VA_ARGS__)
#define TK_RECORD_END(...) TK_CALL_(tk_record_end, __VA_ARGS__)

// TK_SCOPE(variable, value...): a span with no end fields, up to the end of the block. Needs GCC or Clang.
#ifdef TK_NO_TRACE
#define TK_SCOPE(...) TK_RECORD(__VA_ARGS__)
#else
#define TK_SCOPE(...) \
    __attribute__((cleanup(tk_end_scope_), unused)) const tk_event_type *const TK_JOIN_(tk_scope_, __LINE__) = \
        TK_FIRST_(__VA_ARGS__, 0); \
    TK_RECORD(__VA_ARGS__)
#endif

// The rest serves the macros above.

#ifdef TK_NO_TRACE
#define TK_DECLARE_(recorder, variable, meaning, name, ...) TK_TRACED((void)(recorder), (void)(variable), name)
#define TK_CALL_(function, ...) TK_TRACED((void)(TK_FIRST_(__VA_ARGS__, 0)), TK_VALUES_(__VA_ARGS__) 0)
#define TK_EACH_(value) (void)(value),
#else
#define TK_DECLARE_(recorder, variable, meaning, name, ...) \
    do { \
        static const tk_declared_field tk_fields_[] = {__VA_ARGS__}; \
        const tk_declaration tk_declaration_ = { \
            sizeof(tk_declaration), name, tk_fields_, sizeof tk_fields_ / sizeof *tk_fields_ - 1, 0, 0, meaning, 0}; \
        (void)tk_recorder_declare(recorder, &tk_declaration_, &(variable)); \
    } while (0)
#define TK_CALL_(function, ...) \
    do { \
        const uint64_t tk_values_[] = {TK_VALUES_(__VA_ARGS__) 0}; \
        (void)function(TK_FIRST_(__VA_ARGS__, 0), tk_values_, sizeof tk_values_ / sizeof *tk_values_ - 1); \
    } while (0)
#define TK_EACH_(value) TK_VALUE_(value),

static inline void tk_end_scope_(const tk_event_type *const *type) { (void)tk_record_end(*type, 0, 0); }
#endif

static inline uint64_t tk_float_bits_(float value)
{
    union { float value; uint32_t bits; } both = {value};
    return both.bits;
}

static inline uint64_t tk_double_bits_(double value)
{
    union { double value; uint64_t bits; } both = {value};
    return both.bits;
}

#ifdef __cplusplus
#define TK_VALUE_(value) tk_value_(value)
extern "C++" {
static inline uint64_t tk_value_(float value) { return tk_float_bits_(value); }
static inline uint64_t tk_value_(double value) { return tk_double_bits_(value); }
template <class T> static inline uint64_t tk_value_(T *value) { return reinterpret_cast<uintptr_t>(value); }
template <class T> static inline uint64_t tk_value_(T value) { return static_cast<uint64_t>(value); }
}
#else
static inline uint64_t tk_signed_bits_(long long value) { return (uint64_t)value; }
static inline uint64_t tk_unsigned_bits_(unsigned long long value) { return value; }
static inline uint64_t tk_address_bits_(const volatile void *value) { return (uintptr_t)value; }
// The conditional promotes small integers and bit-fields, and turns an array into its address.
#define TK_VALUE_(value) \
    _Generic(1 ? (value) : 0, float: tk_float_bits_, double: tk_double_bits_, int: tk_signed_bits_, \
             long: tk_signed_bits_, long long: tk_signed_bits_, unsigned: tk_unsigned_bits_, \
             unsigned long: tk_unsigned_bits_, unsigned long long: tk_unsigned_bits_, default: tk_address_bits_)(value)
#endif

#define TK_FIRST_(first, ...) first
#define TK_PASTE_(a, b) a##b
#define TK_JOIN_(a, b) TK_PASTE_(a, b)
#define TK_NTH_(type, a, b, c, d, e, f, g, h, i, j, k, l, n, ...) n
#define TK_VALUES_(...) TK_JOIN_(TK_VALUES_, TK_NTH_(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0))(__VA_ARGS__)
#define TK_VALUES_0(type)
#define TK_VALUES_1(type, value) TK_EACH_(value)
#define TK_VALUES_2(type, value, ...) TK_EACH_(value) TK_VALUES_1(type, __VA_ARGS__)
#define TK_VALUES_3(type, value, ...) TK_EACH_(value) TK_VALUES_2(type, __VA_ARGS__)
#define TK_VALUES_4(type, value, ...) TK_EACH_(value) TK_VALUES_3(type, __VA_ARGS__)
#define TK_VALUES_5(type, value, ...) TK_EACH_(value) TK_VALUES_4(type, __VA_ARGS__)
#define TK_VALUES_6(type, value, ...) TK_EACH_(value) TK_VALUES_5(type, __VA_ARGS__)
#define TK_VALUES_7(type, value, ...) TK_EACH_(value) TK_VALUES_6(type, __VA_ARGS__)
#define TK_VALUES_8(type, value, ...) TK_EACH_(value) TK_VALUES_7(type, __VA_ARGS__)
#define TK_VALUES_9(type, value, ...) TK_EACH_(value) TK_VALUES_8(type, __VA_ARGS__)
#define TK_VALUES_10(type, value, ...) TK_EACH_(value) TK_VALUES_9(type, __VA_ARGS__)
#define TK_VALUES_11(type, value, ...) TK_EACH_(value) TK_VALUES_10(type, __VA_ARGS__)
#define TK_VALUES_12(type, value, ...) TK_EACH_(value) TK_VALUES_11(type, __VA_ARGS__)

#endif
