/* For calls.h: HDF5's macros. R and T are the codes of the result and of the parameters. A function's exit
 * macro gives its result to H5TRACE_RETURN. */

#define H5TRACE_DECL
#define H5TRACE0(R, T) TK_C_HDF5_(R, T, 0)
#define H5TRACE1(R, T, a) TK_C_HDF5_(R, T, 0, a)
#define H5TRACE2(R, T, a, b) TK_C_HDF5_(R, T, 0, a, b)
#define H5TRACE3(R, T, a, b, c) TK_C_HDF5_(R, T, 0, a, b, c)
#define H5TRACE4(R, T, a, b, c, d) TK_C_HDF5_(R, T, 0, a, b, c, d)
#define H5TRACE5(R, T, a, b, c, d, e) TK_C_HDF5_(R, T, 0, a, b, c, d, e)
#define H5TRACE6(R, T, a, b, c, d, e, f) TK_C_HDF5_(R, T, 0, a, b, c, d, e, f)
#define H5TRACE7(R, T, a, b, c, d, e, f, g) TK_C_HDF5_(R, T, 0, a, b, c, d, e, f, g)
#define H5TRACE8(R, T, a, b, c, d, e, f, g, h) TK_C_HDF5_(R, T, 0, a, b, c, d, e, f, g, h)
#define H5TRACE9(R, T, a, b, c, d, e, f, g, h, i) TK_C_HDF5_(R, T, 0, a, b, c, d, e, f, g, h, i)
#define H5TRACE10(R, T, a, b, c, d, e, f, g, h, i, j) TK_C_HDF5_(R, T, 0, a, b, c, d, e, f, g, h, i, j)
#define H5TRACE11(R, T, a, b, c, d, e, f, g, h, i, j, k) TK_C_HDF5_(R, T, 0, a, b, c, d, e, f, g, h, i, j, k)
#define H5TRACE12(R, T, a, b, c, d, e, f, g, h, i, j, k, l) TK_C_HDF5_(R, T, 0, a, b, c, d, e, f, g, h, i, j, k, l)

#ifdef TK_C_ENABLED_
#pragma GCC system_header

#define TK_C_HDF5_(R, T, ...) \
    __extension__({ \
        TK_C_SITE_(0, R, T, 0, __VA_ARGS__); \
        if (TK_C_IS_ON_) \
            (void)TK_C_ENTER_(__VA_ARGS__); \
    })
#define H5TRACE_RETURN(value) \
    __extension__({ \
        TK_C_SITE_(0, "x", "", 0, 0); \
        if (TK_C_IS_ON_) \
            tk_call_leave(&tk_site_, __builtin_dwarf_cfa(), TK_C_TYPE_(value), TK_C_BITS_(value)); \
    })
#else
#define TK_C_HDF5_(R, T, ...) ((void)0)
#define H5TRACE_RETURN(value) ((void)0)
#endif
