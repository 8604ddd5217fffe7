/* Calls that have to wait, and the order in which locks are asked for. */
#include "count.h"
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

/* Short-lived locks make new pairs without end, which must not crowd out the stacks. */
enum { MAX_PAIRS = 50000 };

static int call_blocking(const struct real *block, void *address, const struct deadline *deadline)
{
    if (deadline->form == ON_GIVEN_CLOCK)
        return ((int (*)(void *, clockid_t, const void *))block->function)(address, deadline->clock, deadline->time);
    return deadline->form == NEVER ? CALL(*block, address) : CALL_WITH(*block, address, deadline->time);
}

static struct use use_of(const struct attempt *attempt, const tk_lock_row *row)
{
    tk_lock_row_state state = state_of(row);
    return (struct use){state.lifetime, state.site, (uintptr_t)attempt->address, attempt->access == TK_ACCESS_SHARED, 0};
}

/* False if it was not counted, or if another thread has since unlocked it. */
static bool describe(const struct hold *hold, struct use *use)
{
    tk_lock_row_state state = state_of(hold->row);
    *use = (struct use){state.lifetime, state.site, (uintptr_t)hold->address, hold->is_shared, 0};
    return hold->row && (hold->is_shared || state.holder == self.id);
}

static struct waiter *claim_place(void)
{
    struct header *header = &process.image->header;
    for (uint32_t i = 0; i < MAX_WAITERS; i++) {
        uint32_t place = (self.waiter_place + i) % MAX_WAITERS;
        struct waiter *waiter = &process.image->waiters[place];
        if (waiter->thread != 0 || !atomic_compare_exchange_strong(&waiter->thread, &(uint64_t){0}, self.id))
            continue;
        for (uint64_t used = header->waiters_used; used <= place;)
            atomic_compare_exchange_strong(&header->waiters_used, &used, place + 1);
        self.waiter_place = place;
        return waiter;
    }
    header->dropped_waiters++;
    return NULL;
}

static void step_serial(struct waiter *waiter)
{
    atomic_store_explicit(&waiter->serial, waiter->serial + 1, memory_order_release);
}

struct waiter *announce(const struct attempt *attempt, const tk_lock_row *row, uint64_t stack, enum timeout timeout)
{
    enum { NAME_LASTS_NS = 10000000 };
    struct waiter *waiter = claim_place();
    if (!waiter)
        return NULL;
    waiter->since_ns = monotonic_ns();
    if (waiter->since_ns - self.named_ns >= NAME_LASTS_NS) {
        int saved_errno = errno;
        prctl(PR_GET_NAME, self.name);
        errno = saved_errno;
        self.named_ns = waiter->since_ns;
    }
    memcpy(waiter->name, self.name, sizeof waiter->name);
    waiter->wanted = use_of(attempt, row);
    waiter->wanted.stack = stack, waiter->timeout = timeout;
    tk_lock_row_state state = state_of(row);
    waiter->holder = state.holder, waiter->holder_address = state.taken_at;
    struct use *use = waiter->holds;
    for (const struct hold *hold = self.holds; hold < self.holds + self.hold_count; hold++)
        if (describe(hold, use))
            use++->stack = stack_from(hold->caller, 1);
    waiter->hold_count = (uint64_t)(use - waiter->holds);
    step_serial(waiter);
    return waiter;
}

void withdraw(struct waiter *waiter)
{
    if (!waiter)
        return;
    step_serial(waiter);
    atomic_store_explicit(&waiter->thread, 0, memory_order_release);
}

struct blocking {
    struct waiter *waiter;
    tk_lock_row *row;
    const void *address;
    uint64_t ended;
};

/* Also runs when the thread is cancelled asynchronously. */
static void stop_blocking(void *state)
{
    struct blocking *blocking = state;
    blocking->ended = ticks();
    withdraw(blocking->waiter);
    end_span(LOCK_WAIT, blocking->address);
    tk_lock_row_set_waiting(blocking->row, false, blocking->ended);
}

