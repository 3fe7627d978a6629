/* From a line of text to a command's arguments and back, with a shell's quoting. */
#ifndef HWT_CLI_QUOTING_H
#define HWT_CLI_QUOTING_H

#include "run/command.h"

/* Splits at blanks, as a shell would, with its quotes and backslashes but none of its expansions. */
int hwt_command_split(struct pool *pool, const char *line, struct command *command, hwtally_error *error);
/* The arguments as one line, quoted where a shell would need that. */
const char *hwt_command_text(struct pool *pool, const struct command *command);

#endif
