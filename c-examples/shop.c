/* A program for `tracekit locks` to profile; it does not use the library. Three functions share the lock on
 * the stock, and one of them keeps it through slow work. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { CLERKS = 3, SALES = 400, AUDITS = 10 };

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER, till_lock = PTHREAD_MUTEX_INITIALIZER;
static long stock = 1000, takings;

static void work_us(long microseconds) { nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL); }

static void sell(void)
{
    pthread_mutex_lock(&stock_lock);
    stock--;
    pthread_mutex_unlock(&stock_lock);
    pthread_mutex_lock(&till_lock);
    takings += 5;
    pthread_mutex_unlock(&till_lock);
}

static void restock(void)
{
    pthread_mutex_lock(&stock_lock);
    stock += 50;
    work_us(200);
    pthread_mutex_unlock(&stock_lock);
}

static void audit(void)
{
    pthread_mutex_lock(&stock_lock);
    work_us(20000);
    pthread_mutex_unlock(&stock_lock);
}

static void *clerk(void *unused)
{
    for (int sale = 1; sale <= SALES; sale++) {
        sell();
        if (sale % 50 == 0)
            restock();
        work_us(200);
    }
    return unused;
}

int main(void)
{
    pthread_t clerks[CLERKS];
    for (int i = 0; i < CLERKS; i++)
        if (pthread_create(&clerks[i], NULL, clerk, NULL) != 0)
            return 1;
    for (int i = 0; i < AUDITS; i++) {
        work_us(10000);
        audit();
    }
    for (int i = 0; i < CLERKS; i++)
        pthread_join(clerks[i], NULL);
    printf("stock %ld, takings %ld\n", stock, takings);
    return 0;
}
