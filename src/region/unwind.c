/* HWTALLY_REGION ends its call here, so this has its own inline copy of the hot path's end. */
#include "region/unwind.h"

#include "region/call.h"

void hwt_unwind_from(size_t depth)
{
    struct region_thread *thread = hwt_region_thread;
    while (thread && thread->depth + thread->skipped >= depth) {
        if (!hwt_enter_marker())
            return;
        if (hwt_call_end(thread, ANY_NAME) != 0)
            return;
    }
}
