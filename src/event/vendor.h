#ifndef HWT_EVENT_VENDOR_H
#define HWT_EVENT_VENDOR_H

#include "base/compiler.h"

/* Loads libpfm4 on the first call. */
bool hwt_vendor_names_available(void);

#endif
