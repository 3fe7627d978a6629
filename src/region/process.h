/* Whether the calling process may use the library's state: it may be a forked child, the child of a vfork, or
 * past its last report. */
#ifndef HWT_REGION_PROCESS_H
#define HWT_REGION_PROCESS_H

#include "base/compiler.h"

/* Call it after taking the recording lock, in isolated work. It catches up with a fork, even one that ran no
 * atfork handlers. Gives 0, or why the caller must leave the recording alone: -ECHILD in the child of a
 * vfork, and -ESHUTDOWN once the process is exiting. */
int hwt_process_check(void);

/* With the recording lock: the last report is being written, so a call that began now would be lost. */
void hwt_process_set_exiting(void);
/* It needs no lock. */
bool hwt_process_is_exiting(void);

#endif
