#include <stdio.h>
#include <stdlib.h>
#include <tracekit.h>

#define REQUIRE(call) ((call) == TK_OK ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))
