/* Takes the place of src/sys/register.h. */
#ifndef HWT_SYS_REGISTER_H
#define HWT_SYS_REGISTER_H

#include "base/compiler.h"

#define SYS_REGISTER_INSTRUCTION "fake"
#define SYS_REGISTER_REMEDY nullptr
#define SYS_REGISTER_REQUEST fake_register_request()

uint64_t fake_register_request(void);
bool hwt_sys_read_register(uint32_t index, uint64_t *value);

#endif
