/* Takes the place of src/sys/read.h. */
#ifndef HWT_SYS_READ_H
#define HWT_SYS_READ_H

#include "base/compiler.h"

long hwt_sys_perf_read(int descriptor, void *buffer, size_t size);

#endif
