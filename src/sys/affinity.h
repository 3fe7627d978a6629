/* The CPUs that the calling thread may run on. Only the command and the harness change them. */
#ifndef HWT_SYS_AFFINITY_H
#define HWT_SYS_AFFINITY_H

#include "base/text.h"

/* None if they cannot be told. Any failure to allocate is recorded in the pool. */
struct numbers hwt_sys_allowed_cpus(struct pool *pool);
/* When this returns 0, the thread is on one of them. */
int hwt_sys_allow_cpus(struct numbers cpus);
/* Moves the thread there if it may run there, and leaves it free to go again. */
void hwt_sys_visit_cpu(unsigned cpu);

#endif
