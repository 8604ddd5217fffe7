#include "order.h"
#include "holds.h"
#include "keys.h"

/* Short-lived locks make new pairs without end, which must not crowd out the stacks. */
enum { MAX_PAIRS = 50000, USE_WORDS = sizeof(struct use) / sizeof(uint64_t) };

static uint64_t *put_use(uint64_t *key, uint64_t address, struct holder holder, bool is_shared)
{
    struct use use = {lifetime_of((const void *)(uintptr_t)address), holder.site, address, is_shared, holder.stack};
    __builtin_memcpy(key, &use, sizeof use);
    return use.lifetime != 0 ? key + USE_WORDS : NULL;
}

/* False if it was dropped. */
static bool note_pair(struct thread *thread, const struct hold *held, const struct attempt *attempt, struct holder asker)
{
    uint64_t *key = thread->room.key, *end = key + 1, hash = mix(0, KEY_ORDER);
    key[0] = KEY_ORDER;
    if (!(end = put_use(end, held->address, (struct holder){held->site, held->stack}, held->flags & FLAG_SHARED)) ||
        !(end = put_use(end, (uintptr_t)attempt->address, asker, attempt->is_shared)))
        return false;
    FOR_EACH_HOLD(other, thread) {
        bool fits = other != held && is_current(other) && end + USE_WORDS <= key + COUNT_OF(thread->room.key);
        uint64_t *later = fits ? put_use(end, other->address, NO_ROOT, other->flags & FLAG_SHARED) : NULL;
        end = later ? later : end;
    }
    for (const uint64_t *word = key + 1; word < end; word++)
        hash = mix(hash, *word);
    if (cached_id(hash) != 0)
        return true;
    uint32_t id = LOAD(process.state->order_count) < MAX_PAIRS ? cache_id(hash, intern(key, (size_t)(end - key))) : 0;
    /* Ids grow, so a key is new if its id is the highest. */
    if (id > LOAD(process.state->newest_order)) {
        STORE(process.state->newest_order, id);
        ADD(process.state->order_count, 1);
    }
    return id != 0;
}

void note_order(struct thread *thread, const struct attempt *attempt, struct holder asker)
{
    /* Taking a lock again waits for nobody else. */
    FOR_EACH_HOLD(hold, thread)
        if (hold->address == (uintptr_t)attempt->address && is_current(hold))
            return;
    bool was_busy = thread->is_busy, are_all_noted = true;
    STORE(thread->is_busy, true);
    FOR_EACH_HOLD(hold, thread)
        are_all_noted &= !is_current(hold) || (!was_busy && note_pair(thread, hold, attempt, asker));
    STORE(thread->is_busy, was_busy);
    if (!are_all_noted)
        SET_BITS(file.header->notices, DROPPED_ORDERS);
}
