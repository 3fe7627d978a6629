/* Keeping tracepoints registered with the kernel.
 *
 * The last close of a tracepoint unregisters it, which waits some 60 ms. So the first use of each also opens
 * an event that never counts, and holds it until the process exits or the library is unloaded. It is held by
 * its mapped page, and takes no descriptor. */
#ifndef HWT_SET_TRACEPOINT_HOLD_H
#define HWT_SET_TRACEPOINT_HOLD_H

#include "base/compiler.h"

/* If it cannot be done, closing is slow and nothing else is harmed. */
void hwt_hold_tracepoint(uint64_t id);

#endif
