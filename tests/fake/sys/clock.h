/* Takes the place of src/sys/clock.h. */
#ifndef HWT_SYS_CLOCK_H
#define HWT_SYS_CLOCK_H

#include "base/compiler.h"

uint64_t hwt_sys_now(void);
uint64_t hwt_sys_ticks(void);
bool hwt_sys_ticks_are_steady(void);

#endif
