/* What the rest of the library may do with a set of counters, beyond the public API. The set itself is opaque
 * here. Only the region markers see more, through hot_path.h. */
#ifndef HWT_SET_SET_H
#define HWT_SET_SET_H

#include "plan/plan.h"

/* The plan must outlive the set. `most_descriptors` is as in hwtally_options. */
int hwt_set_open(const struct plan *plan, size_t most_descriptors, hwtally_counters **set,
                 hwtally_error *error);
/* The same, but the plan is freed with the set, or at once on failure. */
int hwt_set_open_and_own(struct plan *plan, size_t most_descriptors, hwtally_counters **set,
                         hwtally_error *error);
/* Plans and opens a set that owns its plan. Unlike hwtally_open_with, it does not warm the set up. */
int hwt_set_plan_and_open(const char *events, const hwtally_options *options, enum cause without_perf,
                          hwtally_counters **set, hwtally_error *error);
/* For a set that counts its caller: uses it once, so that the cost of first use is not counted later. */
int hwt_set_warm_up(hwtally_counters *set);
/* Under --sim, has each reading take off the instructions and branches of an empty start and pause. It is for
 * a paused set of the host's own; the markers measure theirs in another way. */
int hwt_set_discount_simulated(hwtally_counters *set);
/* With `switch_off` it is hwtally_close. Our own programs fork nothing that could keep the counters running,
 * so they can save those system calls. */
void hwt_set_close(hwtally_counters *set, bool switch_off);

/* 0, or why the handle cannot be used: -EINVAL for nullptr, and -ESTALE in a forked child. */
int hwt_set_check(const hwtally_counters *set);
/* Fails, naming the first event that is unavailable. Adds the number of the others to `*available`. */
int hwt_set_require_all(const hwtally_counters *set, size_t *available, hwtally_error *error);

/* Enables or disables the kernel's counters, and leaves the totals alone. */
void hwt_set_switch(hwtally_counters *set, bool on);
/* hwtally_read, and the wall time that the totals cover. */
int hwt_set_read_with_time(hwtally_counters *set, hwtally_value *values, uint64_t *wall_ns);
/* Marks every event that comes from perf as partial, for good. */
void hwt_set_mark_incomplete(hwtally_counters *set, const char *reason);

/* The number of events. An event's index among them is its slot. */
size_t hwt_set_size(const hwtally_counters *set);
/* The number of slots up to the last that was available at the open. The rest always read zero. */
size_t hwt_set_span(const hwtally_counters *set);
const struct event *hwt_set_event(const hwtally_counters *set, size_t slot);
/* It starts as the plan's, and changes when an open or a read fails. */
const struct outcome *hwt_set_outcome(const hwtally_counters *set, size_t slot);
const struct plan *hwt_set_plan(const hwtally_counters *set);
/* For memory that is to be freed with the set. */
struct pool *hwt_set_pool(hwtally_counters *set);
int hwt_set_opener_thread(const hwtally_counters *set);

bool hwt_set_is_running(const hwtally_counters *set);
/* False if every event is unavailable or comes from getrusage. */
bool hwt_set_uses_perf(const hwtally_counters *set);
/* True under --sim, where the time that the set gives is Valgrind's. */
bool hwt_set_is_simulated(const hwtally_counters *set);
bool hwt_set_has_tracepoints(const hwtally_counters *set);

/* How the thread that opened a set reads it. */
struct read_path {
    const char *text; /* "tripwire", "tripwire + rdpmc", "read()" and so on; it is freed with the set */
    bool has_tripwire;
    bool hardware_needs_system_call;
    int refusal; /* the negative errno that ruled out a fast way of reading, or 0 */
};

struct read_path hwt_set_read_path(hwtally_counters *set);

#endif
