/* Faults, and names the place. The table is appended to the image if APPENDED is defined, else linked in. */
#include "start.h"
#include <tracekit.h>

#ifdef APPENDED
extern const unsigned char names_start[], names_end[];
#define TABLE names_start, (size_t)(names_end - names_start)
#else
extern const unsigned char tk_name_table[];
extern const size_t tk_name_table_size;
#define TABLE tk_name_table, tk_name_table_size
#endif

static const char *volatile separator = " "; /* So that the image ends in initial data. */

static void print_name(uintptr_t address)
{
    const char *name;
    uint64_t offset;
    tk_status status = tk_name_table_lookup(TABLE, address, &name, &offset);
    print(status == TK_OK ? name : status == TK_NOT_FOUND ? "-" : "no-table");
    print(status == TK_OK && offset == 0 ? "+0" : "");
    print(separator);
}

__attribute__((noipa)) static void read_sensor(void) { __builtin_trap(); }

__attribute__((noipa)) void poll_sensors(void)
{
    read_sensor();
    print("the fault was missed");
}

void on_fault(uint32_t pc, uint32_t lr)
{
    print_name(pc);
    print_name((lr & ~1u) - 1);
    print_name((uintptr_t)poll_sensors & ~1u);
    print_name((uintptr_t)tk_name_table_lookup);
    print_name((uintptr_t)&separator);
    finish(0);
}

int main(void)
{
    poll_sensors();
    return 1;
}
