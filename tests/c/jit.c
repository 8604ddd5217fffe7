/* The JIT table: its arguments and limits, then a SIGPROF sampler that interrupts threads which change it. */
#define _XOPEN_SOURCE 700
#include "check.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#ifdef TK_HAS_JIT

enum { WRITERS = 3, SLOTS = 16, SLOT_SIZE = 0x100, HISTORY = 64, NAME_ROOM = 80, ENOUGH = 100 };

static uint64_t block[TK_JIT_SIZE(WRITERS * SLOTS, 0, HISTORY) / 8];
static tk_jit *jit;

static void refuses_bad_arguments(void)
{
    tk_jit_options options = {.size = sizeof options, .capacity = 2, .history = 2};
    size_t size = tk_jit_size(&options);
    tk_jit_method method;
    tk_jit_counts counts;
    char name[8], *odd = (char *)block + 1;

    CHECK(tk_jit_size(NULL) == 0);
    CHECK(tk_jit_size(&(tk_jit_options){.size = sizeof options, .capacity = SIZE_MAX}) == 0);
    EXPECT(TK_BAD_ARGUMENT, tk_jit_init(block, size, NULL, &jit));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_init(NULL, size, &options, &jit));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_init(odd, size, &options, &jit));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_init(block, size, &options, NULL));
    EXPECT(TK_TOO_SMALL, tk_jit_init(block, size - 1, &options, &jit));

    tk_jit *not_tables[] = {NULL, (tk_jit *)odd, (tk_jit *)block};
    for (size_t i = 0; i < COUNT(not_tables); i++) {
        EXPECT(TK_BAD_ARGUMENT, tk_jit_add(not_tables[i], 0, 1, "f", 0));
        EXPECT(TK_BAD_ARGUMENT, tk_jit_remove(not_tables[i], 0, 0));
        EXPECT(TK_BAD_ARGUMENT, tk_jit_lookup(not_tables[i], 0, 0, &method, name, sizeof name));
        EXPECT(TK_BAD_ARGUMENT, tk_jit_get_counts(not_tables[i], &counts));
    }

    OK(tk_jit_init(block, size, &options, &jit));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_add(jit, 0, 1, NULL, 0));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_add(jit, 0, 0, "f", 0));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_add(jit, UINT64_MAX, 2, "f", 0));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_add(jit, 0, 1, "f", TK_JIT_NOW));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_lookup(jit, 0, 0, NULL, name, sizeof name));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_lookup(jit, 0, 0, (tk_jit_method *)odd, name, sizeof name));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_lookup(jit, 0, 0, &method, NULL, 1));
    EXPECT(TK_BAD_ARGUMENT, tk_jit_get_counts(jit, NULL));
}

static void the_macro_bounds_the_size(void)
{
    const size_t values[] = {1, 0, 2, 23, 25, 1000, 1000000};
    for (size_t i = 0; i < 7 * 7 * 7; i++) {
        tk_jit_options options = {sizeof options, values[i % 7], values[i / 7 % 7], values[i / 49]};
        size_t size = tk_jit_size(&options);
        CHECK((size > 0) == (options.capacity > 0));
        CHECK(size <= TK_JIT_SIZE(options.capacity, options.name_bytes, options.history));
    }
}

static void fills_up_and_forgets(void)
{
    tk_jit_options options = {.size = sizeof options, .capacity = 2, .history = 2};
    tk_jit_method method;
    tk_jit_counts counts;
    char name[8];

    OK(tk_jit_init(block, sizeof block, &options, &jit));
    OK(tk_jit_add(jit, 0x100, 0x10, "Queue.put", 10));
    OK(tk_jit_add(jit, 0x200, 0x10, "old", 20));
    EXPECT(TK_FULL, tk_jit_add(jit, 0x300, 0x10, "third", 25));
    OK(tk_jit_add(jit, 0x208, 0x10, "new", 30));
    EXPECT(TK_NOT_FOUND, tk_jit_remove(jit, 0x200, 35));

    OK(tk_jit_lookup(jit, 0x10f, TK_JIT_NOW, &method, name, sizeof name));
    CHECK(!strcmp(name, "Queue.p") && method.name_len == 9);
    CHECK(method.start == 0x100 && method.size == 0x10 && method.added == 10);
    OK(tk_jit_lookup(jit, 0x208, 29, &method, name, sizeof name));
    CHECK(!strcmp(name, "old"));
    EXPECT(TK_NOT_FOUND, tk_jit_lookup(jit, 0x200, 30, &method, name, sizeof name));
    CHECK(!*name);

    OK(tk_jit_remove(jit, 0x208, 40));
    OK(tk_jit_add(jit, 0x300, 0x10, "third", 50));
    EXPECT(TK_FORGOTTEN, tk_jit_lookup(jit, 0x208, 29, &method, name, sizeof name));
    OK(tk_jit_lookup(jit, 0x100, 29, &method, NULL, 0));
    OK(tk_jit_get_counts(jit, &counts));
    CHECK(counts.live == 2 && counts.dropped == 1 && counts.horizon == 30);
}

/* Each writer goes round slots of its own. All about a method follows from its slot and its round. */
static _Atomic uint64_t clock_now;
static struct slot {
    /* The last round whose addition has returned. */
    _Atomic uint64_t round;
} slots[WRITERS * SLOTS];
static atomic_int mid_change_samples, past_methods, failed_line;
static _Thread_local volatile sig_atomic_t is_changing;

