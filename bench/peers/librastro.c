/* The loop of c/decode.c, over librastro's reader:  librastro FILE...  Prints the sum. */
#include <inttypes.h>
#include <stdio.h>
#include <rastro.h>

/* The two generations differ in their names and in the order of these arguments. */
#ifdef RST_NANOSECONDS
static rst_rastro_t trace;
#define OPEN(path) rst_open_file(&trace, 100000, path, NULL)
#else
static rst_file_t trace;
#define OPEN(path) rst_open_file(path, &trace, NULL, 100000)
#endif

int main(int argc, char **argv)
{
    static rst_event_t event;
    for (int i = 1; i < argc; i++)
        if (OPEN(argv[i]) != RST_OK)
            return 1;
    uint64_t sum = 0;
    while (rst_decode_event(&trace, &event)) {
        sum += event.type;
        for (int i = 0; i < event.ct.n_uint64; i++)
            sum += event.v_uint64[i];
        for (int i = 0; i < event.ct.n_uint32; i++)
            sum += event.v_uint32[i];
        for (int i = 0; i < event.ct.n_string; i++)
            sum += (uint8_t)event.v_string[i][0];
    }
    printf("%" PRIu64 "\n", sum);
    return 0;
}
