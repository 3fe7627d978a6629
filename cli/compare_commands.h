/* `hwtally compare` for two commands. */
#ifndef HWT_CLI_COMPARE_COMMANDS_H
#define HWT_CLI_COMPARE_COMMANDS_H

#include "compare_request.h"

/* Adds one row to the request's comparison. */
int compare_commands(struct compare_request *request);

#endif
