/* The ways that a process begins and ends, and what daemons do in between. */
#include "scenario.h"
#include <sys/mman.h>
#include <sys/resource.h>
#include <fcntl.h>
#include <sys/resource.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, busy = PTHREAD_MUTEX_INITIALIZER;

static void last_words(void)
{
    use(&mutex, 1);
    say("at exit");
}

static void become_self(char *scenario) { execl("/proc/self/exe", "lives", scenario, (char *)NULL); }

static void once(void) { use(&mutex, 1); }

static void ending(void)
{
    const char *how = arguments[2];
    atexit(last_words);
    use(&mutex, 3);
    printf("unflushed ");
    if (strcmp(how, "_exit") == 0)
        _exit(5);
    if (strcmp(how, "quick_exit") == 0)
        quick_exit(6);
    if (strcmp(how, "exec") == 0)
        become_self("once");
    if (strcmp(how, "exit") != 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}), raise(atoi(how));
    exit(4);
}

/* The file takes the place of standard error. */
static void daemon_like(void)
{
    for (int descriptor = 2; descriptor < 1024; descriptor++)
        close(descriptor);
    EXPECT(2, open(arguments[2], O_WRONLY | O_CREAT, 0600));
    OK(chdir("/"));
    OK(getuid() == 0 && (setgid(65534) || setuid(65534)));
    use(&mutex, 3);
    EXPECT(3, dup(2));
    pid_t child = fork();
    if (child == 0)
        use(&mutex, 2), _exit(0);
    await_child(child);
}

static void *keep_locking(void *unused)
{
    for (;;)
        use(&busy, 1);
    return unused;
}

static void lock_for_fork(void) { OK(pthread_mutex_lock(&mutex)); }
static void unlock_after_fork(void) { OK(pthread_mutex_unlock(&mutex)); }

static void forks(void)
{
    OK(pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork));
    start(keep_locking, NULL);
    for (int i = 0; i < atoi(arguments[2]); i++) {
        pid_t child = fork();
        if (child == 0)
            use(&mutex, 2), exit(0);
        await_child(child);
    }
}

static void bare_forks(void)
{
    use(&mutex, 1);
    pid_t child = vfork();
    if (child == 0)
        _exit(0);
    await_child(child);
    /* It runs no fork handlers. */
    if ((child = _Fork()) == 0)
        use(&mutex, 5), _exit(0);
    await_child(child);
    use(&mutex, 1);
}

/* It locks for each line of its input, and says so. */
static void serve(void)
{
    struct sigaction action;
    OK(sigaction(SIGUSR1, NULL, &action) || action.sa_handler != SIG_DFL);
    start(keep_locking, NULL);
    for (char line[16]; fgets(line, sizeof line, stdin); say("locked"))
        use(&mutex, 1);
}

static void lock_in_handler(int signal) { use(&mutex, signal == SIGALRM); }

static void handlers(void)
{
    signal(SIGALRM, lock_in_handler);
    ualarm(50, 50);
    for (int i = 0; i < 100000; i++) {
        OK(pthread_mutex_init(&busy, NULL));
        use(&busy, 2);
    }
    ualarm(0, 0);
}

static void *use_new_lock(void *unused)
{
    use(&(pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER, 1);
    return unused;
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    OK(pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN));
    OK(pthread_create(&thread, &attributes, use_new_lock, NULL) || pthread_join(thread, NULL));
}

static void locked_memory(void)
{
    static char own[1 << 16];
    unsigned char is_resident;
    OK(mlockall(MCL_CURRENT | MCL_FUTURE));
    OK(mincore((void *)((unsigned long)(own + sizeof own / 2) & -(unsigned long)getpagesize()), 1, &is_resident));
    once();
    unsigned long kilobytes = 0;
    char line[256];
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
        sscanf(line, "VmLck: %lu", &kilobytes);
    EXPECT(1, is_resident & 1 && kilobytes > 1000 && kilobytes < 8000);
}

static void no_descriptors(void)
{
    pid_t child = fork();
    if (child == 0) {
        OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}));
        once();
        _exit(0);
    }
    await_child(child);
}

MAIN(SCENARIO(locked_memory), SCENARIO(no_descriptors), SCENARIO(once), SCENARIO(ending), SCENARIO(daemon_like), SCENARIO(forks), SCENARIO(bare_forks), SCENARIO(serve),
     SCENARIO(handlers), SCENARIO(small_stack))
