/* Daemon threads run on while the JVM ends. Gates count the threads inside the recorder, so that it can be closed
 * under them. */
#ifndef TRACEKIT_JVM_GATES_H
#define TRACEKIT_JVM_GATES_H

#include <stdatomic.h>
#include <stdbool.h>

struct pass {
    atomic_uint *inside;
    /* No other thread writes to that counter. */
    bool is_owned;
};

/* Makes passing cheaper, which takes the kernel some milliseconds. Call it before any thread has passed. */
void allow_owned_gates(void);
/* A thread enters, and only then looks whether the recorder is open. */
struct pass enter_gate(void);
void leave_gate(struct pass pass);
/* For a thread that is ending. It may still pass. */
void disown_gate(void);
/* Once the recorder is marked as closed, waits for those inside. False if some may remain. */
bool have_all_left(void);

#endif
