/* Draws two threads and a message between them:  timeline OUT.paje */
#include <stdio.h>
#include <stdlib.h>
#include <tracekit.h>

static void check(tk_status status)
{
    if (status != TK_OK) {
        fprintf(stderr, "%s\n", tk_status_message(status));
        exit(1);
    }
}

int main(int argc, char **argv)
{
    tk_timeline_options options = {.size = sizeof options, .ticks_per_second = 1000};
    tk_timeline *t;
    check(tk_timeline_open_paje_file(argc > 1 ? argv[1] : "timeline.paje", &options, &t, NULL));

    tk_timeline_type thread, activity, message;
    tk_timeline_value producing, consuming, job;
    check(tk_timeline_define_container_type(t, TK_TIMELINE_ROOT, "Thread", &thread));
    check(tk_timeline_define_state_type(t, thread, "Activity", &activity));
    check(tk_timeline_define_link_type(t, TK_TIMELINE_ROOT, thread, thread, "Message", &message));
    check(tk_timeline_define_value(t, activity, "producing", 0x4c78a8, NULL, &producing));
    check(tk_timeline_define_value(t, activity, "consuming", 0xf58518, NULL, &consuming));
    check(tk_timeline_define_value(t, message, "job", TK_TIMELINE_NO_COLOR, NULL, &job));

    tk_timeline_container producer, consumer;
    check(tk_timeline_create_container(t, 0, TK_TIMELINE_ROOT, thread, "producer", NULL, &producer));
    check(tk_timeline_create_container(t, 0, TK_TIMELINE_ROOT, thread, "consumer", NULL, &consumer));
    for (uint64_t ms = 0; ms < 300; ms += 100) {
        tk_timeline_link link;
        check(tk_timeline_push_state(t, ms, producer, producing, NULL));
        check(tk_timeline_pop_state(t, ms + 40, producer, activity, NULL));
        check(tk_timeline_start_link(t, ms + 40, TK_TIMELINE_ROOT, job, producer, NULL, &link));
        check(tk_timeline_end_link(t, ms + 45, link, consumer, NULL));
        check(tk_timeline_push_state(t, ms + 45, consumer, consuming, NULL));
        check(tk_timeline_pop_state(t, ms + 95, consumer, activity, NULL));
    }
    check(tk_timeline_close(t, NULL, NULL));
    return 0;
}
