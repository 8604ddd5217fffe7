/* A span as two of LTTng's events. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"
#include "span_loop.h"

static void record_span(void)
{
    lttng_ust_tracepoint(bench, begin);
    lttng_ust_tracepoint(bench, end);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    time_spans(argv[1], record_span);
}
