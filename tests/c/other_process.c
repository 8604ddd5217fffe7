/* Takes the stack of another process: a second run of this program, which waits at the end of a planted chain. */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define LINK __attribute__((noinline, noclone)) static
#define PLANT(index) told.planted[index] = (uintptr_t)__builtin_return_address(0)

static struct { ucontext_t context; uint64_t pc, sp, fp, planted[3]; char top[256]; } told;

LINK void tell_and_wait(void)
{
    PLANT(0);
    getcontext(&told.context);
    const mcontext_t *saved = &told.context.uc_mcontext;
#if defined(__x86_64__)
    told.pc = (uint64_t)saved->gregs[REG_RIP], told.sp = (uint64_t)saved->gregs[REG_RSP], told.fp = (uint64_t)saved->gregs[REG_RBP];
#elif defined(__aarch64__)
    told.pc = saved->pc, told.sp = saved->sp, told.fp = saved->regs[29];
#endif
    memcpy(told.top, (void *)(uintptr_t)told.sp, sizeof told.top);
    CHECK(write(1, &told, sizeof told) == sizeof told && read(0, &told, 1) == 0);
}

LINK void through_plugin(const char *path)
{
    PLANT(1);
    void (*call_back)(void (*)(void));
    CHECK(*(void **)&call_back = dlsym(dlopen(path, RTLD_NOW), "call_back"));
    call_back(tell_and_wait);
    __asm__ volatile("");
}

LINK int be_the_other(const char *path)
{
    PLANT(2);
    CHECK(write(1, "", 1) == 1 && read(0, &(char){0}, 1) == 1);
    through_plugin(path);
    return 0;
}

static void expect_whole(tk_unwinder *unwinder, const tk_saved_stack *saved)
{
    for (int round = 0; round < 3; round++) {
        uint64_t frames[32];
        size_t depth = tk_unwind_saved(unwinder, saved, frames, COUNT(frames));
        CHECK(depth > 5 && frames[1] == told.planted[0] && frames[3] == told.planted[1] && frames[4] == told.planted[2]);
        CHECK(frames[depth - 1] != TK_STACK_CUT);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3)
        exit(be_the_other(argv[1]));
    int to[2], from[2], status;
    CHECK(argc == 2 && !pipe(to) && !pipe(from));
    pid_t pid = fork();
    if (pid == 0) {
        dup2(to[0], 0), dup2(from[1], 1), close(to[1]);
        return execl(argv[0], argv[0], argv[1], "other", NULL);
    }
    /* The plugin is loaded after the unwinder was opened. */
    tk_unwinder *unwinder, *too_late;
    tk_unwinder_options options = {.size = sizeof options, .pid = (size_t)pid};
    CHECK(!close(from[1]) && read(from[0], &told, 1) == 1);
    OK(tk_unwinder_open(&options, &unwinder, NULL));
    CHECK(write(to[1], "", 1) == 1 && fread(&told, sizeof told, 1, fdopen(from[0], "r")) == 1);

    tk_saved_stack saved = {.size = sizeof saved, .pc = told.pc - 1, .sp = told.sp, .fp = told.fp};
    expect_whole(unwinder, &saved);
    expect_whole(unwinder, &(tk_saved_stack){.size = sizeof saved, .context = &told.context});

    uint64_t frames[32];
    CHECK(tk_unwind(unwinder, NULL, frames, COUNT(frames)) == 0);
    saved.bytes = told.top, saved.len = sizeof told.top;
    CHECK(tk_unwind_saved(unwinder, &saved, frames, COUNT(frames)) == 3 && frames[1] == told.planted[0] && frames[2] == TK_STACK_CUT);

    CHECK(!close(to[1]) && waitpid(pid, &status, 0) == pid && status == 0);
    saved.bytes = NULL, saved.len = 0;
    CHECK(frames[tk_unwind_saved(unwinder, &saved, frames, COUNT(frames)) - 1] == TK_STACK_CUT);
    tk_unwinder_close(unwinder);
    tk_error error;
    CHECK(tk_unwinder_open(&options, &too_late, &error) != TK_OK && strstr(error.message, "process ") == error.message);
    return 0;
}
