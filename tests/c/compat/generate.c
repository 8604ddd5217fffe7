/* Writes events.h and events.c for the signatures on the command line. */
#include <assert.h>
#include <rastro.h>

int main(int argc, char **argv)
{
    char small[8], whole[1000], good[] = "is", bad[] = "ix", name[] = "events.h";
    int len = rst_generate_function_header(good, whole, sizeof whole);
    assert(len == (int)strlen(whole) && strstr(whole, "#define rst_event_is(type, i0, s0)"));
    assert(rst_generate_function_header(good, small, sizeof small) == len && strlen(small) == sizeof small - 1);
    assert(rst_generate_function_implementation(bad, whole, sizeof whole) == -1);
    return rst_generate(argv + 1, argc - 1, fopen(name, "w"), fopen("events.c", "w"), name);
}
