/* For the report's page: names that look like markup, and thousands of locks. */
#include "scenario.h"

/* The assembler takes any name between quotes. */
#define NAMED(name) __asm__("\"" name "\"")

static pthread_mutex_t odd_lock NAMED("</script><script>window.broken=1</script>") = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t other_lock NAMED("<img src=x onerror=window.broken=1>  &amp;") = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t odd_condvar NAMED("</table><!--") = PTHREAD_COND_INITIALIZER;
static pthread_cond_t wordy NAMED("Queue<std::basic_string<char, std::char_traits<char> >, 16>::is_ready");
static pthread_mutex_t shards[6000];

static NOINLINE void *take(void *mutex)
{
    OK(pthread_setname_np(pthread_self(), "\"'><svg>\033"));
    use(mutex, 1);
    return NULL;
}

/* With _Z, the report prefers the symbol to the name in the debug information. */
static NOINLINE void hold(pthread_mutex_t *mutex, long ms) NAMED("_Z</style><iframe src=y>");

static void names(void)
{
    hold(&odd_lock, 1);
    OK(pthread_cond_signal(&odd_condvar) || pthread_cond_signal(&wordy) || pthread_mutex_lock(&odd_lock));
    use(&other_lock, 1);
    OK(pthread_mutex_unlock(&odd_lock) || pthread_mutex_lock(&other_lock));
    use(&odd_lock, 1);
    start(take, &other_lock);
    await_waiter(&other_lock);
    sleep_ms(150);
}

/* Shard N is taken N % 1200 + 1 times, and a few are waited for. */
static void thousands(void)
{
    for (int i = 0; i < 6000; i++)
        use(shards + i, i % 1200 + 1);
    for (int i = 0; i < 8; i++)
        hold(shards + i, i);
}

MAIN(SCENARIO(names), SCENARIO(thousands))

#line 1 "<link rel=stylesheet href=z>.c"
static void hold(pthread_mutex_t *mutex, long ms)
{
    OK(pthread_mutex_lock(mutex));
    pthread_t waiter = start(take, mutex);
    await_waiter(mutex);
    sleep_ms(ms);
    OK(pthread_mutex_unlock(mutex) || pthread_join(waiter, NULL));
}
