/* All four jobs with no C library at all: linked with -nostdlib against libtracekit-core.a. */
#include <tracekit.h>

void *memmove(void *to, const void *from, size_t len)
{
    volatile char *target = to;
    const char *source = from;
    for (size_t i = 0; i < len; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : len - 1 - i;
        target[at] = source[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t len) { return memmove(to, from, len); }

void *memset(void *to, int byte, size_t len)
{
    for (volatile char *target = to; len > 0; len--)
        *target++ = (char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t len)
{
    for (const unsigned char *left = a, *right = b; len > 0; len--, left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

static uint64_t heap[8192], lock_memory[TK_LOCKS_SIZE(2) / 8];
static uint8_t trace[256];
static size_t trace_len, paje_len;

static size_t keep(void *user, const uint8_t *bytes, size_t len)
{
    if (user == &trace_len)
        memcpy(trace + trace_len, bytes, len);
    *(size_t *)user += len;
    return len;
}

#define REQUIRE(condition) if (!(condition)) return __LINE__

/* Returns 0, or the line of the check that failed. */
static long run(void)
{
    tk_allocator allocator;
    tk_symbols *symbols;
    tk_symbol symbol;
    tk_range range = {0x100, 0x20, "reset"};
    REQUIRE(tk_symbols_build(&range, 1, NULL, &symbols) == TK_BAD_ARGUMENT);
    REQUIRE(!tk_allocator_in_block(heap, sizeof heap, &allocator));
    REQUIRE(!tk_symbols_build(&range, 1, &(tk_symbols_options){.size = sizeof(tk_symbols_options), .allocator = &allocator}, &symbols));
    REQUIRE(!tk_symbols_lookup(symbols, 0x11f, &symbol) && symbol.name_len == 5);

    tk_encoder *encoder;
    tk_encoder_options encoding = {.size = sizeof encoding, .allocator = &allocator, .buffer_bytes = 64};
    REQUIRE(!tk_encoder_open(keep, &trace_len, &encoding, &encoder));
    REQUIRE(!tk_encoder_write(encoder, 5, 7, &(tk_field){.kind = TK_F64, .value.f64 = 0.5}, 1));
    REQUIRE(!tk_encoder_close(encoder, NULL));

    tk_reader *reader;
    tk_timeline *timeline;
    tk_timeline_options drawing = {.size = sizeof drawing, .allocator = &allocator, .buffer_bytes = 1};
    REQUIRE(!tk_reader_open(&(tk_read_options){.size = sizeof(tk_read_options), .allocator = &allocator}, &reader));
    REQUIRE(!tk_reader_add_bytes(reader, "trace", trace, trace_len));
    REQUIRE(!tk_timeline_open_paje(keep, &paje_len, &drawing, &timeline));
    REQUIRE(!tk_convert(reader, timeline, TK_VIEW_AUTO, NULL, NULL));
    REQUIRE(!tk_timeline_close(timeline, NULL, NULL) && paje_len > 500);

    tk_locks *locks;
    tk_lock_stats row;
    size_t matched;
    REQUIRE(!tk_locks_init(lock_memory, sizeof lock_memory, &(tk_locks_options){.size = sizeof(tk_locks_options), .capacity = 2}, &locks));
    REQUIRE(!tk_locks_acquired(locks, 8, TK_ACCESS_EXCLUSIVE, 1, 10) && !tk_locks_released(locks, 8, 15));
    REQUIRE(!tk_locks_snapshot(locks, NULL, &row, 1, &matched) && row.hold_ns == 5);
    return 0;
}

#if defined(__x86_64__)
__attribute__((force_align_arg_pointer)) void _start(void)
{
    __asm__ volatile("syscall" : : "a"(60), "D"(run()));
}
#elif defined(__aarch64__)
void _start(void)
{
    __asm__ volatile("mov x0, %0; mov x8, 93; svc 0" : : "r"(run()) : "x0", "x8");
}
#elif defined(__arm__) || defined(__riscv)
int main(void) { return (int)run(); } /* start.c calls it. */
#endif
