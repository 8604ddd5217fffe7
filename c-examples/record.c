/* Records a producer and two workers into a directory, for `tracekit convert FOLDER -o OUT`. */
#include <pthread.h>
#include <stdio.h>
#include <tracekit/trace.h>

enum { JOBS = 6, WORKERS = 2 };

static tk_recorder *recorder;
static const tk_event_type *job, *working, *backlog;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int next_job;

static unsigned checksum(int rounds)
{
    TK_SCOPE(working, rounds, (uintptr_t)checksum);
    volatile unsigned sum = 0;
    for (int i = 0; i < rounds; i++)
        sum = sum * 31 + (unsigned)i;
    return sum;
}

static void *work(void *name)
{
    TK_TRACED(tk_recorder_name(recorder, TK_ROW_THREAD, 0, name));
    for (;;) {
        pthread_mutex_lock(&mutex);
        int id = next_job < JOBS ? next_job++ : -1;
        TK_RECORD(backlog, JOBS - next_job);
        pthread_mutex_unlock(&mutex);
        if (id < 0)
            return NULL;
        TK_RECORD_END(job, id);
        checksum(100000 * (id + 1));
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
        return 2;
    }
#ifndef TK_NO_TRACE
    tk_error error;
    if (tk_recorder_open_folder(argv[1], NULL, &recorder, &error) != TK_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
#endif
    TK_DECLARE(recorder, job, TK_EVENT_FLOW, "job", {TK_U32, "id"});
    TK_DECLARE(recorder, working, TK_EVENT_SPAN, "work", {TK_I32, "rounds"}, {TK_CODE, "function"});
    TK_DECLARE(recorder, backlog, TK_EVENT_COUNTER, "backlog", {TK_U32, "jobs"});

    for (int id = 0; id < JOBS; id++)
        TK_RECORD(job, id);
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, i == 0 ? "first worker" : "second worker");
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    TK_TRACED(tk_recorder_close(recorder, NULL));
    return 0;
}
