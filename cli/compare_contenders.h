/* From compare's operands, parameters, names and hooks to the commands that it compares. */
#ifndef HWT_CLI_COMPARE_CONTENDERS_H
#define HWT_CLI_COMPARE_CONTENDERS_H

#include "compare_request.h"

/* For -L. `values` is nullptr if it was left out. */
int compare_add_parameter(struct compare_request *request, const char *name, const char *values);
int compare_make_contenders(struct compare_request *request, char **operands, size_t count);

/* The command that has a shell run the text. */
struct command compare_shell_command(struct pool *pool, const char *shell, const char *text);

#endif
