/* Ends that are not quiet, and what happens when calls do not nest: when an end is skipped by a longjmp,
 * comes out of turn in a coroutine, comes on another thread, or never comes. */
#ifndef HWT_REGION_NESTING_H
#define HWT_REGION_NESTING_H

#include "region/thread_state.h"

/* Declared hidden, so that a marker calls them directly and not through the GOT. */
#pragma GCC visibility push(hidden)

/* After hwt_enter_marker: ends the innermost call that has that name, or if it is nullptr that scope, and
 * leaves the marker. Calls that are still open inside it are dropped. -EINVAL if the thread has no such call.
 */
int hwt_end_call(struct region_thread *thread, const char *name, uint32_t scope);

/* For such an end on a thread that has no such call, in case another thread has. Call it outside a marker. */
void hwt_end_elsewhere(const char *name, uint32_t scope);

/* Ends all of the calling thread's open calls, when it exits or the session ends. */
void hwt_end_all_calls(void);

#pragma GCC visibility pop

#endif
