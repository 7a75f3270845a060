/* Manual pages and shell completion, made from the tables that the parser uses. */
#ifndef SONDE_CLI_MANUAL_H
#define SONDE_CLI_MANUAL_H

#include "cli/command.h"

#include <stdio.h>

/* sonde(1) and sonde-COMMAND(1), in roff. `list` ends with NULL. */
void manual_overview(FILE *out, const struct command *const *list);
void manual_command(FILE *out, const struct command *command);

/* A script for bash, and for zsh after bashcompinit. */
void manual_completion(FILE *out, const struct command *const *list);

#endif
