/* Corrections to libpfm4's event codes. */
#ifndef HWT_EVENT_VENDOR_CODES_H
#define HWT_EVENT_VENDOR_CODES_H

#include "event/event.h"

/* `event` is libpfm4's name for the event, without unit masks, and `text` is what the user wrote. */
void hwt_correct_vendor_code(const char *event, const char *text, struct encoding *encoding);

#endif
