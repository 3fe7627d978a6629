/* What the environment and hwtally_session_configure have chosen. All of it needs the recording's lock. */
#ifndef HWT_REGION_SETTINGS_H
#define HWT_REGION_SETTINGS_H

#include "format/output.h"
#include "region/recording.h"

/* Reads HWTALLY_OUTPUT. True if it is set. */
bool hwt_settings_from_environment(void);
int hwt_settings_change(const hwtally_session_options *options, hwtally_error *error);
bool hwt_settings_name_an_output(void);

/* Fixes the regions' events if that has not been done. With `for_session`, gives the session's events too. */
const char *hwt_settle_events(struct recording *recording, bool for_session);

/* Where the next report goes: never over a parent's report, or an earlier one of this process. */
struct output hwt_settings_next_output(struct pool *pool);

#endif
