/* read SYNC FILE... describes the files on standard error, and prints their events. SYNC may be empty. */
#include <assert.h>
#include <rastro.h>

static void describe(const rst_file_t *file)
{
    fprintf(stderr, "file %d: %" PRIu64 "-%" PRIu64 " on %s at %llu, sync %.6f %llu %llu\n", file->id, file->id1,
            file->id2, file->hostname, file->resolution, file->sync_time.a, file->sync_time.ref0,
            file->sync_time.loc0);
}

int main(int argc, char **argv)
{
    rst_rastro_t rastro;
    rst_event_t event;
    int i, opened = 0;
    memset(&rastro, 0, sizeof rastro);
    for (i = 2; i < argc; i++)
        opened += rst_open_file(&rastro, 0, argv[i], *argv[1] ? argv[1] : NULL) == RST_OK;
    while (rastro.n > 0) {
        rst_file_t *next = rastro.files[0];
        double time = next->event.timestamp;
        assert(rst_decode_event(&rastro, &event) == RST_OK && event.file == next && event.timestamp == time);
        rst_print_event(&event);
    }
    assert(rst_decode_event(&rastro, &event) == RST_NOK && rastro.size == opened);
    for (i = 0; i < rastro.size; i++)
        describe(rastro.emptyfiles[i]);
    rst_close(&rastro);
    rst_close(&rastro);
    return argc - 2 - opened;
}
