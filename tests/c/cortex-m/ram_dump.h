/* For programs that take a scene from QEMU's command line, and end in a dump of their RAM. */
#include <tracekit/fault.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define OPAQUE __attribute__((noipa))

enum { OPEN = 0x01, WRITE = 0x05, COMMAND_LINE = 0x15, EXIT = 0x20, FOR_WRITING = 5, APPLICATION_EXIT = 0x20026 };

extern char ram_start[], stack_top[];
static char scene[256];

static uintptr_t semihost(uintptr_t operation, const void *argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static void start(void)
{
#ifdef __ARM_FP
    REGISTER(0xe000ed88) |= 0xfu << 20;
    __asm__ volatile("dsb; isb");
#endif
    semihost(COMMAND_LINE, (uintptr_t[]){(uintptr_t)scene, sizeof scene});
}

static void save_ram(const tk_fault *fault)
{
    (void)fault;
    uintptr_t file = semihost(OPEN, (uintptr_t[]){(uintptr_t) "ram.bin", FOR_WRITING, 7});
    semihost(WRITE, (uintptr_t[]){file, (uintptr_t)ram_start, (uintptr_t)(stack_top - ram_start)});
    semihost(EXIT, (uintptr_t[]){APPLICATION_EXIT, 0});
}

/* The personality routines that .ARM.exidx asks for, which nothing calls. */
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}
