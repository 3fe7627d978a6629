/* Running the library's slow work, such as opening counters or writing a report, without leaning on the
 * calling thread. That thread may have a tiny stack, be cancelled at any moment, or be inside malloc.
 *
 * Isolated work runs on a stack of its own, with cancellation off and signals held back, and leaves errno as
 * it was. */
#ifndef HWT_SYS_ISOLATE_H
#define HWT_SYS_ISOLATE_H

#include "base/compiler.h"

enum isolation_flag {
    WITHOUT_MALLOC = 1 << 0, /* pools take their memory from the kernel */
    MAY_BLOCK = 1 << 1       /* it writes to a stream, so Ctrl-C and the like still get through */
};

typedef int isolated_work(void *context);

/* Gives what the work gives. */
int hwt_sys_isolate(isolated_work *work, void *context, unsigned flags);

/* True in isolated work, and so in any allocator or signal handler of the host's that it has entered. */
bool hwt_sys_is_isolated(void);

#endif
