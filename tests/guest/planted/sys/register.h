/* Goes before src/sys/register.h in a build of the command that has errors planted in it, for `doctor` to
 * find. The variable PLANTED says which. */
#ifndef TESTS_PLANTED_REGISTER_H
#define TESTS_PLANTED_REGISTER_H

#define hwt_sys_read_register true_read_register
#include "../../../../src/sys/register.h"
#undef hwt_sys_read_register

#include "../planted.h"

ALWAYS_INLINE bool hwt_sys_read_register(uint32_t index, uint64_t *value)
{
    bool is_known = true_read_register(index, value);
    if (planted_error == NARROW_REGISTER)
        *value &= ~(UINT64_C(1) << 21);
    return is_known;
}

#endif
