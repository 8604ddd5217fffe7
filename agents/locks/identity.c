#include "identity.h"
#include "keys.h"
#include "settings.h"
#include "stacks.h"

/* Creators are told apart by this many frames: enough to get past wrappers, too few for recursion to multiply. */
enum { SITE_FRAMES = 7 };

static size_t head_count(void) { return (size_t)MIN(settings.capacity / 16 + 1, 1 << 16); }

static struct side *side_in(uint32_t offset, const void *address)
{
    for (struct side *side; offset != 0; offset = side->next)
        if ((side = at_offset(offset))->address == (uintptr_t)address)
            return side;
    return NULL;
}

static uint32_t *side_head(const void *address)
{
    uint32_t *heads = LOAD(process.state->side_heads);
    return heads ? &heads[(mix(0, (uintptr_t)address) >> 32) * head_count() >> 32] : NULL;
}

static struct side *existing_side(const void *address)
{
    uint32_t *head = side_head(address);
    return head ? side_in(LOAD(*head), address) : NULL;
}

/* An address keeps its side for good, through any number of lifetimes. */
static NOINLINE struct side *side_of(const void *address)
{
    struct side *found = existing_side(address), *fresh;
    if (found || LOAD(process.state->side_count) >= settings.capacity)
        return found;
    if (!side_head(address))
        (void)REPLACE_IF(process.state->side_heads, NULL, allocate_private(head_count() * sizeof(uint32_t)));
    uint32_t *head = side_head(address);
    if (!head || !(fresh = allocate_private(sizeof *fresh)))
        return NULL;
    ADD(process.state->side_count, 1);
    fresh->address = (uintptr_t)address;
    do
        found = side_in(fresh->next = LOAD(*head), address);
    while (!found && !REPLACE_IF(*head, fresh->next, offset_of(fresh)));
    return found ? found : fresh;
}

static bool has_spare_words(const void *address, uint32_t kind)
{
    return HAS_SPARE_WORDS && process.uses_spare_words && (kind == TK_LOCK_MUTEX || kind == TK_LOCK_RWLOCK) &&
           (uintptr_t)address % sizeof(uint64_t) == 0 && !is_process_shared(address, kind);
}

bool find_words(const struct attempt *attempt, struct lock *lock)
{
    uint64_t *words = attempt->address;
    bool has_room = has_spare_words(words, attempt->kind);
    struct side *side;
    if (has_room && attempt->kind == TK_LOCK_MUTEX)
        *lock = (struct lock){.tag = words + MUTEX_TAG_WORD, .queue = words + MUTEX_QUEUE_WORD};
    else if (has_room)
        *lock = (struct lock){words + RWLOCK_TAG_WORD, words + RWLOCK_QUEUE_WORD, words + RWLOCK_READERS_WORD, NULL, NULL};
    else if ((side = side_of(words)))
        *lock = (struct lock){&side->tag, &side->queue, &side->readers, NULL, side};
    else
        return ADD(file.header->dropped_calls, 1), false;
    return true;
}

/* The place of a variable, or 0. */
static NOINLINE uint64_t variable_at(struct thread *thread, const void *address)
{
    if (thread->is_busy)
        return 0;
    STORE(thread->is_busy, true);
    uint64_t place = place_of((uintptr_t)address, &(struct module){0}, &thread->room.module);
    STORE(thread->is_busy, false);
    return place & PLACE_IN_MODULE ? place : 0;
}

static void list_variable(struct side *side)
{
    /* The first links to itself, so that 0 means that one is not listed. */
    uint32_t own = offset_of(side), newest;
    if (!REPLACE_IF(side->next_variable, 0, own))
        return;
    do {
        newest = LOAD(process.state->newest_variable_side);
        STORE(side->next_variable, newest ? newest : own);
    } while (!REPLACE_IF(process.state->newest_variable_side, newest, own));
}

static uint32_t id_of_site(const uint64_t *key, size_t len)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < len; i++)
        hash = mix(hash, key[i]);
    uint32_t site = cached_id(hash);
    site = site ? site : cache_id(hash, intern(key, len));
    return site ? site : SITE_UNKNOWN;
}

static uint32_t site_of(struct thread *thread, const struct attempt *attempt, struct side *side)
{
    uint64_t key[] = {KEY_VARIABLE, attempt->kind, variable_at(thread, attempt->address)};
    if (key[2] == 0)
        key[0] = KEY_CREATOR, key[2] = stack_of(thread, attempt->call, MIN(settings.frames, SITE_FRAMES));
    else if (side)
        list_variable(side);
    return id_of_site(key, COUNT_OF(key));
}

