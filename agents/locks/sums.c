#include "sums.h"
#include "settings.h"

INLINE bool is_same(const struct sum_key *own, const struct sum_key *wanted)
{
    return own->record.kind == wanted->record.kind && own->site == wanted->site && own->role == wanted->role &&
           own->stack == wanted->stack && own->root_site == wanted->root_site && own->root_stack == wanted->root_stack;
}

/* Counters go first in their chain and other sums second, so that the usual call finds its counters at once.
 * A signal handler may come between any two steps, and can at worst make the thread start a second sum for a key. */
static NOINLINE void *add(uint32_t *head, struct sum_key key)
{
    struct sum_key *sum = allocate(key.record.bytes);
    if (!sum)
        return NULL;
    if (*head != 0 && key.record.kind != RECORD_COUNTERS)
        head = &((struct sum_key *)at_offset(*head))->next;
    *sum = (struct sum_key){sum->record, *head, key.site, key.role, key.stack, key.root_site, key.root_stack};
    if (key.record.kind == RECORD_COUNTERS)
        ((struct counters *)sum)->timed_up_to = settings.sample > 1 ? UINT32_MAX / settings.sample : UINT32_MAX;
    publish(&sum->record, key.record.kind);
    STORE(*head, offset_of(sum));
    return sum;
}

INLINE void *find_or_add(struct thread *thread, const struct sum_key *wanted)
{
    uint32_t *head = head_for(thread, wanted->site + 31 * wanted->stack + 961 * wanted->role + wanted->root_stack);
    for (uint32_t offset = *head; offset != 0;) {
        struct sum_key *sum = at_offset(offset);
        if (is_same(sum, wanted))
            return sum;
        offset = sum->next;
    }
    return add(head, *wanted);
}

struct counters *counters_of(struct thread *thread, uint32_t site)
{
    struct counters *counters = recent_counters(thread, site);
    if (!counters && !(counters = find_or_add(thread, &(struct sum_key){{RECORD_COUNTERS, sizeof *counters}, .site = site})))
        ADD(file.header->dropped_calls, 1);
    return counters;
}

INLINE void *detail(struct thread *thread, const struct sum_key *wanted)
{
    void *sum = find_or_add(thread, wanted);
    if (!sum)
        ADD(file.header->dropped_details, 1);
    return sum;
}

struct charge *charge_of(struct thread *thread, uint32_t role, struct holder who, struct holder root)
{
    return detail(thread, &(struct sum_key){{RECORD_CHARGE, sizeof(struct charge)}, 0, who.site, role, who.stack, root.site, root.stack});
}

void charge(struct thread *thread, uint32_t role, struct holder who, struct holder root, bool counts, uint64_t time)
{
    struct charge *sum = charge_of(thread, role, who, root);
    if (sum)
        sum->count += counts, sum->total += time, sum->longest = MAX(sum->longest, time);
}

void note_duration(struct thread *thread, uint32_t site, uint32_t measure, uint64_t duration, uint64_t weight)
{
    duration = MIN(duration, (UINT64_C(1) << 48) - 1);
    uint32_t number = duration < 8 ? 0 : 61 - (uint32_t)__builtin_clzll(duration);
    struct octave *octave = detail(thread, &(struct sum_key){{RECORD_OCTAVE, sizeof *octave}, 0, site, measure, number, 0, 0});
    if (octave)
        octave->counts[(duration >> (number > 0 ? number - 1 : 0)) % 8] += weight;
}
