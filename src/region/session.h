/* The session: a total for the whole process, and a report when it ends. Each function is the public one of
 * the same name, which hwtally.h describes and marker.c exports. */
#ifndef HWT_REGION_SESSION_H
#define HWT_REGION_SESSION_H

#include "hwtally.h"

int hwt_session_configure(const hwtally_session_options *options, hwtally_error *error);
int hwt_session_start(void);
int hwt_session_pause(void);
int hwt_session_end(void);

#endif