struct counters *counters_of_waiter(struct thread *thread, const struct attempt *attempt, uint32_t stack)
{
    struct counters *counters = counters_of(thread, id_of_site(WORDS(KEY_WAITER, attempt->kind, variable_at(thread, attempt->address), stack)));
    if (counters && counters->lifetimes == 0)
        counters->address = (uintptr_t)attempt->address, counters->origin = thread->shown.id, counters->lifetimes = 1;
    return counters;
}

static void count_lifetime(struct thread *thread, const struct attempt *attempt, uint32_t site)
{
    static uint64_t lifetimes;
    struct counters *counters = counters_of(thread, site);
    struct side *side = settings.features & TRACKS_ORDER ? side_of(attempt->address) : NULL;
    if (side)
        STORE(side->lifetime, ADD(lifetimes, 1) + 1);
    if (!counters)
        return;
    counters->marks |= marks_of(attempt->address, attempt->kind);
    if (counters->lifetimes++ == 0) {
        counters->address = (uintptr_t)attempt->address;
        counters->origin = stack_of(thread, attempt->call, settings.frames);
    }
}

/* Returns the site. Others may be doing the same, so whatever a parent process left in the words is cleared under a tag
 * that has none. One who finds that tag gives up after a while, as it may have interrupted its maker. */
static NOINLINE uint32_t tag_anew(struct thread *thread, const struct attempt *attempt, const struct lock *lock)
{
    uint32_t site = site_of(thread, attempt, lock->side);
    uint64_t clearing = check_for(attempt->address) | OWNER_MASK;
    for (int tries = 0; tries < 100000; tries++) {
        uint64_t old = LOAD(*lock->tag);
        if (site_in(old, attempt->address) != 0)
            return site_in(old, attempt->address);
        uint64_t fresh = check_for(attempt->address) | site;
        bool is_clear = old == 0 && LOAD(*lock->queue) == 0 && (!lock->readers || LOAD(*lock->readers) == 0);
        if (old == clearing || !REPLACE_IF(*lock->tag, old, is_clear ? fresh : clearing))
            continue;
        if (!is_clear) {
            STORE(*lock->queue, 0);
            if (lock->readers)
                STORE(*lock->readers, 0);
            STORE(*lock->tag, fresh);
        }
        count_lifetime(thread, attempt, site);
        return site;
    }
    ADD(file.header->dropped_calls, 1);
    return 0;
}

bool find_lock(struct thread *thread, const struct attempt *attempt, struct lock *lock)
{
    if (!find_words(attempt, lock))
        return false;
    uint32_t site = site_in(LOAD(*lock->tag), attempt->address);
    if (UNLIKELY(site == 0) && (site = tag_anew(thread, attempt, lock)) == 0)
        return false;
    return (lock->counters = counters_of(thread, site)) != NULL;
}

void start_lifetime(struct thread *thread, const struct attempt *attempt)
{
    struct lock lock;
    if (!find_words(attempt, &lock)) {
        ADD(file.header->dropped_lifetimes, 1);
        return;
    }
    uint32_t site = site_of(thread, attempt, lock.side);
    if (lock.side)
        lock.side->queue = lock.side->readers = lock.side->signalled_waiting = 0;
    STORE(*lock.tag, check_for(attempt->address) | site);
    count_lifetime(thread, attempt, site);
}

uint64_t *existing_tag(void *address, uint32_t kind)
{
    if (has_spare_words(address, kind))
        return (uint64_t *)address + (kind == TK_LOCK_MUTEX ? MUTEX_TAG_WORD : RWLOCK_TAG_WORD);
    struct side *side = existing_side(address);
    return side ? &side->tag : NULL;
}

void end_lifetime(struct thread *thread, const void *address, uint64_t *tag)
{
    uint32_t site = tag ? site_in(LOAD(*tag), address) : 0;
    struct counters *counters = site != 0 ? counters_of(thread, site) : NULL;
    if (site != 0)
        STORE(*tag, 0);
    if (counters)
        counters->destroyed++;
}

void end_unloaded_lifetimes(void)
{
    for (uint32_t offset = LOAD(process.state->newest_variable_side); offset != 0;) {
        struct side *side = at_offset(offset);
        tk_module module;
        if (LOAD(side->tag) != 0 && tk_module_at(side->address, &module) != TK_OK)
            STORE(side->tag, 0);
        offset = side->next_variable == offset ? 0 : side->next_variable;
    }
}

uint64_t lifetime_of(const void *address)
{
    struct side *side = existing_side(address);
    return side ? LOAD(side->lifetime) : 0;
}
