/* runtime SCENE: what the runtime must survive. The macros are as a user would write them by hand. */
#include <tracekit/calls.h>
#define _GNU_SOURCE
#include "../../c/check.h"
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

int leaf(int n)
{
    TK_TRACE_CALL(leaf, n);
    return n + 1;
}

int middle(int n)
{
    TK_TRACE_CALL(middle, n);
    return leaf(n) * 2;
}

int outer(int n)
{
    TK_TRACE_CALL(outer, n);
    return middle(n) + leaf(0);
}

int text(const char *s)
{
    TK_TRACE_CALL(text, s);
    return errno++;
}

void list(const int *v, long n, int *out)
{
    TK_TRACE_CALL(list, TK_AS_ARRAY(v, n), n, out);
}

void texts(const char *a, const char *b, const char *c, const char *d, const char *e, const char *f, const char *g,
           const char *h, const char *i)
{
    TK_TRACE_CALL(texts, a, b, c, d, e, f, g, h, i);
}

static void pointers(void)
{
    long page = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *edge = memory + page;
    int numbers[20] = {1, 2};
    memset(memory, 'a', page);
    CHECK(mprotect(edge, page, PROT_NONE) == 0);
    const char *strings[] = {"q\"\\\n\033[0m \xc3\xa9\xc2\x9b\xff", "", NULL, (char *)-1, edge, edge - 3, memory};
    for (size_t i = 0; i < sizeof strings / sizeof *strings; i++) {
        errno = 77;
        CHECK(text(strings[i]) == 77 && errno == 78);
    }
    list(numbers, 20, (int *)edge);
    list(numbers, 0, NULL);
    list(numbers, -1, numbers);
    list((int *)edge - 1, 2, NULL);
    texts("a", "b", "c", "d", "e", "f", "g", "h", "i");
}

static jmp_buf escape;

void thrower(int depth)
{
    TK_TRACE_CALL(thrower, depth);
    if (depth > 0)
        thrower(depth - 1);
    else if (depth == 0)
        longjmp(escape, 1);
}

int catcher(void)
{
    TK_TRACE_CALL(catcher);
    if (setjmp(escape) == 0)
        thrower(1);
    return 7;
}

static void jumps(void)
{
    catcher();
    if (setjmp(escape) == 0)
        thrower(0);
    leaf(1);
}

void *quitter(void *result)
{
    TK_TRACE_CALL(quitter, result);
    if (result == NULL)
        pthread_exit(result);
    return result;
}

static void *work(void *unused)
{
    for (int i = 0; i < 500; i++)
        CHECK(outer(i) == 2 * i + 3);
    return quitter(unused);
}

static void threads(void)
{
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

static void *work_once(void *unused)
{
    CHECK(outer(1) == 5);
    return unused;
}

static void small_stack(void)
{
    pthread_t worker;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, sysconf(_SC_THREAD_STACK_MIN)) == 0);
    CHECK(pthread_create(&worker, &attributes, work_once, NULL) == 0);
    pthread_join(worker, NULL);
}

static volatile sig_atomic_t handled;

static void handle(int number)
{
    handled += leaf(number) - number;
}

static void signals(void)
{
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (handled < 200)
        CHECK(outer(1) == 5);
    signal(SIGALRM, SIG_IGN);
}

static void forks(void)
{
    leaf(1);
    if (fork() == 0)
        _exit(leaf(2) - 3);
    wait(NULL);
    leaf(3);
}

int deep(int n)
{
    TK_TRACE_CALL(deep, n);
    return n == 0 ? 0 : 1 + deep(n - 1);
}

void killer(int number)
{
    TK_TRACE_CALL(killer, number);
    raise(number);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    if (strcmp(scene, "pointers") == 0)
        pointers();
    else if (strcmp(scene, "jumps") == 0)
        jumps();
    else if (strcmp(scene, "threads") == 0)
        threads();
    else if (strcmp(scene, "small") == 0)
        small_stack();
    else if (strcmp(scene, "signals") == 0)
        signals();
    else if (strcmp(scene, "forks") == 0)
        forks();
    else if (strcmp(scene, "deep") == 0)
        CHECK(deep(9000) == 9000);
    else if (strcmp(scene, "killed") == 0)
        killer(SIGKILL);
    else {
        errno = 77;
        CHECK(outer(1) == 5 && errno == 77);
    }
    return 0;
}
