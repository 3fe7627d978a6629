/* Which CPU a machine has, for the few things that depend on the model. */
#ifndef HWT_SYS_CPU_MODEL_H
#define HWT_SYS_CPU_MODEL_H

#include "base/pool.h"

enum vendor { VENDOR_OTHER, VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM };

enum { FIRST_ZEN_FAMILY = 0x17 };

struct cpu_model {
    enum vendor vendor; /* VENDOR_ARM is any CPU of that architecture */
    unsigned family;    /* these two on x86 only */
    unsigned model;
};

/* The name that results give this machine's CPU. */
const char *hwt_sys_cpu_name(struct pool *pool);
/* From such a name, which may be another machine's. */
struct cpu_model hwt_cpu_model_of(const char *name);

/* True under a hypervisor that shows itself in an x86 CPU's flags. */
bool hwt_sys_is_x86_guest(void);
/* One CPU's main ID register, or 0 if it is not an arm64 one. */
uint64_t hwt_sys_arm_main_id(unsigned cpu);

#endif
