/* File descriptor numbers, which the library shares with its host. */
#ifndef HWT_SYS_DESCRIPTORS_H
#define HWT_SYS_DESCRIPTORS_H

#include "base/compiler.h"

uint64_t hwt_sys_descriptor_limit(void);
/* The number that the next descriptor would get, or the limit if there is none left. */
uint64_t hwt_sys_next_descriptor(void);

/* Moves a new descriptor far above those that the host is using, so that the host gets the numbers that it
 * would have had. Gives the new number, which is closed on exec. Where there is no room it stays put. */
int hwt_sys_move_aside(int descriptor);
/* The number at which hwt_sys_move_aside starts to look for a free one. */
int hwt_sys_first_number_aside(void);

void hwt_sys_close(int descriptor);

#endif
