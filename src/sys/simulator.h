/* Requests to the simulated PMU, from a program that runs under it. Anywhere else they do nothing and give 0,
 * as they do in a library that was built without Valgrind's header. They are safe in a signal handler. */
#ifndef HWT_SYS_SIMULATOR_H
#define HWT_SYS_SIMULATOR_H

#include "base/compiler.h"
#include "base/sim_protocol.h"

uintptr_t hwt_sys_ask_simulator(enum sim_request request, uintptr_t first, uintptr_t second);

/* The set of costs that it counts. It is not 0 in any program that runs under it. */
static inline unsigned hwt_sys_simulated_costs(void)
{
    return (unsigned)hwt_sys_ask_simulator(SIM_COUNTED_COSTS, SIM_PROTOCOL, 0);
}

static inline void hwt_sys_read_tally(uintptr_t number, struct tally *tally)
{
    hwt_sys_ask_simulator(SIM_READ_TALLY, number, (uintptr_t)tally);
}

#endif
