/* The timeline: waits and holds as spans, and each hand-off as an arrow from the unlock to the waiter.
 *
 * A span has to begin before anyone knows whether its hold will be contended. So each call site's holds are
 * drawn until several in a row have cost nothing, and again once one has. */
#include "agent.h"

enum { QUIET_HOLDS = 8, SLOT_BITS = 12 };

static struct types {
    tk_recorder *recorder;
    const tk_event_type *spans[3], *undrawn_hold, *hand_off;
} declared;

static const struct types *_Atomic types;
/* By call site. */
static _Atomic uint8_t quiet_holds[1 << SLOT_BITS];
/* By lock: those with an arrow that has yet to land. */
static const void *_Atomic handed_off[1 << SLOT_BITS];

static size_t slot_of(const void *address)
{
    return (size_t)((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS));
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

void begin_span(enum span span, const void *address, const void *caller)
{
    if (types)
        tk_record(types->spans[span], WORDS((uintptr_t)address, (uintptr_t)caller - 1));
}

void end_span(enum span span, const void *address)
{
    if (!types)
        return;
    const void *expected = address;
    if (span == LOCK_WAIT && atomic_compare_exchange_strong(&handed_off[slot_of(address)], &expected, NULL))
        tk_record_end(types->hand_off, WORDS((uintptr_t)address));
    tk_record_end(types->spans[span], NULL, 0);
}

void trace_hold(struct hold *hold)
{
    hold->is_drawn = types && quiet_holds[slot_of(hold->caller)] < QUIET_HOLDS;
    if (hold->is_drawn)
        begin_span(HOLD, hold->address, hold->caller);
}

/* Spans nest, and holds need not. So those that began later are broken off, and go on afterwards. */
static void end_drawn_hold(size_t position, uint64_t caused_ns)
{
    for (size_t later = position; later < self.hold_count; later++)
        if (self.holds[later].is_drawn)
            tk_record_end(types->spans[HOLD], WORDS(0));
    tk_record_end(types->spans[HOLD], WORDS(caused_ns));
    for (size_t later = position; later < self.hold_count; later++)
        if (self.holds[later].is_drawn)
            begin_span(HOLD, self.holds[later].address, self.holds[later].caller);
}

void trace_release(const struct hold *hold, size_t position, uint64_t waiting)
{
    if (!types || (waiting == 0 && !hold->is_drawn))
        return;
    _Atomic uint8_t *quiet = &quiet_holds[slot_of(hold->caller)];
    uint8_t run = *quiet;
    atomic_store_explicit(quiet, waiting != 0 ? 0 : (uint8_t)(run + (run < QUIET_HOLDS)), memory_order_relaxed);
    const void *none = NULL;
    if (waiting != 0 && atomic_compare_exchange_strong(&handed_off[slot_of(hold->address)], &none, hold->address))
        tk_record(types->hand_off, WORDS((uintptr_t)hold->address));
    uint64_t caused_ns = (uint64_t)((double)waiting * 1e9 / (double)ticks_per_second());
    if (hold->is_drawn)
        end_drawn_hold(position, caused_ns);
    else
        tk_record(types->undrawn_hold, WORDS((uintptr_t)hold->address, (uintptr_t)hold->caller - 1, caused_ns));
}
