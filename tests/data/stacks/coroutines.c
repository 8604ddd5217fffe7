/* Coroutines that switch all the time, on small stacks that are unmapped when they end. */
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { COUNT = 8, TURNS = 200, PAGE = 4096, STACK_BYTES = 8 * PAGE };
static ucontext_t scheduler, coroutines[COUNT];
static volatile long sum;

__attribute__((noinline)) void take_turn(int own)
{
    for (int i = 0; i < 1000; i++)
        sum = sum + 1;
    swapcontext(&coroutines[own], &scheduler);
}

void coroutine(int own)
{
    for (int turn = 1; turn < TURNS; turn++)
        take_turn(own);
}

int main(void)
{
    for (int round = 0; round < 50; round++) {
        char *stacks = mmap(NULL, COUNT * (STACK_BYTES + PAGE) + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < COUNT; i++) {
            getcontext(&coroutines[i]);
            coroutines[i].uc_stack = (stack_t){.ss_sp = stacks + PAGE + i * (STACK_BYTES + PAGE), .ss_size = STACK_BYTES};
            coroutines[i].uc_link = &scheduler;
            mprotect(coroutines[i].uc_stack.ss_sp, STACK_BYTES, PROT_READ | PROT_WRITE);
            makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
        }
        for (int turn = 0; turn < TURNS * COUNT; turn++)
            swapcontext(&scheduler, &coroutines[turn % COUNT]);
        munmap(stacks, COUNT * (STACK_BYTES + PAGE) + PAGE);
    }
    printf("%ld\n", sum);
    return 0;
}
