/* The options of hyperfine's that `compare` lacks, or spells like one of its own that means something else.
 */
#ifndef HWT_CLI_HYPERFINE_OPTIONS_H
#define HWT_CLI_HYPERFINE_OPTIONS_H

#include "base/error.h"

#include <getopt.h>

/* Fails, saying what to do instead, if the arguments have one. `words` are our own options. */
int hwt_reject_hyperfine_options(char **argv, const struct option *words, hwtally_error *error);

#endif
