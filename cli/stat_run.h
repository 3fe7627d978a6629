/* Carrying out a request of `hwtally stat`. */
#ifndef HWT_CLI_STAT_RUN_H
#define HWT_CLI_STAT_RUN_H

#include "run/options.h"
#include "stat_request.h"

/* With real counters, or on the simulated PMU. Both give the exit status, or a negative errno with the
 * options' error filled in. */
int stat_count(const struct stat_request *request, struct options *options);
int stat_simulate(const struct stat_request *request, struct options *options);

#endif