static int wait_for(const struct real *block, const struct attempt *attempt, tk_lock_row *row,
                    const struct deadline *deadline)
{
    uint64_t began = ticks(), address = (uintptr_t)attempt->address, site = state_of(row).site;
    tk_lock_row_set_waiting(row, true, began);
    uint64_t stack = self.asking_stack ? self.asking_stack : stack_from(attempt->caller, settings.frames);
    struct waiter *waiter = announce(attempt, row, stack, deadline->form == NEVER ? TIMEOUT_NEVER : TIMEOUT_AT_DEADLINE);
    struct blocking blocking = {waiter, row, attempt->address, 0};
    begin_span(LOCK_WAIT, attempt->address, attempt->caller);

    int result;
    self.asking_stack = 0;
    pthread_cleanup_push(stop_blocking, &blocking);
    result = call_blocking(block, attempt->address, deadline);
    pthread_cleanup_pop(true);
    self.asking_stack = (uint32_t)stack;

    uint64_t waited = blocking.ended > began ? blocking.ended - began : 0;
    if (result == ETIMEDOUT)
        tk_locks_timed_out(process.locks, address, waited);
    else if (result == 0 || result == EOWNERDEAD)
        tk_locks_contended(process.locks, address, attempt->access, waited);
    else
        return result;
    tally(WORDS(KEY_WAITER, site, stack), waited, NULL);
    return result;
}

int finish_taking(int tried, const struct real *block, const struct attempt *attempt, tk_lock_row *row,
                  const struct deadline *deadline)
{
    if (tried == 0 || tried == EOWNERDEAD)
        return settled(tried, attempt, row);
    if (tried == EBUSY && row)
        return settled(wait_for(block, attempt, row, deadline), attempt, row);
    return settled(call_blocking(block, attempt->address, deadline), attempt, row);
}

static void note_pair(const struct hold *hold, struct use held, struct use wanted, const void *caller)
{
    static _Atomic uint32_t pairs;
    if (pairs >= MAX_PAIRS) {
        process.image->header.dropped_orders = 1;
        return;
    }
    bool is_first;
    tally(WORDS(KEY_PAIR, held.lifetime, held.is_shared, wanted.lifetime, wanted.is_shared), 0, &is_first);
    if (!is_first)
        return;
    pairs++;
    held.stack = stack_from(hold->caller, 1), wanted.stack = stack_from(caller, settings.frames);
    uint64_t key[1 + 2 * sizeof(struct use) / sizeof(uint64_t)] = {KEY_ORDER};
    memcpy(key + 1, (struct use[]){held, wanted}, sizeof key - sizeof *key);
    tally(key, COUNT_OF(key), 0, NULL);
}

static void note_order(const struct attempt *attempt, tk_lock_row *row)
{
    /* Taking a lock again waits for nobody else. */
    struct use held, wanted = use_of(attempt, row);
    for (const struct hold *hold = self.holds; hold < self.holds + self.hold_count; hold++)
        if (hold->row == row && describe(hold, &held))
            return;
    for (const struct hold *hold = self.holds; hold < self.holds + self.hold_count; hold++)
        if (describe(hold, &held))
            note_pair(hold, held, wanted, attempt->caller);
}

/* What comes before any try. */
static tk_lock_row *prepare(const struct attempt *attempt)
{
    tk_lock_row *row = row_of(attempt->address, attempt->kind, attempt->caller);
    note_real_time(row);
    if (attempt->address == self.suspect) {
        self.asking_stack = (uint32_t)stack_from(attempt->caller, settings.frames);
        self.suspect = --self.suspect_turns > 0 ? self.suspect : NULL;
    }
    return row;
}

int take(const struct real *try, const struct real *block, const struct attempt *attempt,
         const struct deadline *deadline)
{
    if (!is_counting())
        return call_blocking(block, attempt->address, deadline);
    tk_lock_row *row = prepare(attempt);
    if (settings.features & TRACKS_ORDER && deadline->form == NEVER && row)
        note_order(attempt, row);
    /* A bad deadline can be an error even if the lock is free. */
    return finish_taking(deadline->is_valid ? CALL(*try, attempt->address) : NOT_TRIED, block, attempt, row, deadline);
}

int try_to_take(const struct real *try, const struct attempt *attempt)
{
    if (!is_counting())
        return CALL(*try, attempt->address);
    tk_lock_row *row = prepare(attempt);
    return settled(CALL(*try, attempt->address), attempt, row);
}
