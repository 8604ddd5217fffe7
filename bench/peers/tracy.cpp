/* Tracy's zones, which stay in memory since no viewer connects. */
#include "span_loop.h"
#include <tracy/Tracy.hpp>

static void record_span(void)
{
    ZoneScopedN("step");
}

int main(int, char **argv)
{
    time_spans(argv[1], record_span);
}
