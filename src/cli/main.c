/* The `sonde` command: chooses the subcommand. */
#include "base/suggest.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "version.h"

#include <stdlib.h>
#include <string.h>

/* Says so if there is none. */
static const struct command *find_command(const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggestion_consider(&suggestion, (*command)->name);
    }
    suggestion_consider(&suggestion, "help");
    suggestion_consider(&suggestion, "--help");
    suggestion_consider(&suggestion, "--version");

    struct error err;
    error_set(&err, "unknown %s \"%s\"", name[0] == '-' ? "option" : "command", name);
    suggestion_explain(&suggestion, "", &err);
    command_say("%s", err.text);
    fputs("'sonde help' lists the commands.\n", stderr);
    return NULL;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* `words` follow "help", and end with NULL. */
static int show_help(char **words)
{
    if (*words && strcmp(*words, "--completion") == 0) {
        manual_completion(stdout, commands);
        return EXIT_SUCCESS;
    }
    bool as_manual = *words && strcmp(*words, "--man") == 0;
    const char *topic = words[as_manual];
    if (!topic || asks_for_help(topic)) {
        (as_manual ? manual_overview : help_overview)(stdout, commands);
        return EXIT_SUCCESS;
    }
    const struct command *command = find_command(topic);
    if (!command)
        return EXIT_USAGE;
    (as_manual ? manual_command : help_command)(stdout, command);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    /* Through a link of that name, it stands in for Cray's tool in job scripts. */
    if (argc > 0 && strcmp(basename(argv[0]), "grid_order") == 0)
        return command_main(find_command("grid-order"), argc - 1, argv + 1);
    if (argc < 2) {
        help_overview(stderr, commands);
        return EXIT_USAGE;
    }
    if (asks_for_help(argv[1]))
        return command_finish(show_help(argv + 2));
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "version") == 0) {
        puts("sonde " SONDE_VERSION);
        return command_finish(EXIT_SUCCESS);
    }
    const struct command *command = find_command(argv[1]);
    return command ? command_main(command, argc - 2, argv + 2) : EXIT_USAGE;
}
