#include "queues.h"
#include "clock.h"
#include <stdatomic.h>

enum { QUEUE_COUNT = 4096 };
#define LONG_ENOUGH_NS MILLISECONDS(1)
/* A stack costs about as much as a park, so a lock gets 2,000 in a second, and this many at once. */
enum { STACK_GAP_NS = 500000, STACK_BURST = 1000 };

static struct queue {
    _Alignas(32) atomic_uint lock;
    atomic_int waiters;
    _Atomic uint64_t since_ns, stacks_paid_ns, handed_over_ns;
} queues[QUEUE_COUNT];
static atomic_int queues_with_waiters;
static struct queue *_Atomic newest_queue = queues;

void clear_queues(void)
{
    for (struct queue *queue = queues; queues_with_waiters && queue < queues + QUEUE_COUNT; queue++)
        queue->waiters = 0;
    queues_with_waiters = 0;
}

bool can_afford_stack(uint32_t lock, uint64_t time_ns)
{
    _Atomic uint64_t *paid_ns = &queues[lock % QUEUE_COUNT].stacks_paid_ns;
    uint64_t paid = *paid_ns;
    if (paid > time_ns + STACK_BURST * STACK_GAP_NS)
        return false;
    atomic_store_explicit(paid_ns, (paid > time_ns ? paid : time_ns) + STACK_GAP_NS, memory_order_relaxed);
    return true;
}

void note_hand_over(uint32_t lock, uint64_t time_ns)
{
    atomic_store_explicit(&queues[lock % QUEUE_COUNT].handed_over_ns, time_ns, memory_order_relaxed);
}

uint64_t last_hand_over_ns(uint32_t lock)
{
    return queues[lock % QUEUE_COUNT].handed_over_ns;
}

void join_queue(uint32_t lock, uint64_t time_ns)
{
    struct queue *queue = &queues[lock % QUEUE_COUNT];
    atomic_store_explicit(&queue->lock, lock, memory_order_relaxed);
    if (!queue->waiters++) {
        atomic_store_explicit(&queue->since_ns, time_ns, memory_order_relaxed);
        atomic_store_explicit(&newest_queue, queue, memory_order_relaxed);
        queues_with_waiters++;
    }
}

void leave_queue(uint32_t lock)
{
    if (!--queues[lock % QUEUE_COUNT].waiters)
        queues_with_waiters--;
}

bool may_any_release_be_due(void)
{
    const struct queue *newest = newest_queue;
    int count = queues_with_waiters;
    return count == 1 && newest->waiters ? now_ns() >= newest->since_ns + LONG_ENOUGH_NS : count != 0;
}

bool has_queue(uint32_t lock)
{
    return lock && queues[lock % QUEUE_COUNT].waiters > 0 && queues[lock % QUEUE_COUNT].lock == lock;
}

bool is_release_due(uint32_t lock)
{
    return now_ns() >= queues[lock % QUEUE_COUNT].since_ns + LONG_ENOUGH_NS;
}

void note_release(uint32_t lock)
{
    queues[lock % QUEUE_COUNT].since_ns = now_ns();
}
