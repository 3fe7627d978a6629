/* The two locks of sessions and regions. A begin or end on its hot path takes neither.
 *
 * The session lock covers the session's calls and the writing of reports. The recording lock covers all that
 * a thread's first marker needs, and is taken second. That marker may be inside the host's allocator, so
 * nothing calls malloc under the recording lock, and neither lock is held across a fork. */
#ifndef HWT_REGION_LOCK_H
#define HWT_REGION_LOCK_H

#include "base/compiler.h"

enum region_lock { SESSION_LOCK, RECORDING_LOCK };

/* False if there is no memory for the locks. Once it has been true, they can always be taken. */
bool hwt_has_locks(void);
void hwt_lock(enum region_lock lock);
void hwt_unlock(enum region_lock lock);

/* True if this thread holds or waits for one. At an entry to the library, that means that a signal handler or
 * an allocator has come back into it. */
bool hwt_holds_a_lock(void);

#endif
