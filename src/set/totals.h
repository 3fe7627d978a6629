/* How a set's totals change while other threads and signal handlers read them, with no lock.
 *
 * The totals exist twice. A start, pause or reset writes the spare copy, and then changes the set's `state`
 * to make that copy the current one. So a reader always has a whole copy, even if it has interrupted the
 * writer. It starts again if the state changed while it was reading. */
#ifndef HWT_SET_TOTALS_H
#define HWT_SET_TOTALS_H

#include "set/inside.h"

/* The low bits of the state. The rest counts the changes. */
enum { STATE_COPY = 1, STATE_RUNNING = 2, STATE_STEP = 4 };

ALWAYS_INLINE struct totals *hwt_current_totals(hwtally_counters *set, uint64_t state)
{
    return &set->totals[state & STATE_COPY];
}

/* The fence keeps the writes to the spare copy behind the change that made it spare. It pairs with the one in
 * hwt_state_has_changed. */
ALWAYS_INLINE struct totals *hwt_spare_totals(hwtally_counters *set, uint64_t state)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return hwt_current_totals(set, ~state);
}

/* Makes the spare copy the current one. `toggled` is STATE_RUNNING to start or pause with that, or 0. */
ALWAYS_INLINE void hwt_switch_totals(hwtally_counters *set, uint64_t state, uint64_t toggled)
{
    STORE_RELEASE(set->state, (state + STATE_STEP) ^ STATE_COPY ^ toggled);
}

ALWAYS_INLINE bool hwt_state_has_changed(const hwtally_counters *set, uint64_t state)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return UNLIKELY(LOAD(set->state) != state);
}

#endif
