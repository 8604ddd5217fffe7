// A shared library in C++ that adds to the traces that paje.c has begun.
#include <poti.h>
extern "C" {
#include <rastro.h>
}

#pragma GCC visibility push(default)

extern "C" void work_in_library(const char *container)
{
    for (int i = 0; i < 500; i++) {
        poti_PushState(11 + i, container, "S", "at work");
        poti_PopState(11.5 + i, container, "S");
    }
}

extern "C" void record_in_library()
{
    rst_event(2);
}
