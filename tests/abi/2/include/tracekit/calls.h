/* Tracing of a C library's calls: the macros that `tracekit instrument` writes. MIT OR Apache-2.0.
 *
 *     int sum(const int *values, size_t count, long *total)
 *     {
 *         TK_TRACE_CALL(sum, TK_AS_ARRAY(values, count), count, total);
 *
 * Link with libtracekit, and run with TRACEKIT_CALLS=trace or TRACEKIT_CALLS=record=DIRECTORY.
 *
 * With TK_NO_TRACE defined, and in anything but hosted C from GCC or Clang, the macros leave no code and need no
 * library. This header includes none of the system's, so it may come before feature macros such as _GNU_SOURCE.
 */

#ifndef TRACEKIT_CALLS_H
#define TRACEKIT_CALLS_H

#ifdef __GNUC__
#pragma GCC system_header
#endif

#if defined(__GNUC__) && __STDC_HOSTED__ && !defined(__cplusplus) && !defined(TK_NO_TRACE)
#define TK_C_ENABLED_
#include "calls/lists.h"
#include "calls/types.h"

/* TK_TRACE_CALL(function, parameter...): the first line of a function, with all its parameters, up to 31.
 * While tracing is on, the function calls itself from here and so learns its result, however it returns. */
#define TK_TRACE_CALL(...) \
    TK_C_CALL_(TK_C_SUBJECT_(__VA_ARGS__), TK_C_ALL_BUT_FIRST_(~ TK_C_EACH_(TK_C_NAME_, __VA_ARGS__)), __VA_ARGS__)

/* TK_TRACE_ENTER(result, parameter...): for a function that cannot call itself, such as a variadic one. `result`
 * is its type or an expression of that type, and each return is written `return TK_TRACE_RESULT(value);`. */
#define TK_TRACE_ENTER(...) TK_C_SCOPE_(((__typeof__(TK_C_SUBJECT_(__VA_ARGS__))(*)(void))0)(), __VA_ARGS__)
#define TK_TRACE_RESULT(...) \
    __extension__({ \
        tk_result_type_ tk_result_ = TK_C_OR_ZERO_((__VA_ARGS__)); \
        tk_scope_.tk_type_ = tk_type_code_; \
        tk_scope_.tk_bits_ = TK_C_BITS_(tk_result_); \
        TK_C_OR_VOID_(tk_result_); \
    })

/* Hints, around a parameter, or around the first argument for the result. They may be nested. */

/* What it points to is shown before the call, after it, or both. */
#define TK_AS_IN(item) TK_C_HINT_(1, TK_C_PARTS_(item))
#define TK_AS_OUT(item) TK_C_HINT_(2, TK_C_PARTS_(item))
#define TK_AS_INOUT(item) TK_C_HINT_(3, TK_C_PARTS_(item))
/* It points to text that ends at a NUL. */
#define TK_AS_STRING(item) TK_C_HINT_(4, TK_C_PARTS_(item))
/* A number in hex, or a pointer that is not read. */
#define TK_AS_HEX(item) TK_C_HINT_(8, TK_C_PARTS_(item))
#define TK_AS_BOOL(item) TK_C_HINT_(16, TK_C_PARTS_(item))
/* It points to pointers. */
#define TK_AS_INDIRECT(item) TK_C_HINT_(128, TK_C_PARTS_(item))
/* `length` is a parameter, `return` or a number. */
#define TK_AS_ARRAY(item, length) TK_C_LENGTH_(#length, TK_C_PARTS_(item))
/* After `#define TK_ENUM_type TK_CONSTANTS(RED, GREEN)`. */
#define TK_AS_ENUM(item, type) TK_C_LABEL_(32, TK_ENUM_##type, TK_C_PARTS_(item))
#define TK_CONSTANTS(...) #__VA_ARGS__, (__VA_ARGS__,)
/* Shown as `7 (kind)`, and never read. */
#define TK_AS_HANDLE(item, kind) TK_C_LABEL_(64, kind, (), TK_C_PARTS_(item))

/* The rest serves the macros above. */

typedef struct tk_call_item {
    char const *tk_name_, *tk_length_, *tk_label_;
    unsigned tk_type_, tk_flags_;
} tk_call_item;

typedef struct tk_call_site {
    /* 0 until the first call, then 1 if it is not traced. */
    __UINTPTR_TYPE__ tk_state_;
    char const *tk_function_;
    tk_call_item const *tk_items_;
    __INT64_TYPE__ const *tk_constants_;
    char const *tk_result_code_, *tk_signature_;
    unsigned tk_count_, tk_flags_;
} tk_call_site;

/* A library may hide all that it does not declare itself. */
#pragma GCC visibility push(default)
int tk_call_enter(tk_call_site *, __UINT64_TYPE__ const *, void const *, void const *);
void tk_call_leave(tk_call_site *, void const *, unsigned, __UINT64_TYPE__);
#pragma GCC visibility pop

typedef struct tk_call_scope {
    tk_call_site *tk_site_;
    void const *tk_stack_;
    unsigned tk_type_;
    __UINT64_TYPE__ tk_bits_;
} tk_call_scope;

static __inline__ __attribute__((__unused__)) void tk_call_end_(tk_call_scope const *tk_scope_)
{
    if (__builtin_expect(tk_scope_->tk_site_ != 0, 0))
        tk_call_leave(tk_scope_->tk_site_, tk_scope_->tk_stack_, tk_scope_->tk_type_, tk_scope_->tk_bits_);
}

