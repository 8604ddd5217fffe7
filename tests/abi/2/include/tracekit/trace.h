// Macros for recording, in C11 or C++11. With TK_NO_TRACE defined they evaluate nothing and need no library.
// MIT OR Apache-2.0.
//
//     static const tk_event_type *parsing;
//     TK_DECLARE(recorder, parsing, TK_EVENT_SPAN, "parse", {TK_TEXT, "file"}, {TK_U32, "bytes"});
//
//     TK_RECORD(parsing, path, size);
//     TK_RECORD_END(parsing);
//
// Give a TK_F32 field a float, a TK_F64 field a double and a TK_TEXT field a pointer. Pass a function as
// (uintptr_t)function. With values that do not fit, the trace shows a lost event instead.

#ifndef TRACEKIT_TRACE_H
#define TRACEKIT_TRACE_H

#include "../tracekit.h"

#ifdef TK_NO_TRACE
// Any other call or expression that tracing needs.
#define TK_TRACED(...) ((void)sizeof((void)(__VA_ARGS__), 0))
#else
#define TK_TRACED(...) ((void)(__VA_ARGS__))
#endif

// TK_DECLARE(recorder, variable, meaning, name, {kind, name}...). If there is no room for it, its events are counted
// as lost. If it is invalid, the variable stays NULL, and recording with it does nothing.
#define TK_DECLARE(recorder, variable, meaning, ...) \
    TK_DECLARE_(recorder, variable, meaning, ({0, 0}), __VA_ARGS__, {0, 0})

// Likewise for a span or flow whose end has fields: TK_DECLARE_WITH_END(..., meaning, ({kind, name}...), name, ...).
#define TK_DECLARE_WITH_END(recorder, variable, meaning, end_fields, ...) \
    TK_DECLARE_(recorder, variable, meaning, (TK_UNWRAP_ end_fields, {0, 0}), __VA_ARGS__, {0, 0})

// TK_RECORD(variable, value...) and TK_RECORD_END(variable, value...).
#define TK_RECORD(...) TK_CALL_(0u, __VA_ARGS__)
#define TK_RECORD_END(...) TK_CALL_(1u, __VA_ARGS__)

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
#define TK_DECLARE_(recorder, variable, meaning, end_fields, name, ...) \
    TK_TRACED((void)(recorder), (void)(variable), name)
#define TK_CALL_(is_end, ...) TK_TRACED((void)(TK_FIRST_(__VA_ARGS__, 0)), TK_EACH_(TK_IGNORED_, __VA_ARGS__) 0)
#define TK_IGNORED_(value, later) (void)(value),
#else
#define TK_DECLARE_(recorder, variable, meaning, end_fields, name, ...) \
    do { \
        static const tk_declared_field tk_fields_[] = {__VA_ARGS__}, tk_end_fields_[] = {TK_UNWRAP_ end_fields}; \
        const tk_declaration tk_declaration_ = {sizeof(tk_declaration), name, tk_fields_, TK_COUNT_(tk_fields_), \
                                                tk_end_fields_, TK_COUNT_(tk_end_fields_), meaning, 0}; \
        (void)tk_recorder_declare_counted(recorder, &tk_declaration_, &(variable)); \
    } while (0)
// A shape has a bit for an end, four bits of count, and two bits for the class of each value.
#define TK_CALL_(is_end, ...) \
    do { \
        const uint64_t tk_values_[] = {TK_EACH_(TK_LISTED_, __VA_ARGS__) 0}; \
        const uint32_t tk_shape_ = (uint32_t)(TK_EACH_(TK_CLASSED_, __VA_ARGS__) 0u) >> 2 * (12 - TK_COUNT_(tk_values_)) << 5 | \
                                   (uint32_t)TK_COUNT_(tk_values_) << 1 | is_end; \
        (void)TK_RECORD_AS_(TK_FIRST_(__VA_ARGS__, 0), tk_values_, tk_shape_); \
    } while (0)
