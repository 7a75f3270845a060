/* A subcommand of `sonde`. The file cmd_NAME.c defines `const struct command cmd_NAME`. */
#ifndef SONDE_CLI_COMMAND_H
#define SONDE_CLI_COMMAND_H

#include "base/settings.h"

enum {
    EXIT_USAGE = 2
};

struct command {
    const char *name;
    const char *summary;     /* one line for the list of commands */
    const char *usage;       /* what follows "sonde NAME"; one form a line */
    const char *description; /* paragraphs for the help and the manual page */
    const char *examples;    /* one command a line, each after a line that starts with "# " */
    const struct setting *options;
    int min_operands, max_operands; /* -1 for no maximum */
    bool stop_at_operand;

    /* Returns the exit status. A message left in `err` is printed as "sonde: ...". */
    int (*run)(const struct settings *settings, struct error *err);
};

/* Ends with NULL. */
extern const struct command *const commands[];

#endif
