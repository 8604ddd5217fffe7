/* The ways in which real libraries declare their functions. */
#ifndef ODD_H
#define ODD_H
#include <stdarg.h>
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif

#define ODD_API extern
#define FAR
#define OF(list) list
#define WRAPPED(name) name
#define PREFIXED(name) odd_##name
#define RETURNING(type) type
#define DEFINE(type, name, list, attributes) attributes type name list
#define UNUSED __attribute__((unused))
#define IGNORED(name) name##_ignored UNUSED

typedef unsigned long odd_size;
typedef void odd_nothing;
typedef struct odd_thing odd_thing;
typedef struct { const int x, y; } odd_point;
typedef enum odd_color { ODD_RED, ODD_GREEN = 1 << 2,
#ifdef ODD_INFRARED
    ODD_HOT,
#endif
    ODD_BLUE = 9 } odd_color;
typedef odd_color odd_shade;
#ifdef ODD_STRICT
typedef enum { ODD_NO, ODD_YES } odd_flag;
#else
typedef int odd_flag;
#endif

ODD_API int odd_old OF((int count, const char *name, int *total));
ODD_API int odd_split(int a, long b);
ODD_API int odd_split_brace(int a);
ODD_API int odd_optional(int a
#ifdef ODD_EXTRA
    , int extra
#endif
);
ODD_API int odd_unbalanced(int a);
ODD_API int WRAPPED(odd_wrapped)(int a);
ODD_API int odd_pasted(int a);
ODD_API odd_size (odd_shielded)(odd_size a);
#define odd_shielded(a) 0
RETURNING(odd_shade) odd_mix(odd_color first, enum odd_color *second, odd_flag flag);
DEFINE(int, odd_defined, (int a), UNUSED);
int (*odd_pick(int which, int (*fallback)(int), int compare(int)))(int);
odd_point odd_move(odd_point from, float dx, long double dy);
int odd_guarded(int a);
int odd_once(int *counter);
odd_nothing odd_quiet(const odd_thing FAR *thing);
void odd_empty(void);
char *odd_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
int odd_vformat(const char *format, va_list list);
void odd_log(int level, ...);
unsigned odd_shadow(unsigned odd_shadow);
const char *odd_hidden(int a, int b);
#define odd_labelled(a, label) odd_labelled(a)
int odd_labelled(int a, const char *label);
double odd_sum(size_t n, const double values[], const short pair[2]);
int odd_pure(int a) __attribute__((const));
int odd_old_fashioned(int a) __attribute__((deprecated));
int odd_factorial(int n);
int odd_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l, char m, const char *n);
int odd_opted_out(int a);
void odd_exit(int status) __attribute__((noreturn));

#ifdef __cplusplus
}
#endif
#endif