#ifdef TK_HOSTED
#define TK_RECORD_AS_(type, values, shape) tk_record_checked(type, values, shape)
#else
// The compiler chooses, so firmware links the code for texts only if it passes a pointer, or more than five values.
#define TK_RECORD_AS_(type, values, shape) \
    (TK_COUNT_(values) > 5 || ((shape) & ~((shape) >> 1) & 0x2aa0u) != 0 ? (void)tk_record_checked(type, values, shape) \
     : TK_COUNT_(values) > 1 ? (void)tk_record_numbers(type, values, shape) \
     : ((shape) & 1u ? tk_record_end_number : tk_record_number)(type, shape, (uint32_t)values[0], (uint32_t)(values[0] >> 32)))
#endif
#define TK_LISTED_(value, later) TK_VALUE_(value),
#define TK_CLASSED_(value, later) TK_CLASS_(value) << 2 * (11 - later) |
#define TK_COUNT_(array) (sizeof array / sizeof *array - 1)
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
#define TK_CLASS_(value) (sizeof *tk_class_(value) - 1)
extern "C++" {
static inline uint64_t tk_value_(float value) { return tk_float_bits_(value); }
static inline uint64_t tk_value_(double value) { return tk_double_bits_(value); }
template <class T> static inline uint64_t tk_value_(T *value) { return reinterpret_cast<uintptr_t>(value); }
template <class T> static inline uint64_t tk_value_(T value) { return static_cast<uint64_t>(value); }
static inline uint64_t tk_value_(decltype(nullptr)) { return 0; }
template <class T> char (*tk_class_(T))[1];
template <class T> char (*tk_class_(T *))[2];
char (*tk_class_(decltype(nullptr)))[2];
char (*tk_class_(float))[3];
char (*tk_class_(double))[4];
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
#define TK_CLASS_(value) \
    _Generic(1 ? (value) : 0, float: 2u, double: 3u, int: 0u, long: 0u, long long: 0u, unsigned: 0u, \
             unsigned long: 0u, unsigned long long: 0u, default: 1u)
#endif

#define TK_UNWRAP_(...) __VA_ARGS__
#define TK_FIRST_(first, ...) first
#define TK_PASTE_(a, b) a##b
#define TK_JOIN_(a, b) TK_PASTE_(a, b)
#define TK_NTH_(type, a, b, c, d, e, f, g, h, i, j, k, l, n, ...) n
// action(value, how many come after it) for each value.
#define TK_EACH_(action, ...) \
    TK_JOIN_(TK_EACH_, TK_NTH_(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0))(action, __VA_ARGS__)
#define TK_EACH_0(action, type)
#define TK_EACH_1(action, type, value) action(value, 0)
#define TK_EACH_2(action, type, value, ...) action(value, 1) TK_EACH_1(action, type, __VA_ARGS__)
#define TK_EACH_3(action, type, value, ...) action(value, 2) TK_EACH_2(action, type, __VA_ARGS__)
#define TK_EACH_4(action, type, value, ...) action(value, 3) TK_EACH_3(action, type, __VA_ARGS__)
#define TK_EACH_5(action, type, value, ...) action(value, 4) TK_EACH_4(action, type, __VA_ARGS__)
#define TK_EACH_6(action, type, value, ...) action(value, 5) TK_EACH_5(action, type, __VA_ARGS__)
#define TK_EACH_7(action, type, value, ...) action(value, 6) TK_EACH_6(action, type, __VA_ARGS__)
#define TK_EACH_8(action, type, value, ...) action(value, 7) TK_EACH_7(action, type, __VA_ARGS__)
#define TK_EACH_9(action, type, value, ...) action(value, 8) TK_EACH_8(action, type, __VA_ARGS__)
#define TK_EACH_10(action, type, value, ...) action(value, 9) TK_EACH_9(action, type, __VA_ARGS__)
#define TK_EACH_11(action, type, value, ...) action(value, 10) TK_EACH_10(action, type, __VA_ARGS__)
#define TK_EACH_12(action, type, value, ...) action(value, 11) TK_EACH_11(action, type, __VA_ARGS__)

#ifndef TK_NO_TRACE
static inline void tk_end_scope_(const tk_event_type *const *type) { TK_RECORD_END(*type); }
#endif

#endif
