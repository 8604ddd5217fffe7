/* Records events of two u32, and does the least that could. Each returns the events that it kept. */
#define _POSIX_C_SOURCE 200809L
#include "require.h"
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <tracekit/trace.h>
#include <unistd.h>

enum { RING_BYTES = 1 << 16, BUFFER_BYTES = 1 << 17, EVENT_BYTES = 20 };

static inline uint64_t read_clock(void *user)
{
    (void)user;
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
#endif
}

static uint64_t record_all(tk_recorder *recorder, uint64_t events)
{
    const tk_event_type *pair = NULL;
    TK_DECLARE(recorder, pair, TK_EVENT_INSTANT, "pair", {TK_U32, "a"}, {TK_U32, "b"});
    uint64_t kept = 0;
    for (uint64_t i = 0; i < events; i++)
        kept += tk_record(pair, (uint64_t[]){i, i >> 3}, 2) == TK_OK;
    return kept;
}

static inline void store(uint8_t *place, uint64_t i)
{
    uint32_t header = 7 << 18, values[] = {(uint32_t)i, (uint32_t)(i >> 3)};
    uint64_t now = read_clock(NULL);
    memcpy(place, &header, 4);
    memcpy(place + 4, &now, 8);
    memcpy(place + 12, values, 8);
    __asm__ volatile("" : : "r"(place) : "memory");
}

uint64_t bench_ring(uint64_t events)
{
    static _Alignas(TK_ALIGN) uint8_t memory[TK_RING_SIZE(RING_BYTES, 0)];
    tk_ring_options options = {
        .size = sizeof options, .buffer_bytes = RING_BYTES, .clock = read_clock, .flags = TK_RING_OVERWRITE};
    tk_recorder *recorder;
    REQUIRE(tk_recorder_init_ring(memory, sizeof memory, &options, &recorder));
    return record_all(recorder, events);
}

uint64_t bench_ring_floor(uint64_t events)
{
    static uint8_t ring[RING_BYTES];
    for (uint64_t i = 0; i < events; i++)
        store(ring + i * 32 % RING_BYTES, i);
    return events;
}

uint64_t bench_folder(const char *path, uint64_t events)
{
    tk_recorder *recorder;
    REQUIRE(tk_recorder_open_folder(path, NULL, &recorder, NULL));
    uint64_t kept = record_all(recorder, events);
    REQUIRE(tk_recorder_close(recorder, NULL));
    return kept;
}

uint64_t bench_file_floor(const char *path, uint64_t events)
{
    static uint8_t buffer[BUFFER_BYTES];
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    uint64_t bytes = 0;
    for (uint64_t i = 0, used = 0; i < events; i++) {
        store(buffer + used, i);
        used += EVENT_BYTES;
        if (used + EVENT_BYTES > sizeof buffer || i + 1 == events) {
            bytes += (uint64_t)write(file, buffer, used);
            used = 0;
        }
    }
    close(file);
    return bytes / EVENT_BYTES;
}
