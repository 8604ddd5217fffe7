/* Uses routines that Rust has copies of, to show whose the linker takes. */
#include <math.h>
#include <string.h>
#include <tracekit.h>

int main(void)
{
    volatile double seven = 7;
    volatile uint64_t large = UINT64_C(1) << 40, small = 1 << 20;
    volatile size_t len = 4;
    char copy[4];
    memcpy(copy, tk_status_message(TK_OK), len);
    return !(copy[3] == 'c' && fmod(seven * seven, 5) == 4 && large / small == small);
}
