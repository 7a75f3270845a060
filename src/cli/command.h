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

/* The whole of main() for one command: reads the arguments after its name, answers --help, runs
 * it, prints its error, and checks that standard output was written. Returns the exit status.
 * Other executables link to sonde_command for it. */
int command_main(const struct command *command, int argc, char **argv);

/* For a process that runs many commands, as a fuzzer does. Otherwise a command may leave its memory
 * to the end of the process, which gives a large run's back much sooner than free() would. */
extern bool command_must_free;

/* Prints "sonde: ..." as one line on standard error, with control characters made harmless. */
void command_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Flushes standard output. If any of it was lost, says so and turns success into failure. */
int command_finish(int status);

/* The commands of `sonde` itself. Ends with NULL. */
extern const struct command *const commands[];

#endif
