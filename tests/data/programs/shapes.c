/* A program that needs no library, for every linker and target. The tests know its line numbers. */
volatile int counter = 1;
const char greeting[] = "hello";

static inline __attribute__((always_inline)) void bump(void)
{
    counter += 3;
}

__attribute__((noinline)) void outer(void)
{
    bump();
}

__attribute__((noinline)) static int hidden(int n) { return n * counter + greeting[n]; }
__attribute__((noinline, aligned(64))) int a_function_whose_name_is_long_enough_to_wrap(int n) { return hidden(n) + 7; }
void also_outer(void) __attribute__((alias("outer")));

void _start(void)
{
    for (;;)
        outer(), a_function_whose_name_is_long_enough_to_wrap(counter);
}
