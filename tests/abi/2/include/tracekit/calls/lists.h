/* For calls.h: going through a macro's arguments. Each is a name, or the five parts that a TK_AS_ macro gives:
 * (name, flags, length, label, (constants)). */

#pragma GCC system_header

#define TK_C_OPEN_(...) __VA_ARGS__
#define TK_C_WITH_(f, ...) f(__VA_ARGS__)
#define TK_C_FIRST_(first, ...) first
#define TK_C_PASTE_(a, b) a##b
#define TK_C_JOIN_(a, b) TK_C_PASTE_(a, b)

/* The five parts of either kind of argument. */
#define TK_C_PARTS_(item) TK_C_CHOOSE_(TK_C_OPEN_ item, TK_C_GIVEN_, ~, ~, ~, TK_C_PLAIN_, ~)(item)
#define TK_C_CHOOSE_(...) TK_C_SIXTH_(__VA_ARGS__)
#define TK_C_SIXTH_(a, b, c, d, e, sixth, ...) sixth
#define TK_C_GIVEN_(item) TK_C_OPEN_ item
#define TK_C_PLAIN_(item) item, 0, 0, 0, ()

/* In parentheses, which may be empty. */
#define TK_C_ALL_BUT_FIRST_(...) \
    TK_C_WITH_(TK_C_SECOND_, TK_C_JOIN_(TK_C_ALONE_, TK_C_COUNT_(__VA_ARGS__)), TK_C_REST_, ~)(__VA_ARGS__)
#define TK_C_SECOND_(first, second, ...) second
#define TK_C_ALONE_0 ~, TK_C_NONE_
#define TK_C_NONE_(first) ()
#define TK_C_REST_(first, ...) (__VA_ARGS__)

/* f(five parts) for one argument, and for each but the first of several. */
#define TK_C_APPLY_(f, item) TK_C_WITH_(f, TK_C_PARTS_(item))
#define TK_C_EACH_(f, ...) TK_C_JOIN_(TK_C_EACH_, TK_C_COUNT_(__VA_ARGS__))(f, __VA_ARGS__)
#define TK_C_COUNT_(...) \
    TK_C_NTH_(__VA_ARGS__, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, \
              9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define TK_C_NTH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, \
                  count, ...) count
#define TK_C_EACH_0(f, first)
#define TK_C_EACH_1(f, first, item) TK_C_APPLY_(f, item)
#define TK_C_EACH_2(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_1(f, first, __VA_ARGS__)
#define TK_C_EACH_3(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_2(f, first, __VA_ARGS__)
#define TK_C_EACH_4(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_3(f, first, __VA_ARGS__)
#define TK_C_EACH_5(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_4(f, first, __VA_ARGS__)
#define TK_C_EACH_6(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_5(f, first, __VA_ARGS__)
#define TK_C_EACH_7(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_6(f, first, __VA_ARGS__)
#define TK_C_EACH_8(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_7(f, first, __VA_ARGS__)
#define TK_C_EACH_9(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_8(f, first, __VA_ARGS__)
#define TK_C_EACH_10(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_9(f, first, __VA_ARGS__)
#define TK_C_EACH_11(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_10(f, first, __VA_ARGS__)
#define TK_C_EACH_12(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_11(f, first, __VA_ARGS__)
#define TK_C_EACH_13(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_12(f, first, __VA_ARGS__)
#define TK_C_EACH_14(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_13(f, first, __VA_ARGS__)
#define TK_C_EACH_15(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_14(f, first, __VA_ARGS__)
#define TK_C_EACH_16(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_15(f, first, __VA_ARGS__)
#define TK_C_EACH_17(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_16(f, first, __VA_ARGS__)
#define TK_C_EACH_18(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_17(f, first, __VA_ARGS__)
#define TK_C_EACH_19(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_18(f, first, __VA_ARGS__)
#define TK_C_EACH_20(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_19(f, first, __VA_ARGS__)
#define TK_C_EACH_21(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_20(f, first, __VA_ARGS__)
#define TK_C_EACH_22(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_21(f, first, __VA_ARGS__)
#define TK_C_EACH_23(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_22(f, first, __VA_ARGS__)
#define TK_C_EACH_24(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_23(f, first, __VA_ARGS__)
#define TK_C_EACH_25(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_24(f, first, __VA_ARGS__)
#define TK_C_EACH_26(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_25(f, first, __VA_ARGS__)
#define TK_C_EACH_27(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_26(f, first, __VA_ARGS__)
#define TK_C_EACH_28(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_27(f, first, __VA_ARGS__)
#define TK_C_EACH_29(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_28(f, first, __VA_ARGS__)
#define TK_C_EACH_30(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_29(f, first, __VA_ARGS__)
#define TK_C_EACH_31(f, first, item, ...) TK_C_APPLY_(f, item) TK_C_EACH_30(f, first, __VA_ARGS__)