static uint64_t start_of(size_t slot, uint64_t round)
{
    return slot * SLOT_SIZE + round % 7;
}

/* The size tells the round, among any 200. */
static uint64_t size_of(uint64_t round)
{
    return 16 + round % 200;
}

static void name_of(size_t slot, uint64_t size, char *name)
{
    size_t len = 20 + size % 50;
    for (size_t i = 0; i < len; i++)
        name[i] = (char)('a' + (slot + size * (i + 1)) % 26);
    name[len] = 0;
}

/* A handler may not print or exit. */
#define NOTE_UNLESS(condition) ((condition) ? (void)0 : atomic_store(&failed_line, __LINE__))

static tk_status look_up_whole(size_t slot, uint64_t time, tk_jit_method *method)
{
    char name[NAME_ROOM], expected[NAME_ROOM];
    tk_status status = tk_jit_lookup(jit, slot * SLOT_SIZE + 8, time, method, name, sizeof name);
    if (status == TK_OK) {
        name_of(slot, method->size, expected);
        NOTE_UNLESS(!strcmp(name, expected) && method->name_len == strlen(expected));
        NOTE_UNLESS(method->start / SLOT_SIZE == slot && method->added <= time);
    }
    return status;
}

static void sample(int signal_number)
{
    (void)signal_number;
    for (size_t slot = 0; slot < COUNT(slots); slot++) {
        tk_jit_method now, then;
        uint64_t first = slots[slot].round;
        tk_status status = look_up_whole(slot, TK_JIT_NOW, &now);
        uint64_t last = slots[slot].round + 1;
        if (status != TK_OK) {
            NOTE_UNLESS(status == TK_NOT_FOUND && (slot % 2 == 1 || first == 0));
            continue;
        }
        uint64_t round = first;
        while (round <= last && (now.size != size_of(round) || now.start != start_of(slot, round)))
            round++;
        NOTE_UNLESS(round <= last);
        if (slot % 2 == 1 || round < 2 || last - first > 100)
            continue;

        /* Just before it was added, the round before was there. */
        status = look_up_whole(slot, now.added - 1, &then);
        NOTE_UNLESS(status == TK_FORGOTTEN || (status == TK_OK && then.size == size_of(round - 1)));
        past_methods += status == TK_OK;
    }
    mid_change_samples += is_changing;
}

static void *churn(void *own_slots)
{
    size_t first = (size_t)((struct slot *)own_slots - slots);
    /* A writer that starts late still fills its slots. */
    for (uint64_t round = 1; round == 1 || (!failed_line && (mid_change_samples < ENOUGH || past_methods < ENOUGH)); round++) {
        for (size_t slot = first; slot < first + SLOTS; slot++) {
            char name[NAME_ROOM];
            name_of(slot, size_of(round), name);
            is_changing = 1;
            if (slot % 2 == 1 && round > 1)
                OK(tk_jit_remove(jit, start_of(slot, round - 1), ++clock_now));
            OK(tk_jit_add(jit, start_of(slot, round), size_of(round), name, ++clock_now));
            is_changing = 0;
            slots[slot].round = round;
        }
    }
    return NULL;
}

/* Even slots are only ever replaced, so they have no gaps. A lookup that waited for a writer would hang. */
static void survives_a_sampler(size_t writers)
{
    tk_jit_options options = {.size = sizeof options, .capacity = COUNT(slots), .history = HISTORY};
    struct sigaction action = {.sa_handler = sample, .sa_flags = SA_RESTART};
    struct itimerval often = {{0, 500}, {0, 500}}, never = {{0, 0}, {0, 0}};
    pthread_t threads[WRITERS];
    tk_jit_counts counts;

    OK(tk_jit_init(block, sizeof block, &options, &jit));
    for (size_t slot = 0; slot < COUNT(slots); slot++)
        slots[slot].round = 0;
    mid_change_samples = past_methods = 0;
    CHECK(sigemptyset(&action.sa_mask) == 0 && sigaction(SIGPROF, &action, NULL) == 0);
    CHECK(setitimer(ITIMER_PROF, &often, NULL) == 0);
    for (size_t i = 0; i < writers; i++)
        CHECK(pthread_create(&threads[i], NULL, churn, &slots[i * SLOTS]) == 0);
    for (size_t i = 0; i < writers; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(setitimer(ITIMER_PROF, &never, NULL) == 0);
    CHECK(signal(SIGPROF, SIG_IGN) != SIG_ERR);

    check_at(!failed_line, __FILE__, failed_line, "in the handler", "false");
    OK(tk_jit_get_counts(jit, &counts));
    CHECK(counts.live == writers * SLOTS && counts.dropped == 0 && counts.horizon > 0);
}

int main(void)
{
    refuses_bad_arguments();
    the_macro_bounds_the_size();
    fills_up_and_forgets();
    survives_a_sampler(1);
    survives_a_sampler(WRITERS);
    return 0;
}

#else

/* The header may leave the table out only where the compiler agrees that it cannot be had. */
int main(void)
{
    CHECK(ATOMIC_LLONG_LOCK_FREE != 2);
    return 0;
}

#endif
