/* The stack of a call, as an id. Every acquisition needs one, since nobody knows which hold will make others wait.
 *
 * So a thread remembers each stack with the places where its return addresses lay. If it is called from the same address
 * at the same depth, and finds them all there again, it is the same stack. That takes a load for each frame. */
#ifndef STACKS_H
#define STACKS_H

#include "file.h"
#include "reals.h"
#include "thread.h"

struct memo {
    struct call call;
    uint32_t stamp, id;
    uint16_t depth, count;
    struct check {
        const uintptr_t *place;
        uintptr_t value;
    } checks[];
};

INLINE uint32_t *memos_for(struct thread *thread, struct call call)
{
    return thread->memos[(uint32_t)((uintptr_t)call.caller + (uintptr_t)call.frame) * 0x9e3779b1u / (UINT32_MAX / MEMO_SETS + 1)];
}

/* The id, or 0 if this is another stack. It goes outwards and stops at the first difference, so it reads only frames
 * that are there. */
INLINE uint32_t recall(const struct thread *thread, uint32_t offset, struct call call, uint32_t depth)
{
    const volatile struct memo *memo = at_offset(offset);
    if (offset == 0 || memo->call.caller != call.caller || memo->call.frame != call.frame || memo->stamp != thread->stamp ||
        memo->depth != depth)
        return 0;
    uint32_t id = memo->id;
#pragma GCC unroll 4
    for (const volatile struct check *check = memo->checks, *end = check + memo->count; check != end; check++)
        if (UNLIKELY(*check->place != check->value))
            return 0;
    /* A signal handler may have put its own stack there meanwhile. */
    return memo->call.frame == call.frame ? id : 0;
}

HIDDEN uint32_t take_stack(struct thread *thread, struct call call, uint32_t depth);

/* Of up to `depth` frames from the call outwards; 0 if there is no room. */
INLINE uint32_t stack_of(struct thread *thread, struct call call, uint32_t depth)
{
    uint32_t id = recall(thread, *memos_for(thread, call), call, depth);
    return LIKELY(id != 0) ? id : take_stack(thread, call, depth);
}

/* For when the thread has a part in long waiting, so that its stacks are worth more work. */
INLINE void forget_partial_stacks(struct thread *thread)
{
    thread->stamp += thread->has_partial_stacks;
    thread->has_partial_stacks = false;
}

#endif
