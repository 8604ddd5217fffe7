/* Two atomic additions would be a quarter of a traced call's cost. So a gate's owner uses plain stores, and the
 * thread that closes has the kernel put a barrier on every processor. */
#include "gates.h"
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { GATE_COUNT = 256, TIMEOUT_MS = 2000 };

/* Threads get them in turn, so that they seldom share one. */
static struct gate {
    _Alignas(128) atomic_uint owner_inside;
    atomic_uint others_inside;
    atomic_bool has_owner;
} gates[GATE_COUNT];
static atomic_bool may_be_owned;
static _Thread_local struct gate *own_gate;
static _Thread_local struct pass own_pass;

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

void allow_owned_gates(void)
{
    may_be_owned = may_be_owned || membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

static __attribute__((noinline)) struct pass choose_gate(void)
{
    static atomic_uint given;
    own_gate = &gates[given++ % GATE_COUNT];
    bool is_owned = may_be_owned && !atomic_exchange(&own_gate->has_owner, true);
    return own_pass = (struct pass){is_owned ? &own_gate->owner_inside : &own_gate->others_inside, is_owned};
}

struct pass enter_gate(void)
{
    struct pass pass = own_pass.inside ? own_pass : choose_gate();
    if (pass.is_owned) {
        atomic_store_explicit(pass.inside, 1, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
    } else {
        ++*pass.inside;
    }
    return pass;
}

void leave_gate(struct pass pass)
{
    if (pass.is_owned)
        atomic_store_explicit(pass.inside, 0, memory_order_release);
    else
        --*pass.inside;
}

void disown_gate(void)
{
    if (own_pass.is_owned) {
        own_pass = (struct pass){&own_gate->others_inside, false};
        own_gate->has_owner = false;
    }
}

bool have_all_left(void)
{
    if (may_be_owned && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
        return false;
    int waited_ms = 0;
    for (struct gate *gate = gates; gate < gates + GATE_COUNT; gate++)
        for (; gate->owner_inside || gate->others_inside; nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL))
            if (++waited_ms > TIMEOUT_MS)
                return false;
    return true;
}
