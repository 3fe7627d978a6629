/* What a seccomp filter does to a thread that calls perf_event_open. */
#ifndef HWT_SYS_SECCOMP_H
#define HWT_SYS_SECCOMP_H

#include "base/compiler.h"

bool hwt_sys_is_filtered(void);

/* True if the call would kill the calling thread, as it does in a hardened systemd service, or if that cannot
 * be ruled out. Ask before every round of opening: a filter can be added at any time. */
bool hwt_sys_perf_is_lethal(void);

#endif
