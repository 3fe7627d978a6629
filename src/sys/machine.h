/* What a result says about where it was measured. */
#ifndef HWT_SYS_MACHINE_H
#define HWT_SYS_MACHINE_H

#include "base/pool.h"

struct machine {
    const char *cpu;
    const char *kernel;
    const char *host;
};

struct machine hwt_sys_machine(struct pool *pool);

#endif
