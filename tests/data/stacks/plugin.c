/* Built twice, with other values of FRAME_BYTES and NAME, it has the same addresses and other frames. */
#include <stdlib.h>

void call_back(void (*function)(void))
{
    volatile char frame[FRAME_BYTES];
    frame[0] = 0;
    function();
    frame[1] = frame[0];
}

__attribute__((noinline)) void *NAME(size_t bytes)
{
    for (volatile int i = 0; i < 100000; i = i + 1) {}
    void *volatile block = malloc(bytes);
    return block;
}
