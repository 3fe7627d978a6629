/* The way of reading that always works, for any group and from any thread: read(). */
#ifndef HWT_READ_SYSTEM_CALL_H
#define HWT_READ_SYSTEM_CALL_H

#include "read/group.h"
#include "read/reader.h"

#define SYSTEM_CALL_NAME "read()"

/* nullptr if there is no memory. */
struct reader *hwt_system_call_open(struct pool *pool, struct group *group);

/* What such a reader does. Gives the enabled time of a group that is not inherited. */
uint64_t hwt_system_call_add(struct group *group, struct destination to);

/* Reads a group in the same way, and leaves it to the caller what to do with each event's reading. */
typedef void reading_callback(void *context, const struct member *member, struct reading reading);
void hwt_system_call_read(struct group *group, reading_callback *take, void *context);
/* Reads only the group's enabled and running times. False if it cannot. */
bool hwt_system_call_times(struct group *group, struct reading *times);

#endif
