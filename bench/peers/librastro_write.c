/* The loop of c/record.c, over librastro's writer, into the working directory:  librastro_write EVENTS */
#include <stdlib.h>
#include <rastro.h>

int main(int argc, char **argv)
{
    /* Type 7, no continuation, two u32. */
    const uint32_t header = 7 << 18 | 1 << 17 | 0x7700;
    unsigned long events = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    rst_buffer_t *buffer = malloc(sizeof *buffer);
    rst_init_ptr(buffer, 1, 2);
    for (unsigned long i = 0; i < events; i++) {
        rst_startevent(buffer, header);
        RST_PUT(buffer, uint32_t, (uint32_t)i);
        RST_PUT(buffer, uint32_t, (uint32_t)(i >> 3));
        rst_endevent(buffer);
    }
    rst_finalize_ptr(buffer);
    return 0;
}
