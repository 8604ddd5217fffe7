/* A span has to begin before anyone knows whether its hold will be contended. So each call site's holds are
 * drawn until several in a row have cost nothing, and again once one has. */
#include "trace.h"
#include "clock.h"
#include "settings.h"
#include <stdatomic.h>

enum { QUIET_HOLDS = 8, SLOT_BITS = 12 };

static struct types {
    tk_recorder *recorder;
    const tk_event_type *spans[3], *undrawn_hold, *hand_off;
} declared;

static const struct types *_Atomic types;
/* By call site. */
static _Atomic uint8_t quiet_holds[1 << SLOT_BITS];
/* By lock: those with an arrow that has yet to land. */
static _Atomic uintptr_t handed_off[1 << SLOT_BITS];

static size_t slot_of(uint64_t address)
{
    return (size_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS));
}

static const tk_event_type *declare(const char *name, uint32_t meaning, size_t field_count, size_t end_field_count)
{
    /* As TK_CODE, a lock that is a variable gets its name. */
    static const tk_declared_field fields[] = {{TK_CODE, "lock"}, {TK_CODE, "caller"}, {TK_U64, "caused_ns"}};
    tk_declaration declaration = {.size = sizeof declaration,
                                  .name = name,
                                  .fields = fields,
                                  .field_count = field_count,
                                  .end_fields = fields + 2,
                                  .end_field_count = end_field_count,
                                  .meaning = meaning};
    const tk_event_type *type = NULL;
    tk_recorder_declare(declared.recorder, &declaration, &type);
    return type;
}

/* The recorder is never closed, since threads may lock until the very end. Its files are whole without that. */
bool start_trace(void)
{
    tk_folder_options options = {.size = sizeof options, .trace_kind = "locks", .trace_kind_version = 1};
    if (settings.trace[0] == '\0')
        return true;
    if (tk_recorder_open_folder(settings.trace, &options, &declared.recorder, NULL) != TK_OK)
        return false;
    declared.spans[LOCK_WAIT] = declare("wait", TK_EVENT_SPAN, 2, 0);
    declared.spans[CONDITION_WAIT] = declare("condition wait", TK_EVENT_SPAN, 2, 0);
    declared.spans[HOLD] = declare("hold", TK_EVENT_SPAN, 2, 1);
    declared.undrawn_hold = declare("end of hold", TK_EVENT_INSTANT, 3, 0);
    declared.hand_off = declare("hand-off", TK_EVENT_FLOW, 1, 0);
    types = &declared;
    return true;
}

void trace_modules(void)
{
    if (types)
        tk_recorder_refresh_modules(types->recorder);
}

void begin_span(enum span span, uint64_t address, uint64_t caller)
{
    if (types)
        tk_record(types->spans[span], WORDS(address, caller - 1));
}

void end_span(enum span span, uint64_t address)
{
    if (!types)
        return;
    if (span == LOCK_WAIT && atomic_compare_exchange_strong(&handed_off[slot_of(address)], &(uintptr_t){(uintptr_t)address}, 0))
        tk_record_end(types->hand_off, WORDS(address));
    tk_record_end(types->spans[span], NULL, 0);
}

void trace_hold(struct hold *hold)
{
    if (types && quiet_holds[slot_of(hold->caller)] < QUIET_HOLDS) {
        hold->flags |= FLAG_DRAWN;
        begin_span(HOLD, hold->address, hold->caller);
    }
}

static bool is_drawn(const struct hold *hold) { return hold->address != 0 && hold->flags & FLAG_DRAWN; }

/* Spans nest, and holds need not. So those that began later are broken off, and go on afterwards. */
static void end_drawn_hold(struct thread *thread, const struct hold *hold, uint64_t caused_ns)
{
    const struct hold *end = thread->shown.holds + thread->shown.hold_count;
    for (const struct hold *later = hold + 1; later < end; later++)
        if (is_drawn(later))
            tk_record_end(types->spans[HOLD], WORDS(0));
    tk_record_end(types->spans[HOLD], WORDS(caused_ns));
    for (const struct hold *later = hold + 1; later < end; later++)
        if (is_drawn(later))
            begin_span(HOLD, later->address, later->caller);
}

void trace_release(struct thread *thread, const struct hold *hold, uint64_t waiting)
{
    if (!types || (waiting == 0 && !is_drawn(hold)))
        return;
    _Atomic uint8_t *quiet = &quiet_holds[slot_of(hold->caller)];
    uint8_t run = *quiet;
    atomic_store_explicit(quiet, waiting != 0 ? 0 : (uint8_t)(run + (run < QUIET_HOLDS)), memory_order_relaxed);
    if (waiting != 0 && atomic_compare_exchange_strong(&handed_off[slot_of(hold->address)], &(uintptr_t){0}, (uintptr_t)hold->address))
        tk_record(types->hand_off, WORDS(hold->address));
    uint64_t caused_ns = (uint64_t)((double)waiting * 1e9 / (double)rate.ticks_per_second);
    if (is_drawn(hold))
        end_drawn_hold(thread, hold, caused_ns);
    else
        tk_record(types->undrawn_hold, WORDS(hold->address, hold->caller - 1, caused_ns));
}
