/* `server EVENTS DIRECTORY`: records a trace like a server's, with nested spans, instants and a counter on four threads. */
#include "require.h"
#include <pthread.h>
#include <tracekit/trace.h>

enum { THREADS = 4, EVENTS_PER_REQUEST = 10 };

static const tk_event_type *request, *parse, *query, *cache_hit, *cache_miss, *reply, *queued;
static unsigned long requests;

static void *serve(void *unused)
{
    static const char *const paths[] = {"/", "/basket", "/search", "/account/orders"};
    for (uint32_t number = 0; number < requests; number++) {
        uint32_t random = number * 2654435761u;
        TK_RECORD(request, number, paths[random >> 30]);
        TK_RECORD(parse);
        TK_RECORD_END(parse);
        TK_RECORD(query, random >> 24);
        TK_RECORD(random % 7 ? cache_hit : cache_miss, (uint64_t)random);
        TK_RECORD_END(query);
        TK_RECORD(reply, random >> 18);
        TK_RECORD_END(reply);
        TK_RECORD(queued, random >> 27);
        TK_RECORD_END(request);
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    requests = strtoul(argv[1], NULL, 10) / THREADS / EVENTS_PER_REQUEST;
    tk_recorder *recorder;
    REQUIRE(tk_recorder_open_folder(argv[2], NULL, &recorder, NULL));
    TK_DECLARE(recorder, request, TK_EVENT_SPAN, "request", {TK_U32, "id"}, {TK_TEXT, "path"});
    TK_DECLARE(recorder, parse, TK_EVENT_SPAN, "parse");
    TK_DECLARE(recorder, query, TK_EVENT_SPAN, "query", {TK_U32, "rows"});
    TK_DECLARE(recorder, cache_hit, TK_EVENT_INSTANT, "cache hit", {TK_U64, "key"});
    TK_DECLARE(recorder, cache_miss, TK_EVENT_INSTANT, "cache miss", {TK_U64, "key"});
    TK_DECLARE(recorder, reply, TK_EVENT_SPAN, "reply", {TK_U32, "bytes"});
    TK_DECLARE(recorder, queued, TK_EVENT_COUNTER, "queued", {TK_U32, "count"});
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, serve, NULL) ? TK_NO_MEMORY : TK_OK);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    REQUIRE(tk_recorder_close(recorder, NULL));
}
