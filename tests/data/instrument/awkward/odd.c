/* The ways in which real libraries define their functions.
int odd_commented(int a) { return a; }
*/
#define _GNU_SOURCE
#include "odd.h"
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) do { if (!(condition)) return -22; } while (0)
#define COUNTER(name) static int name;
#define BRACES "}}}" /* } */ \
    "{"

#if 0
It is not code {
#endif

COUNTER(calls)

static int twice(int a) { return 2 * a + calls; }

int odd_old(count, name, total)
    register int count;
    const char *name;
    int *total; /* out */
{
    *total = count + (int)(strchrnul(name, '}') - name);
    return 0;
}

#ifdef __STDC__
int odd_split(int a, long b)
#else
int odd_split(a, b) int a; long b;
#endif
{
	return a + (int)b;
}

#ifdef ODD_EXTRA
int odd_split_brace(int first) {
    int a = first;
#else
int odd_split_brace(int a) {
#endif
    return a;
}

int odd_optional(int a
#ifdef ODD_EXTRA
    , int extra
#endif
    )
{
    return(a + 1);
}

int odd_unbalanced(int a)
{
#ifdef ODD_EXTRA
    if (a > 1) {
#else
    if (a > 0) {
#endif
        return 1;
    }
    return 0;
}

int WRAPPED(odd_wrapped) (int a) { return a; }

int PREFIXED(pasted)(int a) {return a;}

ODD_API odd_size (odd_shielded) (odd_size a) { /* a comment
    over two lines */
  return a;
}

RETURNING(odd_shade)
odd_mix(odd_color first, enum odd_color *second, odd_flag flag UNUSED)
{
    *second = first;
    return ODD_BLUE;
}

DEFINE(int, odd_defined, (int a), UNUSED)
{
    return a;
}

int (*odd_pick(int which, int (*fallback)(int), int compare(int)))(int)
{
    return which ? twice : fallback ? fallback : compare;
}

odd_point odd_move(odd_point from, float dx, long double dy)
{
    odd_point to = {1, 2};
    return dx > dy ? from : to;
}

int odd_guarded(int a)
{
    CHECK(a >= 0);
    return __extension__({ if (a == 0) return 100; a; });
}

int odd_once(int *counter /* in,out */)
{
    return ++*counter;
}

odd_nothing odd_quiet(const odd_thing FAR *thing)
{
    if (thing != NULL)
        return;
    calls += 0;
}

void odd_empty(void) {}

char *odd_format(const char *format, ...)
{
    static char text[] = "done";
    va_list list;
    int count;
    va_start(list, format);
    count = odd_vformat(format, list);
    va_end(list);
    if (count == 0)
        return 0;
    return text[0]++, /* once */ text;
}

int odd_vformat(const char *format, va_list list)
{
    return *format == '%' ? va_arg(list, int) : 0;
}

void odd_log(int level, ...)
{
    if (level > 1)
        return;
}

ODD_API unsigned odd_shadow(unsigned odd_shadow)
{
    return odd_shadow - 2;
}

const char *odd_hidden(int a, int IGNORED(b))
{
    return a ? BRACES : 0;
}

int odd_labelled(int a, const char *label)
{
    return a;
}

double odd_sum(size_t n, const double values[/*n*/], const short pair[2])
{
    return values[0] + values[n - 1] + pair[1];
}

int odd_pure(int a) { return a * a; }

int odd_old_fashioned(int a) { return a; }

int odd_factorial(int n)
{
    return n < 2 ? 1 : n * odd_factorial(n - 1);
}

int odd_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l, char m, const char *n)
{
    return a + b + c + d + e + f + g + h + i + j + k + l + m + *n;
}

int odd_opted_out(int a)
{
    /*NO TRACE*/
    return a;
}

int odd_undeclared(int a) { return a; }

void odd_exit(int status)
{
    exit(status);
}
