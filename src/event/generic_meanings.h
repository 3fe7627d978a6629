/* What the kernel's generic events really count on each vendor's CPUs, where that is not what their names
 * say. */
#ifndef HWT_EVENT_GENERIC_MEANINGS_H
#define HWT_EVENT_GENERIC_MEANINGS_H

#include "event/builtin.h"

/* A description that is true of this machine's CPU, or nullptr if the usual one is. */
const char *hwt_meaning_on_this_cpu(struct event_list *list, struct builtin event);

/* False if on that CPU the event counts only some of the accesses that its name says. Misses divided by it
 * are then no miss rate. `cpu` is a name from hwt_sys_cpu_name. */
bool hwt_counts_all_accesses(struct builtin event, const char *cpu);

#endif
