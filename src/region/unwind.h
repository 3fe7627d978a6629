/* Ending the calling thread's open calls without their names: when a block is left, or the thread exits. */
#ifndef HWT_REGION_UNWIND_H
#define HWT_REGION_UNWIND_H

#include "base/compiler.h"

/* Ends the call at that depth, where the outermost is at 1, and those inside it. Skipped calls count. It is
 * declared hidden so that a marker calls it directly and not through the GOT. */
__attribute__((visibility("hidden"))) void hwt_unwind_from(size_t depth);

static inline void hwt_unwind_all(void)
{
    hwt_unwind_from(1);
}

#endif
