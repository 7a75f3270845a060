/* `sonde top`: hands a terminal to the screen's executable, or prints one snapshot. */
#include "base/install.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/top/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_terminal(void)
{
    const char *type = getenv("TERM");
    return isatty(STDOUT_FILENO) && isatty(STDIN_FILENO) && type && strcmp(type, "dumb") != 0;
}

/* Returns only if there is no screen to be had. */
static void become_screen(const struct settings *settings, const char *run)
{
    char *program = install_path(INSTALL_TOP, NULL);
    if (!program) {
        command_say(
            "this Sonde was built without ncurses (libncurses-dev), so here is one snapshot");
        return;
    }
    execl(program, program, "--sort", settings_text(settings, "sort"), "--refresh",
          settings_text(settings, "refresh"),
          settings_switch(settings, "nodes") ? "--nodes" : "--no-nodes", "--", run, (char *)NULL);
    command_say("cannot start %s (%s), so here is one snapshot", program, strerror(errno));
    free(program);
}

static int print_snapshot(struct top *top, bool nodes_only, struct error *err)
{
    if (top_refresh(top, err) != 0)
        return -1;
    if (!top->view->ranks.count)
        return error_set(err, "%s holds no recorded process", top->run);
    top_print(top, nodes_only, stdout);
    return 0;
}

static int run(const struct settings *settings, struct error *err)
{
    int count;
    const char *path = settings_operands(settings, &count)[0];
    if (!settings_switch(settings, "once") && has_terminal())
        become_screen(settings, path);
    struct top top;
    bool printed = top_open(&top, path, settings_text(settings, "sort"), err) == 0 &&
                   print_snapshot(&top, settings_switch(settings, "nodes"), err) == 0;
    top_close(&top);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command cmd_top = {
    .name = "top",
    .summary = "Watch a running job's ranks and nodes",
    .usage = "RUN [--sort COLUMN] [--nodes] [--once]",
    .description = "Shows each rank's CPU use, memory, share of time in MPI, rates and current "
                   "call, and says why if the job is stuck. It reads the run folder only, so it "
                   "works from a login node. When the output is not a terminal, it prints one "
                   "snapshot.\n"
                   "Keys: q quits, n switches between ranks and nodes, < and > choose the column "
                   "to sort by, and i inverts the order.",
    .examples = "# The ranks that have been longest in one call first\n"
                "sonde top melt --sort wait\n"
                "# A snapshot for a log\n"
                "sonde top melt --nodes >> watch.log",
    .options = top_options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
