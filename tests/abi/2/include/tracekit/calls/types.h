/* For calls.h: what the compiler knows of a value, so that typedefs need no table. A type is a size in bytes, a
 * class times 16, 0x100 for a pointer to that, and 0x200 if what it points to is const. */

#pragma GCC system_header

#define TK_C_OPAQUE_ 0x10
#define TK_C_VOID_ 0x20
#define TK_C_ADDRESS_ (0x80 | sizeof(void *))
#define TK_C_STRING_ (0x90 | sizeof(void *))

#define TK_C_POINTERS_(type, code) type *: 0x100 | (code), type const *: 0x300 | (code)
#define TK_C_SCALAR_(type, class) type: (class) | sizeof(type), TK_C_POINTERS_(type, (class) | sizeof(type))
#define TK_C_INTEGERS_(type) TK_C_SCALAR_(signed type, 0x30), TK_C_SCALAR_(unsigned type, 0x40)
#define TK_C_IS_POINTER_(value) (__builtin_classify_type(value) == __builtin_classify_type((void *)0))

#define TK_C_TYPE_(value) \
    __extension__ _Generic((value), TK_C_INTEGERS_(char), TK_C_INTEGERS_(short), TK_C_INTEGERS_(int), \
        TK_C_INTEGERS_(long), TK_C_INTEGERS_(long long), TK_C_SCALAR_(float, 0x50), TK_C_SCALAR_(double, 0x50), \
        long double: 0x58, TK_C_SCALAR_(_Bool, 0x60), TK_C_SCALAR_(char, 0x70), TK_C_POINTERS_(void, TK_C_VOID_), \
        TK_C_POINTERS_(void *, TK_C_ADDRESS_), TK_C_POINTERS_(void const *, TK_C_ADDRESS_), \
        TK_C_POINTERS_(char *, TK_C_STRING_), TK_C_POINTERS_(char const *, TK_C_STRING_), \
        default: TK_C_IS_POINTER_(value) ? TK_C_ADDRESS_ : TK_C_OPAQUE_)

/* Its bits, with zeros above them. The copy is for `register` parameters, and turns a long double into a double. */
#define TK_C_BITS_(value) \
    __extension__({ \
        __auto_type tk_copy_ = _Generic((value), \
            long double: (double)_Generic((value), long double: (value), default: 0), default: (value)); \
        __UINT64_TYPE__ tk_bits_ = 0; \
        __builtin_memcpy((char *)&tk_bits_ + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - TK_C_SIZE_ : 0), \
                         (void const *)&tk_copy_, TK_C_SIZE_); \
        tk_bits_; \
    })
#define TK_C_SIZE_ (sizeof tk_copy_ < 8 ? sizeof tk_copy_ : 8)

/* A void expression is given the value 0, so that the same code serves every function. */
#define TK_C_IS_VOID_(expression) __builtin_types_compatible_p(__typeof__(expression), void)
#define TK_C_OR_ZERO_(expression) __builtin_choose_expr(tk_is_void_, ((void)(expression), 0), (expression))
#define TK_C_OR_VOID_(value) __builtin_choose_expr(tk_is_void_, (void)0, (value))
