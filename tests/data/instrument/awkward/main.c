/* Calls each function, and prints what it got. */
#include "odd.h"
#include <stdio.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define SHOW(value) printf("%ld\n", (long)(value))

int odd_undeclared(int a);

int main(void)
{
    static const double values[] = {0.5, 1, 2.25};
    static const short pair[] = {-1, 7};
    odd_point origin = {0, 0};
    enum odd_color second;
    int number = 0;
    SHOW(odd_old(2, "abc", &number));
    SHOW(odd_split(1, -5));
    SHOW(odd_split_brace(3));
    SHOW(odd_optional(4));
    SHOW(odd_unbalanced(1));
    SHOW(odd_wrapped(5));
    SHOW(odd_pasted(6));
    SHOW((odd_shielded)(4000000000u));
    SHOW(odd_mix(ODD_GREEN, &second, 1));
    SHOW(odd_defined(7));
    SHOW(odd_pick(1, NULL, NULL)(4));
    SHOW(odd_move(origin, 0.25f, 1.5L).y);
    SHOW(odd_guarded(-1));
    SHOW(odd_guarded(0));
    SHOW(odd_guarded(8));
    SHOW(odd_once(&number));
    odd_quiet(NULL);
    odd_empty();
    SHOW(*odd_format("%d", 9));
    SHOW(odd_format("none") == NULL);
    odd_log(1);
    odd_log(2);
    SHOW(odd_shadow(1));
    SHOW(*odd_hidden(1, 2));
    SHOW(odd_labelled(1, "dropped"));
    SHOW(odd_sum(3, values, pair));
    SHOW(odd_pure(3));
    SHOW(odd_old_fashioned(1));
    SHOW(odd_factorial(3));
    SHOW(odd_many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, "n"));
    SHOW(odd_opted_out(1) + odd_undeclared(1));
    odd_exit(0);
}
