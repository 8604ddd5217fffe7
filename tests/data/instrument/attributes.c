/* Functions whose attributes, pragmas or names leave no room for the usual macro. Another file replaces q_weak. */
#include <stdlib.h>
#define FATAL __attribute__((noreturn))
#define Q_FATAL extern FATAL

enum color { red, green };

Q_FATAL void q_quit(int status);
int q_original(int n) __attribute__((alias("q_weak")));

void q_quit(int status) { exit(status); }
__attribute__((weak)) int q_weak(int n) { return n; }
extern inline __attribute__((gnu_inline, always_inline)) int q_nowhere(int n) { return n; }
inline int q_inline(int naked) { return naked; }
extern int q_inline(int);
__attribute__((sentinel)) int q_list(const char *first, ...) { return !first; }
int q_paint(enum color color, int red) { return (int)color + red; }

int q_exact(int n)
{
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#endif
    return n;
}

#ifdef __x86_64__
__attribute__((naked)) int q_naked(void) { __asm__("xor %eax, %eax; ret"); }
#else
#define q_naked() 0
#endif

int q_replaced(int n);

int main(void)
{
    int sum = q_replaced(1);
    sum += q_nowhere(2);
    sum += q_inline(3);
    sum += q_list("a", NULL);
    sum += q_paint(green, 4);
    sum += q_exact(5);
    q_quit(sum + q_naked() - 26);
}
