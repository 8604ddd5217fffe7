/* For programs that act out one scenario, named by their first argument. */
#define _GNU_SOURCE 1
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline, noclone))
#define EXPECT(expected, actual) expect((long)(expected), (long)(actual), __LINE__)
#define OK(call) EXPECT(0, call)

static inline void expect(long expected, long actual, int line)
{
    if (expected != actual) {
        printf("line %d: expected %ld, found %ld\n", line, expected, actual);
        exit(99);
    }
}

static inline void sleep_ms(long ms)
{
    for (struct timespec time = {ms / 1000, ms % 1000 * 1000000}; nanosleep(&time, &time) != 0;)
        ;
}

static inline struct timespec in_ms(clockid_t clock, long ms)
{
    struct timespec time;
    clock_gettime(clock, &time);
    long nanoseconds = time.tv_nsec + ms % 1000 * 1000000;
    return (struct timespec){time.tv_sec + ms / 1000 + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static inline void use(pthread_mutex_t *mutex, int times)
{
    while (times-- > 0) {
        OK(pthread_mutex_lock(mutex));
        OK(pthread_mutex_unlock(mutex));
    }
}

static inline pthread_t start(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, work, argument));
    return thread;
}

static inline void in_thread(void *(*work)(void *), void *argument) { OK(pthread_join(start(work, argument), NULL)); }

/* glibc sets the first word of a plain mutex to 2 once a thread waits. */
static inline void await_waiter(pthread_mutex_t *mutex)
{
    while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_ACQUIRE) != 2)
        sleep_ms(1);
}

/* Until the kernel has the thread asleep on this object. */
static inline void await_sleep(const _Atomic pid_t *thread, const void *object, size_t size)
{
    for (unsigned long number = 0, word = 0; number != SYS_futex || word - (unsigned long)object >= size; sleep_ms(1)) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%d/syscall", *thread);
        FILE *file = fopen(path, "r");
        if (!file || fscanf(file, "%lu %lx", &number, &word) != 2)
            number = 0;
        if (file)
            fclose(file);
    }
}

static inline void await_child(pid_t child)
{
    int status;
    EXPECT(child, waitpid(child, &status, 0));
    EXPECT(0, status);
}

static inline void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

static char **arguments;

struct scenario {
    const char *name;
    void (*act)(void);
};

#define SCENARIO(name) {#name, name}
#define MAIN(...)                                                             \
    int main(int count, char **words)                                         \
    {                                                                         \
        static const struct scenario all[] = {__VA_ARGS__, {NULL, NULL}};     \
        arguments = words;                                                    \
        for (const struct scenario *one = all; count > 1 && one->name; one++) \
            if (strcmp(words[1], one->name) == 0)                             \
                return one->act(), 0;                                         \
        return 98;                                                            \
    }
