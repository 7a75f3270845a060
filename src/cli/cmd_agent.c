/* `sonde agent`: becomes the node's service. */
#include "base/install.h"
#include "cli/command.h"
#include "client/client.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static int run(const struct settings *settings, struct error *err)
{
    struct client *client = client_create(settings, err);
    if (!client)
        return EXIT_USAGE;
    client_destroy(client);
    if (client_check_library(err) != 0)
        return EXIT_FAILURE;
    char *program = install_path(INSTALL_AGENT, err);
    if (!program)
        return EXIT_FAILURE;
    settings_export(settings);
    if (!settings_given(settings, "interval"))
        setenv("SONDE_INTERVAL", "10", 1);
    execl(program, program, "--node", (char *)NULL);
    error_system(err, errno, "cannot start %s", program);
    free(program);
    return EXIT_FAILURE;
}

const struct command cmd_agent = {
    .name = "agent",
    .summary = "Send this node's and its jobs' use to a server",
    .usage = "--server URL [OPTION]...",
    .description =
        "Runs until it is signalled. It samples the node, idle or not, and the CPU, memory and I/O "
        "of every Slurm or PBS job on it, whether or not the job uses MPI or `sonde run`. Here the "
        "interval is 10 s unless you or the server set another.\n\n"
        "While the server is away, frames wait in a spool and are sent later. Run it as root, or "
        "with the token of an agent. The systemd unit is sonde-agent.service.",
    .examples = "# As root, with MUNGE\n"
                "sonde agent --server https://monitor:8740\n"
                "# With a token, and a server whose certificate is its own authority\n"
                "sonde agent --server https://monitor:8740 --token-file token --server-ca ca.pem",
    .run = run,
};