#define TK_C_HINT_(...) TK_C_HINTED_(__VA_ARGS__)
#define TK_C_HINTED_(more, name, flags, length, label, constants) (name, flags | more, length, label, constants)
#define TK_C_LENGTH_(...) TK_C_MEASURED_(__VA_ARGS__)
#define TK_C_MEASURED_(length, name, flags, old, label, constants) (name, flags, length, label, constants)
#define TK_C_LABEL_(...) TK_C_LABELLED_(__VA_ARGS__)
#define TK_C_LABELLED_(more, label, constants, name, flags, length, ...) (name, flags | more, length, label, constants)

#define TK_C_SUBJECT_(...) TK_C_APPLY_(TK_C_FIRST_, TK_C_FIRST_(__VA_ARGS__, ~))
#define TK_C_NAME_(name, ...) , name
#define TK_C_VALUE_(name, ...) , TK_C_BITS_(name)
#define TK_C_CONSTANTS_(name, flags, length, label, constants) TK_C_OPEN_ constants
#define TK_C_RESULT_(name, flags, length, label, constants) {"return", length, label, tk_result_code_, flags}
#define TK_C_ITEM_(name, flags, length, label, constants) , {#name, length, label, TK_C_TYPE_(name), flags}

#define TK_C_SITE_(type, result_code, signature, flags, ...) \
    enum { tk_result_code_ = type }; \
    __extension__ static __INT64_TYPE__ const tk_constants_[] = { \
        TK_C_APPLY_(TK_C_CONSTANTS_, TK_C_FIRST_(__VA_ARGS__, ~)) TK_C_EACH_(TK_C_CONSTANTS_, __VA_ARGS__) 0}; \
    static tk_call_item const tk_items_[] = { \
        TK_C_APPLY_(TK_C_RESULT_, TK_C_FIRST_(__VA_ARGS__, ~)) TK_C_EACH_(TK_C_ITEM_, __VA_ARGS__)}; \
    static tk_call_site tk_site_ = { \
        0, __func__, tk_items_, tk_constants_, result_code, signature, sizeof tk_items_ / sizeof *tk_items_, flags}

#define TK_C_IS_ON_ __builtin_expect(__atomic_load_n(&tk_site_.tk_state_, __ATOMIC_RELAXED) != 1, 0)
#define TK_C_ENTER_(...) \
    tk_call_enter(&tk_site_, (__UINT64_TYPE__[]){0 TK_C_EACH_(TK_C_VALUE_, __VA_ARGS__)}, __builtin_dwarf_cfa(), \
                  __builtin_return_address(0))

/* Naming a function again must not bring the warnings that its callers get, nor a site those about `inline`. */
#ifdef __clang__
#define TK_C_CLANG_QUIET_ \
    _Pragma("GCC diagnostic ignored \"-Wsentinel\"") _Pragma("GCC diagnostic ignored \"-Wstatic-local-in-inline\"")
#else
#define TK_C_CLANG_QUIET_
#endif
#define TK_C_QUIETLY_(...) \
    _Pragma("GCC diagnostic push") TK_C_CLANG_QUIET_ _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"") \
    _Pragma("GCC diagnostic ignored \"-Wformat\"") _Pragma("GCC diagnostic ignored \"-Wformat-security\"") \
    _Pragma("GCC diagnostic ignored \"-Wformat-nonliteral\"") __VA_ARGS__ _Pragma("GCC diagnostic pop")

#define TK_C_RESULT_TYPE_(expression) \
    enum { tk_is_void_ = TK_C_IS_VOID_(expression) }; \
    typedef __typeof__(TK_C_OR_ZERO_(expression)) tk_result_type_; \
    enum { tk_type_code_ = tk_is_void_ ? TK_C_VOID_ : TK_C_TYPE_(*(tk_result_type_ *)0) };

/* Both are declarations, since C89 allows no statement before one. The two asm statements keep the call
 * between the library's, and from being inlined, even if the function is declared const or pure. */
#define TK_C_CALL_(function, arguments, ...) \
    __attribute__((__unused__)) int tk_traced_ = __extension__({ \
        TK_C_QUIETLY_( \
            TK_C_RESULT_TYPE_((function)arguments) \
            TK_C_SITE_(tk_type_code_, 0, 0, 1, __VA_ARGS__); \
            if (TK_C_IS_ON_ && TK_C_ENTER_(__VA_ARGS__)) { \
                __auto_type tk_self_ = &(function); \
                __asm__ __volatile__("" : "+r"(tk_self_) : : "memory"); \
                { \
                    tk_result_type_ tk_result_ = TK_C_OR_ZERO_(tk_self_ arguments); \
                    __asm__ __volatile__("" : : "m"(tk_result_) : "memory"); \
                    tk_call_leave(&tk_site_, __builtin_dwarf_cfa(), tk_type_code_, TK_C_BITS_(tk_result_)); \
                    return TK_C_OR_VOID_(tk_result_); \
                } \
            }) \
        0; \
    })

#define TK_C_SCOPE_(result, ...) \
    TK_C_QUIETLY_(TK_C_RESULT_TYPE_(result)) \
    __attribute__((__cleanup__(tk_call_end_), __unused__)) tk_call_scope tk_scope_ = __extension__({ \
        TK_C_QUIETLY_(TK_C_SITE_(tk_type_code_, 0, 0, 0, __VA_ARGS__);) \
        (tk_call_scope){TK_C_IS_ON_ && TK_C_ENTER_(__VA_ARGS__) ? &tk_site_ : 0, __builtin_dwarf_cfa(), \
                        tk_is_void_ ? TK_C_VOID_ : 0, 0}; \
    })

#else
#define TK_TRACE_CALL(...) enum { tk_untraced_ }
#define TK_TRACE_ENTER(...) enum { tk_untraced_ }
#define TK_TRACE_RESULT(...) __VA_ARGS__
#endif

#include "calls/hdf5.h"

#endif
