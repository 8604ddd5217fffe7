#include "sleeps.h"
#include "blame.h"
#include "clock.h"
#include "settings.h"
#include "stacks.h"
#include "waits.h"

/* By a hash of the address, so that most wake-ups need not look at any other thread. */
static uint32_t sleeper_counts[1024];

static uint32_t *count_for(const void *address) { return &sleeper_counts[mix(0, (uintptr_t)address) % COUNT_OF(sleeper_counts)]; }

bool prepare_sleep(struct sleeping *sleeping, const struct attempt *attempt, uint32_t flags)
{
    struct thread *thread = counting_thread();
    uint32_t stack = thread ? stack_of(thread, attempt->call, settings.frames) : 0;
    *sleeping = (struct sleeping){thread, attempt, thread ? counters_of_waiter(thread, attempt, stack) : NULL, stack, .flags = flags};
    return sleeping->counters != NULL;
}

static void stop_sleeping(void *state)
{
    const struct sleeping *sleeping = state;
    struct thread *thread = sleeping->thread;
    struct counters *counters = sleeping->counters;
    if (has_forked_since(sleeping->generation))
        return;
    uint64_t now = ticks(), waited = elapsed(sleeping->began, now);
    if (sleeping->is_shown) {
        STORE(thread->shown.wait.address, 0);
        ADD(*count_for(sleeping->attempt->address), -1u);
        thread->unowned.address = sleeping->has_given_up ? NULL : sleeping->attempt->address;
        thread->unowned.has_woken = false, thread->unowned.ended = now, thread->unowned.counters = counters;
    }
    if (sleeping->is_lock && !LOAD(*sleeping->is_lock)) {
        counters->contended[1]++, counters->waited[1] += waited, counters->longest_wait[1] = MAX(counters->longest_wait[1], waited);
        counters->idle_timeouts += sleeping->has_given_up;
        charge(thread, ROLE_SLEEPER, (struct holder){counters->key.site, sleeping->stack}, NO_ROOT, true, waited);
    } else if (sleeping->has_given_up) {
        counters->timeouts++, counters->timeout_ticks += waited;
        charge_waiter(thread, counters->key.site, sleeping->stack, waited);
    } else {
        count_wait(thread, counters, sleeping->stack, false, waited);
    }
}

void begin_sleep(struct sleeping *sleeping)
{
    struct thread *thread = sleeping->thread;
    const struct attempt *attempt = sleeping->attempt;
    charge_last_wait(thread);
    sleeping->began = ticks(), sleeping->generation = process.generation, sleeping->has_given_up = true;
    if (thread->shown.wait.address == 0)
        thread->unowned = (struct unowned_wait){.charged_until = sleeping->began, .caller = attempt->call.caller};
    struct holder waiter = {sleeping->counters->key.site, sleeping->stack};
    sleeping->is_shown = show_wait(thread, attempt->address, waiter, sleeping->flags | FLAG_UNOWNED, sleeping->began);
    if (sleeping->is_shown)
        ADD(*count_for(attempt->address), 1);
    _pthread_cleanup_push(&sleeping->cleanup, stop_sleeping, sleeping);
}

void end_sleep(struct sleeping *sleeping, bool has_timed_out)
{
    sleeping->has_given_up = has_timed_out;
    _pthread_cleanup_pop(&sleeping->cleanup, true);
}

static void add_cause(struct unowned_wait *wait, struct cause cause)
{
    struct cause *shortest = wait->causes;
    for (struct cause *other = shortest + 1; other < wait->causes + COUNT_OF(wait->causes); other++)
        if (other->to - other->from < shortest->to - shortest->from)
            shortest = other;
    if (cause.to - cause.from > shortest->to - shortest->from)
        *shortest = cause;
}

/* Some libraries put each thread to sleep on a word of its own, so a release wakes one waiter and knows of no others.
 * The next has waited behind that same hold, and learns so from the thread that wakes it in turn. */
static void pass_causes_on(struct thread *thread, struct thread *sleeper, uint32_t site, uint64_t since)
{
    for (size_t i = 0; i < COUNT_OF(thread->unowned.causes); i++) {
        struct cause cause = thread->unowned.causes[i];
        if ((cause.from = MAX(cause.from, since)) >= cause.to)
            continue;
        charge(thread, ROLE_RELEASER, (struct holder){site, cause.stack}, NO_ROOT, false, cause.to - cause.from);
        add_cause(&sleeper->unowned, cause);
    }
}

static void charge_waking(struct thread *thread, uint32_t role, struct holder waker, uint64_t waiting)
{
    if (waker.site != 0 && role == ROLE_HOLDER)
        charge_holder(thread, waker, NO_ROOT, true, waiting);
    else if (waker.site != 0)
        charge(thread, role, waker, NO_ROOT, true, waiting);
}

void note_wake_up(struct thread *thread, const void *address, uint32_t role, uint32_t stack, struct call call)
{
    struct unowned_wait *own = &thread->unowned;
    const void *awaited = own->address;
    /* An rwlock may have two words. */
    bool is_same_lock = awaited && (uintptr_t)awaited - (uintptr_t)address + 4 <= 8;
    bool is_first = awaited && !own->has_woken;
    own->has_woken = true;
    if (is_first && is_same_lock && role == ROLE_RELEASER)
        own->counters->signals++;
    uint32_t left = LOAD(*count_for(address));
    if (left == 0)
        return;
    struct holder waker = {0, stack != 0 ? stack : stack_of(thread, call, settings.frames)};
    uint64_t now = ticks(), waiting = 0;
    FOR_EACH_THREAD(sleeper) {
        const struct wait *wait = &sleeper->shown.wait;
        if (LOAD(wait->address) != (uintptr_t)address || !(wait->flags & FLAG_UNOWNED))
            continue;
        if (wait->site != waker.site) {
            charge_waking(thread, role, waker, waiting);
            waker.site = wait->site, waiting = 0;
        }
        uint64_t since = __atomic_exchange_n(&sleeper->unowned.charged_until, now, __ATOMIC_ACQ_REL);
        /* While this thread was waiting itself, it held nothing. */
        bool has_waited_alike = is_same_lock || (is_first && role == ROLE_RELEASER && sleeper->unowned.caller == own->caller);
        if (has_waited_alike && awaited != address)
            pass_causes_on(thread, sleeper, waker.site, since);
        since = MIN(has_waited_alike ? MAX(since, own->ended) : since, now);
        add_cause(&sleeper->unowned, (struct cause){since, now, waker.stack});
        waiting += now - since;
        if (--left == 0)
            break;
    }
    charge_waking(thread, role, waker, waiting);
}
