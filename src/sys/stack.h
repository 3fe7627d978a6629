/* Stacks of the library's own. A few are kept between uses. */
#ifndef HWT_SYS_STACK_H
#define HWT_SYS_STACK_H

#include "base/compiler.h"

enum { OWN_STACK_SIZE = 256 << 10 };

/* The lowest address of OWN_STACK_SIZE bytes that start with a guard page, or nullptr. */
char *hwt_sys_take_stack(void);
void hwt_sys_give_back_stack(char *stack);

#endif
