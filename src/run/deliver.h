/* Writing a comparison where the options say. Both functions give the exit status. */
#ifndef HWT_RUN_DELIVER_H
#define HWT_RUN_DELIVER_H

#include "result/comparison.h"
#include "run/options.h"

int hwt_deliver_comparison(struct options *options, const struct comparison *comparison);
/* For one that the options' error cut short. It complains, and still writes whatever was measured. A file is
 * written in any case, so that an earlier verdict in it cannot pass for this one. */
int hwt_deliver_failure(struct options *options, struct comparison *comparison);

#endif
