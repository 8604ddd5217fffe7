/* calls numbers|string COUNT: calls a small function, and prints the nanoseconds that each call took. */
#include <tracekit/calls.h>
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__attribute__((noipa)) int numbers(int a, int b, long c)
{
    TK_TRACE_CALL(numbers, a, b, c);
    return a + b + (int)c;
}

__attribute__((noipa)) int string(const char *a, int b, long c)
{
    TK_TRACE_CALL(string, a, b, c);
    return *a + b + (int)c;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int count = atoi(argv[2]), has_string = strcmp(argv[1], "string") == 0;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < count; i++)
        has_string ? string("data/run-7.h5", i, 3) : numbers(i, 2, 3);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / count);
    return 0;
}
