/* What the environment and hwtally_session_configure have chosen. Either lock is enough to read it. */
#ifndef HWT_REGION_SETTINGS_H
#define HWT_REGION_SETTINGS_H

#include "format/output.h"
#include "region/recording.h"

/* With the recording lock, once. */
void hwt_settings_from_environment(void);
/* With the session lock alone. */
int hwt_settings_change(const hwtally_session_options *options, hwtally_error *error);

/* HWTALLY_OUTPUT, if that is where the output comes from. Otherwise nullptr. */
const char *hwt_settings_output_variable(void);
/* True if there is an output, and it is not just stat's. */
bool hwt_settings_have_own_output(void);
/* With the recording lock: tells the ledger that this program has an output of its own, if it has. */
void hwt_settings_announce_output(struct recording *recording);

/* Puts the program's metrics in the ledger, for whichever process writes its report. It needs no lock. */
void hwt_settings_announce_metrics(struct recording *recording);

/* With the session lock alone: if regions are awake, has their events parsed before a marker needs them. */
void hwt_settings_parse_events(void);
/* With the recording lock: makes the choice of the regions' events final, if it is not yet. With
 * `for_session`, gives the session's events too. */
const char *hwt_settings_finalize_events(struct recording *recording, bool for_session);

/* With the session lock: where this process's next report goes, if it is the owner's. */
struct output hwt_settings_next_output(struct recording *recording, struct pool *pool);
/* Where a further report goes, which is named after that pid and replaces no file. */
struct output hwt_settings_further_output(struct pool *pool, int pid);

#endif
