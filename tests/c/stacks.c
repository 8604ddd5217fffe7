/* The stack table. */
#include "check.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 2000, DISTINCT = 50 };
#ifdef TK_HAS_JIT
enum { AT_ONCE = THREADS };
#else
enum { AT_ONCE = 1 }; /* without 64-bit atomics, calls must not overlap */
#endif

static uint64_t memory[4096];
static tk_stacks *stacks;
static struct { uint64_t stacks, count, weight, dropped; } seen;

static void sum(void *user, const tk_stack *stack)
{
    seen.stacks += stack->id != 0, seen.count += stack->count, seen.weight += stack->weight;
    seen.dropped += stack->id == 0 ? stack->count : 0;
    if (user)
        CHECK(stack->depth == 1 + stack->frames[0] % 3 && stack->weight == stack->frames[0] * stack->count);
}

static void *add_all(void *unused)
{
    for (uint64_t i = 0; i < ROUNDS; i++) {
        uint64_t first = i % DISTINCT;
        OK(tk_stacks_add(stacks, (uint64_t[]){first, 7, 8}, (size_t)(1 + first % 3), first, NULL));
    }
    return unused;
}

int main(void)
{
    memset(memory, 0xa5, sizeof memory);
    EXPECT(TK_BAD_ARGUMENT, tk_stacks_add((tk_stacks *)memory, memory, 1, 0, NULL));
    EXPECT(TK_TOO_SMALL, tk_stacks_init(memory, 255, &stacks));
    OK(tk_stacks_init(memory, sizeof memory, &stacks));
    for (size_t done = 0; done < THREADS; done += AT_ONCE) {
        pthread_t threads[AT_ONCE];
        for (size_t i = 0; i < AT_ONCE; i++)
            CHECK(!pthread_create(&threads[i], NULL, add_all, NULL));
        for (size_t i = 0; i < AT_ONCE; i++)
            CHECK(!pthread_join(threads[i], NULL));
    }
    OK(tk_stacks_each(stacks, sum, &seen));
    CHECK(seen.stacks == DISTINCT && seen.count == THREADS * ROUNDS && seen.dropped == 0);

    uint64_t first, again;
    OK(tk_stacks_init(memory, 512, &stacks));
    OK(tk_stacks_add(stacks, NULL, 0, 5, &first));
    for (uint64_t i = 0; i < 100; i++)
        EXPECT(i < 8 ? TK_OK : TK_FULL, tk_stacks_add(stacks, &i, 1, 5, NULL));
    OK(tk_stacks_add(stacks, NULL, 0, 5, &again));
    EXPECT(TK_BAD_ARGUMENT, tk_stacks_add(stacks, memory, TK_MAX_DEPTH + 1, 0, NULL));
    memset(&seen, 0, sizeof seen);
    OK(tk_stacks_each(stacks, sum, NULL));
    CHECK(first != 0 && first == again && seen.stacks == 9 && seen.count == 102 && seen.weight == 510 && seen.dropped == 92);
    return 0;
}
