/* Call stacks, from the unwind tables, so that frame pointers are not needed.
 *
 * The unwinder is a private copy of libgcc's. No JIT can register frames with it, so it never locks or
 * allocates. It takes microseconds, so each stack is remembered with where its return addresses lay: if the
 * same thread is at the same depth and finds them all there again, it is the same stack. */
#include "agent.h"
#include <unwind.h>

/* Creators are told apart by this many frames: enough to get past wrappers, too few for recursion to multiply. */
enum { SITE_FRAMES = 7 };
enum { SETS = 128, WAYS = 4, MAX_OWN_FRAMES = 12 };

struct question {
    const void *thread, *caller;
    const char *base; /* of the frame that asks */
    size_t depth;
    uint32_t generation;
};

struct walk {
    struct question question;
    uint64_t id;
    size_t count, skipped;
    bool can_be_checked;
    struct {
        uintptr_t address;
        const uintptr_t *slot;
    } frames[MAX_FRAMES];
};

static struct set {
    atomic_flag is_taken; /* whoever finds it set does without */
    unsigned next;
    struct walk walks[WAYS];
} sets[SETS];

static _Atomic uint32_t generation;

void forget_stacks(void) { generation++; }

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *state)
{
    struct walk *walk = state;
    uintptr_t address = (uintptr_t)_Unwind_GetIP(context);
    if (walk->count == 0 && (address | 1) != ((uintptr_t)walk->question.caller | 1))
        return ++walk->skipped < MAX_OWN_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
    if (address == 0)
        return _URC_END_OF_STACK;
    /* On x86 a call leaves its return address just below the caller's frame. */
    const uintptr_t *slot = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
#if defined(__x86_64__) || defined(__i386__)
    walk->can_be_checked = walk->can_be_checked && (uintptr_t)slot > (uintptr_t)walk->question.base && *slot == address;
#else
    walk->can_be_checked = false;
#endif
    walk->frames[walk->count].address = address;
    walk->frames[walk->count].slot = slot;
    return ++walk->count < walk->question.depth ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static NOINLINE uint64_t id_of(const struct walk *walk)
{
    uint64_t key[1 + MAX_FRAMES] = {KEY_STACK};
    struct module recent = {0};
    key[1] = place_of((uintptr_t)walk->question.caller, &recent);
    for (size_t i = 1; i < walk->count; i++)
        key[1 + i] = place_of(walk->frames[i].address, &recent);
    return tally(key, walk->count > 0 ? 1 + walk->count : 2, 0, NULL);
}

static uint64_t answer(struct walk *walk, const struct question *question)
{
    walk->question = *question;
    walk->count = walk->skipped = 0;
    walk->can_be_checked = true;
    if (question->depth > 1)
        _Unwind_Backtrace(add_frame, walk);
    return walk->id = id_of(walk);
}

static NOINLINE uint64_t answer_alone(const struct question *question)
{
    struct walk walk;
    return answer(&walk, question);
}

/* It goes outwards and stops at the first difference, so it reads only frames that are there. */
static bool still_answers(const struct walk *walk, const struct question *question)
{
    const struct question *old = &walk->question;
    if (old->caller != question->caller || old->base != question->base || old->thread != question->thread ||
        old->depth != question->depth || old->generation != question->generation || !walk->can_be_checked)
        return false;
    for (size_t i = 0; i < walk->count; i++)
        if (*walk->frames[i].slot != walk->frames[i].address)
            return false;
    return true;
}

static uint64_t answer_from(struct set *set, const struct question *question)
{
    for (struct walk *walk = set->walks; walk < set->walks + WAYS; walk++)
        if (still_answers(walk, question))
            return walk->id;
    return answer(&set->walks[set->next++ % WAYS], question);
}

NOINLINE uint64_t stack_from(const void *caller, size_t depth)
{
    if (self.is_busy)
        return 0;
    self.is_busy = true;
    struct question question = {&self, caller, __builtin_frame_address(0), depth, generation};
    uint64_t id, hash = ((uintptr_t)caller * 31 + (uintptr_t)question.base) * UINT64_C(0x9e3779b97f4a7c15);
    struct set *set = &sets[(hash >> 40) % SETS];
    if (atomic_flag_test_and_set_explicit(&set->is_taken, memory_order_acquire)) {
        id = answer_alone(&question);
    } else {
        id = answer_from(set, &question);
        atomic_flag_clear_explicit(&set->is_taken, memory_order_release);
    }
    self.is_busy = false;
    return id;
}

uint64_t site_of(const void *address, const void *caller)
{
    if (self.is_busy)
        return SITE_UNKNOWN;
    self.is_busy = true;
    uint64_t key[] = {KEY_VARIABLE, place_of((uintptr_t)address, &(struct module){0})};
    self.is_busy = false;
    if (!(key[1] & PLACE_IN_MODULE)) {
        key[0] = KEY_CREATOR;
        key[1] = stack_from(caller, settings.frames < SITE_FRAMES ? settings.frames : SITE_FRAMES);
    }
    bool is_first;
    uint64_t site = tally(key, COUNT_OF(key), 0, &is_first);
    if (is_first) {
        uint64_t stack = stack_from(caller, settings.frames);
        tally(WORDS(KEY_ORIGIN, site, stack), 0, NULL);
    }
    return site != 0 ? site : SITE_UNKNOWN;
}
