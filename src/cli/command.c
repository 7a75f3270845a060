/* Running one command: its arguments, help, messages and exit status. */
#include "cli/command.h"

#include "base/launch.h"
#include "base/memory.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/terminal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool command_must_free;

void command_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    char *safe = text_safe(text);
    terminal_erase_progress();
    fprintf(stderr, "sonde: %s\n", safe);
    free(safe);
    free(text);
}

static void out_of_memory(size_t wanted)
{
    output_file_remove_unfinished();
    terminal_erase_progress();
    fprintf(stderr, "sonde: out of memory (asking for %zu more bytes)\n", wanted);
    _exit(EXIT_FAILURE);
}

int command_finish(int status)
{
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (status != EXIT_SUCCESS)
        return status;
    command_say("cannot write to standard output%s%s", errno ? ": " : "",
                errno ? strerror(errno) : "");
    return EXIT_FAILURE;
}

static int check_operands(const struct command *command, const struct settings *settings,
                          struct error *err)
{
    int count;
    char **operands = settings_operands(settings, &count);
    if (count < command->min_operands)
        return error_set(err, "too few arguments for '%s'", command->name);
    if (command->max_operands >= 0 && count > command->max_operands)
        return error_set(err, "unexpected argument \"%s\"", operands[command->max_operands]);
    return 0;
}

/* Under a launcher, one rank speaks for all. */
static void warn(const struct settings *settings)
{
    struct launch launch;
    if (!settings_warning_at(settings, 0) || (launch_identify(&launch) && launch.rank > 0))
        return;
    for (size_t i = 0; settings_warning_at(settings, i); i++)
        command_say("warning: %s", settings_warning_at(settings, i));
}

static int run(const struct command *command, const struct settings *settings, struct error *err)
{
    if (settings_switch(settings, "help")) {
        help_command(stdout, command);
        return EXIT_SUCCESS;
    }
    if (check_operands(command, settings, err) < 0)
        return EXIT_USAGE;
    warn(settings);
    int status = command->run(settings, err);
    return status < 0 ? EXIT_FAILURE : status;
}

int command_main(const struct command *command, int argc, char **argv)
{
    memory_on_exhaustion(out_of_memory);
    terminal_take();

    struct error err = {""};
    struct settings *settings =
        settings_parse(command->name, command->options, argc, argv, command->stop_at_operand, &err);
    int status = settings ? run(command, settings, &err) : EXIT_USAGE;
    settings_destroy(settings);
    terminal_erase_progress();
    if (err.text[0])
        command_say("%s", err.text);
    if (err.text[0] && status == EXIT_USAGE) {
        help_usage(stderr, command);
        fprintf(stderr, "'sonde help %s' gives its options and examples.\n", command->name);
    }
    return command_finish(status);
}
