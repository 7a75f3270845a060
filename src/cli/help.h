/* Help text, made from the tables that the parser uses. */
#ifndef SONDE_CLI_HELP_H
#define SONDE_CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

/* `list` ends with NULL. */
void help_overview(FILE *out, const struct command *const *list);
void help_usage(FILE *out, const struct command *command);
void help_command(FILE *out, const struct command *command);

/* Shows `visit` each of the command's own and shared options, with its label and its help. */
typedef void help_option_fn(void *context, const struct setting *setting, const char *label,
                            const char *text);
void help_each_option(const struct command *command, help_option_fn *visit, void *context);

#endif
