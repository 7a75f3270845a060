/* Help text, made from the tables that the parser uses. */
#ifndef SONDE_CLI_HELP_H
#define SONDE_CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

/* `list` ends with NULL. */
void help_overview(FILE *out, const struct command *const *list);
void help_usage(FILE *out, const struct command *command);
void help_command(FILE *out, const struct command *command);

#endif
