#include "stacks.h"
#include "clock.h"
#include "keys.h"
#include "settings.h"

/* What the instruction before a return address calls, if it names that; else 0. A function that has ended in a jump is
 * on no stack, and can be known only so. */
static uintptr_t callee_at(uintptr_t address)
{
#if defined(__x86_64__)
    const struct __attribute__((packed, may_alias)) { uint8_t code; int32_t distance; } *call = (const void *)(address - 5);
    return call->code == 0xe8 ? address + (uintptr_t)(intptr_t)call->distance : 0;
#elif defined(__aarch64__)
    uint32_t call = *(const uint32_t *)((address - 4) & ~(uintptr_t)3);
    return call >> 26 == 0x25 ? address - 4 + (uintptr_t)((intptr_t)(int32_t)(call << 6) >> 4) : 0;
#else
    return address & 0;
#endif
}

/* `checked` of the frames are known to be real return addresses, so that their code stays mapped. */
static NOINLINE uint32_t id_of(struct thread *thread, const uint64_t *frames, size_t count, size_t checked)
{
    uint64_t hash = mix(mix(0, KEY_STACK), self.epoch), *key = thread->room.key;
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, frames[i]);
    uint32_t id = cached_id(hash);
    if (id != 0)
        return id;
    struct module recent = {0};
    key[0] = KEY_STACK;
    for (size_t i = 0; i < count; i++) {
        uintptr_t address = (uintptr_t)frames[i];
        key[1 + 2 * i] = place_of(address, &recent, &thread->room.module);
        uintptr_t callee = i < checked && key[1 + 2 * i] & PLACE_IN_MODULE && address - recent.start > 8 ? callee_at(address) : 0;
        key[2 + 2 * i] = callee >= recent.start && callee < recent.end ? key[1 + 2 * i] + (callee - address) : 0;
    }
    return cache_id(hash, intern(key, 1 + 2 * count));
}

static void move_to_front(uint32_t *memos, size_t way)
{
    uint32_t found = memos[way];
    for (; way > 0; way--)
        STORE(memos[way], memos[way - 1]);
    STORE(memos[0], found);
}

/* In place of the one that has gone unused for longest. */
static void remember(struct thread *thread, struct call call, uint32_t depth, const void *(*places)[2], size_t count, uint32_t id)
{
    uint32_t *memos = memos_for(thread, call), *oldest = &memos[MEMO_WAYS - 1];
    struct memo *memo = *oldest ? at_offset(*oldest) : allocate_private(sizeof *memo + 2 * settings.frames * sizeof *memo->checks);
    if (!memo)
        return;
    STORE(memo->call.frame, NULL);
    memo->call.caller = call.caller, memo->stamp = thread->stamp, memo->id = id;
    memo->depth = (uint16_t)depth, memo->count = 0;
    for (size_t i = 2; i < 2 * count; i++) {
        const uintptr_t *place = places[i / 2][i % 2];
        /* Below the hook's caller, only the agent's own functions can have saved it. */
        if (place && i % 2 == 0 && (uintptr_t)place < (uintptr_t)call.frame)
            place = &callers_fp;
        if (place)
            memo->checks[memo->count++] = (struct check){place, *place};
    }
    STORE(memo->call.frame, call.frame);
    *oldest = offset_of(memo);
    move_to_front(memos, MEMO_WAYS - 1);
}

static uint32_t unwind(struct thread *thread, struct call call, uint32_t depth)
{
    uint64_t *frames = thread->room.frames, caller = (uintptr_t)call.caller;
    const void *(*places)[2] = thread->room.places;
    size_t count = depth > 1 && !process.is_sandboxed ? tk_unwind_with_places(process.unwinder, *places, frames, MAX_OWN_FRAMES + depth + 2) : 0;
    /* On Thumb, a return address is odd. */
    size_t own = 0, checkable = 1;
    while (own < MIN(count, MAX_OWN_FRAMES) && (frames[own] | 1) != (caller | 1))
        own++;
    if (own == MIN(count, MAX_OWN_FRAMES))
        frames[own = 0] = caller, count = 1;
    frames += own, places += own, count -= own;
    count = MIN(count - (frames[count - 1] == TK_STACK_CUT), depth);
    while (checkable < count && places[checkable][1])
        checkable++;
    /* On a coroutine's stack, or on 32-bit ARM, the outer frames may have to be unwound each time.
     * A busy thread does without them. */
    if (checkable < count && spend(&thread->unwinding_budget, ticks(), 4096, 20))
        return id_of(thread, frames, count, checkable);
    thread->has_partial_stacks |= checkable < count;
    uint32_t id = id_of(thread, frames, checkable, checkable);
    if (id != 0)
        remember(thread, call, depth, places, checkable, id);
    return id;
}

uint32_t take_stack(struct thread *thread, struct call call, uint32_t depth)
{
    /* A signal handler has interrupted this very code. */
    if (thread->is_busy)
        return 0;
    STORE(thread->is_busy, true);
    uint32_t *memos = memos_for(thread, call), id = 0;
    size_t way = 0;
    while (id == 0 && ++way < MEMO_WAYS)
        id = recall(thread, memos[way], call, depth);
    if (id != 0)
        move_to_front(memos, way);
    else
        id = unwind(thread, call, depth);
    STORE(thread->is_busy, false);
    return id;
}
