/* Reports on saved.json, and on a running process.  lock_reports PID */
#include "check.h"
#include <tracekit/analysis.h>

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    tk_error error;
    tk_lock_report_options options = {.size = sizeof options, .source = "saved.json"};
    OK(tk_lock_report_write("again.txt", &options, &error));
    CHECK(tk_lock_report_write("again.pftrace", &options, &error) == TK_UNSUPPORTED);
    CHECK(tk_lock_report_write("again.locks", &options, &error) == TK_BAD_ARGUMENT);
    CHECK(tk_lock_report_write("saved.json", &options, &error) == TK_BAD_ARGUMENT);
    CHECK(tk_lock_report_write("none.txt", NULL, &error) == TK_BAD_ARGUMENT);
    options.source = "missing.json";
    CHECK(tk_lock_report_write("none.txt", &options, &error) == TK_IO && strstr(error.message, "missing.json"));

    options = (tk_lock_report_options){sizeof options, .baseline = "saved.json", .pid = (uint32_t)atoi(argv[1]), .watch_ms = 500};
    OK(tk_lock_report_write("watched.txt", &options, &error));
}
