/* Programs that run well alone, and that a careless hook would kill or overlook. */
#include "scenario.h"
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static NOINLINE void wreck_stack_and_lock(void)
{
    /* Whatever an unwinder takes for its return address is wild. */
    void *volatile *frame = __builtin_dwarf_cfa();
    for (int i = -2; i < 4; i++)
        frame[i] = (void *)0xdeaddead;
    use(&mutex, 1);
    _exit(0);
}

static void coroutine(void)
{
    static ucontext_t context;
    OK(getcontext(&context));
    context.uc_stack = (stack_t){.ss_sp = malloc(1 << 16), .ss_size = (1 << 16) - 256};
    makecontext(&context, wreck_stack_and_lock, 0);
    setcontext(&context);
}

static NOINLINE void *lock_with_little_left(void *unused)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    OK(pthread_getattr_np(pthread_self(), &attributes) || pthread_attr_getstack(&attributes, &lowest, &size));
    volatile char *filler = alloca((size_t)((char *)&size - (char *)lowest) - 3072);
    *filler = 0;
    use(&mutex, 1);
    return unused;
}

static void full_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    OK(pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN));
    OK(pthread_mutex_lock(&mutex) || pthread_create(&thread, &attributes, lock_with_little_left, NULL));
    await_waiter(&mutex);
    OK(pthread_mutex_unlock(&mutex) || pthread_join(thread, NULL));
}

static sigjmp_buf way_out;

static void give_up(int signal) { siglongjmp(way_out, signal); }

static NOINLINE void overwrite_old_frames(void)
{
    volatile char bytes[4096];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 'x';
}

static void *wait_until_signalled(void *unused)
{
    if (!sigsetjmp(way_out, 1))
        pthread_mutex_lock(&mutex);
    overwrite_old_frames();
    pthread_exit(unused);
}

static void jump_out_of_wait(void)
{
    signal(SIGUSR1, give_up);
    OK(pthread_mutex_lock(&mutex));
    pthread_t thread = start(wait_until_signalled, NULL);
    await_waiter(&mutex);
    OK(pthread_kill(thread, SIGUSR1) || pthread_join(thread, NULL) || pthread_mutex_unlock(&mutex));
}

static void sandboxed_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 2, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_futex, 1, 0),
            BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
        OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
        OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof rules / sizeof *rules, rules}));
        use(&mutex, 3);
        _exit(0);
    }
    await_child(child);
}

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int is_ready;

static void *announce(void *unused)
{
    OK(pthread_mutex_lock(&mutex));
    is_ready = 1;
    OK(pthread_cond_signal(&changed) || pthread_mutex_unlock(&mutex));
    return unused;
}

static void signalled(void)
{
    OK(pthread_mutex_lock(&mutex));
    pthread_t thread = start(announce, NULL);
    while (!is_ready)
        OK(pthread_cond_wait(&changed, &mutex));
    OK(pthread_mutex_unlock(&mutex) || pthread_join(thread, NULL));
}

/* Its fork lives until standard input ends. */
static void background(void)
{
    OK(daemon(1, 1));
    getchar();
}

static void open_deeply(void) { EXPECT(1, dlopen(arguments[2], RTLD_NOW | RTLD_DEEPBIND) != NULL); }

/* Each library takes the last one's place. */
static void open_in_turn(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        void (*use_own)(void);
        *(void **)&use_own = dlsym(library, "use_own");
        use_own();
        OK(dlclose(library));
    }
}

static void *use_once(void *unused)
{
    use(&mutex, 1);
    return unused;
}

static void many_keys_and_threads(void)
{
    for (int i = 0; i < 40; i++)
        OK(pthread_key_create(&(pthread_key_t){0}, NULL));
    for (int i = 0; i < 1000; i++)
        in_thread(use_once, NULL);
}

/* The file keeps the lock from one run to the next, in which `mutex` comes first if there is another argument. */
static void lock_in_file(void)
{
    int file = open(arguments[2], O_RDWR | O_CREAT, 0600);
    OK(ftruncate(file, 4096));
    use(&mutex, arguments[3] != NULL);
    use(mmap((void *)0x70000000, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), 5);
}

MAIN(SCENARIO(many_keys_and_threads), SCENARIO(lock_in_file),
     SCENARIO(coroutine), SCENARIO(full_stack), SCENARIO(jump_out_of_wait), SCENARIO(sandboxed_child), SCENARIO(signalled),
     SCENARIO(background), SCENARIO(open_deeply), SCENARIO(open_in_turn))
