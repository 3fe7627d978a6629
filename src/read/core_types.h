/* A way of reading a task's hardware events on a hybrid CPU, where each core type has groups of its own.
 *
 * An event's counts and running times add up over the core types. Its enabled time does not, since it passes
 * in every type's group wherever the task runs, so it has to come from one of them. The groups are read one
 * after another, and only the group of the type that the task is on has an enabled time that keeps step with
 * the sum of the running times. Any other would show the length of a read() as multiplexing, or hide as much
 * of it.
 *
 * An event that names one core type is enabled only while the task is on that type, which the type's clock
 * tells. See GROUP_CORE_TYPE_CLOCK. */
#ifndef HWT_READ_CORE_TYPES_H
#define HWT_READ_CORE_TYPES_H

#include "read/group.h"
#include "read/reader.h"

/* `groups` are the core types' clocks, and then each type's groups in turn. nullptr if there is no memory. */
struct reader *hwt_core_types_open(struct pool *pool, const struct plan *plan, struct group *groups,
                                   size_t count);

#endif
