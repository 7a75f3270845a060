/* `sonde serve`: every job and node of a cluster, live and in the past. */
#include "cli/command.h"
#include "cli/hand_over.h"

static int run(const struct settings *settings, struct error *err)
{
    return hand_over_to_server("serve", settings, err);
}

const struct command cmd_serve = {
    .name = "serve",
    .summary = "Collect and show a cluster's jobs and nodes",
    .usage = "[--listen HOST:PORT] [--data DIR]",
    .description = "Takes frames from 'sonde run --server' and from 'sonde agent', keeps them in "
                   "SQLite or ClickHouse, and serves web pages, an API and Prometheus metrics. It "
                   "prints a link that logs in, and runs until it gets SIGINT or SIGTERM.\n"
                   "Every request needs a credential, even on loopback. 'sonde access' makes them.",
    .examples =
        "# For oneself\n"
        "sonde serve\n"
        "# For a cluster\n"
        "sonde serve --listen 0.0.0.0:8740 --data /var/lib/sonde --tls-certificate site.pem",
    .run = run,
};
