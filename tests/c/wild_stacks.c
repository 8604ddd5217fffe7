/* Stacks that no unwinder could follow. None may fault, and each must say that it is cut.  wild_stacks PLUGIN */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, STACK_BYTES = 16 * PAGE };

static tk_unwinder *unwinder;
static uint64_t frames[64], seed = 1;

static uint64_t random_number(void) { return (seed = seed * 6364136223846793005u + 1442695040888963407u) >> 16; }

static size_t unwind_at(uint64_t pc, uint64_t sp, uint64_t fp)
{
    ucontext_t context = {0};
#if defined(__x86_64__)
    greg_t *registers = context.uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)pc, registers[REG_RSP] = (greg_t)sp, registers[REG_RBP] = (greg_t)fp;
#elif defined(__aarch64__)
    context.uc_mcontext.pc = pc, context.uc_mcontext.sp = sp, context.uc_mcontext.regs[29] = fp;
#endif
    size_t depth = tk_unwind(unwinder, &context, frames, COUNT(frames));
    CHECK(depth > 0 && depth < COUNT(frames) && frames[depth] == 0);
    return depth;
}

__attribute__((noinline)) static void with_return_address(uintptr_t wild)
{
    uintptr_t volatile *place = (uintptr_t *)__builtin_frame_address(0) + 1, real = *place;
    *place = wild;
    size_t depth = tk_unwind(unwinder, NULL, frames, COUNT(frames));
    *place = real;
    CHECK(depth == 2 && frames[1] == TK_STACK_CUT);
}

static char *_Atomic coming_and_going;
static void *_Atomic plugin_function;
static atomic_int changes;

static void *unmap_and_unload(void *path)
{
    for (; changes < 400; changes++) {
        void *plugin = dlopen(path, RTLD_NOW);
        char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(plugin && stack != MAP_FAILED);
        plugin_function = dlsym(plugin, "call_back");
        for (size_t i = 0; i < STACK_BYTES / sizeof(char *); i++)
            ((char **)stack)[i] = (char *)plugin_function + 1 + i % 24;
        coming_and_going = stack;
        usleep(50);
        dlclose(plugin);
        munmap(stack, STACK_BYTES);
    }
    return NULL;
}

/* Words that are often addresses of code, of this stack, or of what lies beside it. */
static void smash(uint64_t *stack, size_t count)
{
    const uintptr_t bases[] = {(uintptr_t)qsort, (uintptr_t)smash, (uintptr_t)tk_unwind, (uintptr_t)stack - PAGE, (uintptr_t)(stack + count), 0};
    for (int round = 0; round < 300; round++) {
        for (size_t i = 0; i < count; i++)
            stack[i] = random_number() % 8 == 0 ? random_number() : bases[random_number() % COUNT(bases)] + random_number() % (2 * PAGE);
        for (int start = 0; start < 20; start++)
            unwind_at(stack[random_number() % count], (uintptr_t)&stack[random_number() % count], stack[random_number() % count] & ~7u);
    }
}

static void *smash_own_stack(void *unused)
{
    uint64_t own[512];
    smash(own, COUNT(own));
    return unused;
}

#if defined(__x86_64__)
/* push rbp; mov rbp, rsp; call rdi; pop rbp; ret */
static const unsigned char JIT_CODE[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
enum { JIT_RETURN = 6 };
#else
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret */
static const uint32_t JIT_CODE[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
enum { JIT_RETURN = 12 };
#endif
static size_t jit_depth;
static void called_by_jit(void) { jit_depth = tk_unwind(unwinder, NULL, frames, COUNT(frames)); }

__attribute__((noinline)) static void through_jit_code(void)
{
    union { char *bytes; void (*call)(void (*)(void)); } code;
    code.bytes = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code.bytes, JIT_CODE, sizeof JIT_CODE);
    __builtin___clear_cache(code.bytes, code.bytes + PAGE);
    code.call(called_by_jit);
    CHECK(frames[1] == (uintptr_t)code.bytes + JIT_RETURN && frames[3] == (uintptr_t)__builtin_return_address(0));
    CHECK(frames[jit_depth - 1] != TK_STACK_CUT);
}

/* The places hold the return addresses for as long as the callers last. */
__attribute__((noinline)) static void with_places(void)
{
    const void *places[2 * COUNT(frames)];
    /* The first call finds the rules that the second needs. */
    for (int turn = 0; turn < 2; turn++)
        CHECK(tk_unwind_with_places(unwinder, places, frames, COUNT(frames)) > 2);
    CHECK(places[1] == NULL && frames[1] == (uintptr_t)__builtin_return_address(0));
    CHECK(*(const uintptr_t *)places[3] == frames[1] && *(const uintptr_t *)places[5] == frames[2]);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    OK(tk_unwinder_open(NULL, &unwinder, NULL));
    char *guarded = (char *)mmap(NULL, STACK_BYTES + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    CHECK(!mprotect(guarded, STACK_BYTES, PROT_READ | PROT_WRITE));
    through_jit_code();
    with_places();

    const uintptr_t wild[] = {0, 1, 0x41414141, UINTPTR_MAX / 3, UINTPTR_MAX - 1, (uintptr_t)guarded - 8, (uintptr_t)&seed, (uintptr_t)&argc};
    for (size_t i = 0; i < COUNT(wild); i++) {
        with_return_address(wild[i]);
        for (size_t j = 0; j < 6; j++)
            CHECK(frames[unwind_at(wild[i], wild[j], wild[j]) - 1] == TK_STACK_CUT && frames[unwind_at((uintptr_t)qsort, wild[j], 0) - 1] == TK_STACK_CUT);
    }
    smash((uint64_t *)guarded, STACK_BYTES / 8);
    smash_own_stack(NULL);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, smash_own_stack, NULL) && !pthread_join(thread, NULL));

    CHECK(!pthread_create(&thread, NULL, unmap_and_unload, argv[1]));
    while (changes < 400)
        unwind_at((uintptr_t)plugin_function + random_number() % 24, (uintptr_t)coming_and_going + random_number() % STACK_BYTES, 0);
    return pthread_join(thread, NULL);
}
