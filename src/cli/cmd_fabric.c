/* `sonde fabric`: an InfiniBand fabric's topology, counters and routes, and the jobs on it. */
#include "base/memory.h"
#include "base/number.h"
#include "base/suggest.h"
#include "cli/fabric/actions.h"
#include "cli/options.h"
#include "fabric/pipeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAME_BYTES = 64
};

static const struct setting options[] = {
    FORMAT_OPTION("text|json", "text", "The form of the result"),
    {.name = "from",
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "Read the output of ibnetdiscover, plain or with -p, instead of querying the fabric"},
    {.name = "tables",
     .type = SETTING_TEXT,
     .argument = "PATH",
     .help = "With --from, the output of dump_fts or ibroute, or a folder of it; may be repeated"},
    {.name = "names",
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "A node-name map, with a line 0xGUID \"NAME\" for each label. The default is this "
             "node's own"},
    {.name = "since",
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "discover: list the changes since this output of ibnetdiscover"},
    {.name = "local",
     .type = SETTING_SWITCH,
     .help = "counters: only this node's own ports, RoCE too. It takes no privilege"},
    {.name = "data-only",
     .type = SETTING_SWITCH,
     .help =
         "counters, watch: leave out the error and wait counters where they cost a second query"},
    {.name = "step",
     .type = SETTING_INTEGER,
     .argument = "N",
     .min = 1,
     .max = UINT32_MAX,
     .help = "jobs: the step of each run. The default is the longest"},
    {.name = "top",
     .type = SETTING_INTEGER,
     .argument = "N",
     .fallback = "10",
     .min = 1,
     .max = FABRIC_MOST_PORTS_IN_ALL,
     .help = "jobs: how many of each run's busiest links to list"},
    {.name = "adaptive",
     .type = SETTING_SWITCH,
     .help = "jobs, watch: the switches route adaptively, so estimates should say that"},
    {.name = "interval",
     .type = SETTING_SECONDS,
     .argument = "SECONDS",
     .fallback = "5",
     .min = 0.001,
     .max = 86400,
     .help = "watch: from one sweep to the next"},
    {.name = "rediscover",
     .type = SETTING_SECONDS,
     .argument = "SECONDS",
     .fallback = "30",
     .min = 0.001,
     .max = 86400,
     .help = "watch: from one discovery to the next, unless a sweep hints at a change"},
    {.name = "count",
     .type = SETTING_INTEGER,
     .argument = "N",
     .min = 1,
     .max = 1e15,
     .help = "watch: stop after this many sweeps"},
    {.name = "subnet",
     .type = SETTING_TEXT,
     .argument = "NAME",
     .fallback = "default",
     .help = "watch: what the server calls this fabric, if it has several"},
    {.name = "device",
     .type = SETTING_TEXT,
     .argument = "NAME[:PORT]",
     .help = "The adapter to query through, as in mlx5_0:1. The default is the first active one"},
    {.name = "window",
     .type = SETTING_INTEGER,
     .argument = "N",
     .fallback = "64",
     .min = 1,
     .max = PIPELINE_MOST_WINDOW,
     .help = "The most queries in flight; an eighth as many in discovery"},
    {.name = "timeout",
     .type = SETTING_SECONDS,
     .argument = "SECONDS",
     .fallback = "1",
     .min = 0.001,
     .max = 60,
     .help = "How long to wait for an answer"},
    {.name = "retries",
     .type = SETTING_INTEGER,
     .argument = "N",
     .fallback = "2",
     .min = 0,
     .max = 100,
     .help = "How often to ask again"},
    {0},
};

static const struct action {
    const char *name, *operands;
    int fewest, most;
    bool tables;
    const char *options; /* those of its own */
    int (*run)(const struct fabric_request *request, struct error *err);
} actions[] = {
    {"discover", "no other argument", 0, 0, false, " from tables since ", fabric_discover},
    {"counters", "no other argument", 0, 0, false, " local data-only ", fabric_show_counters},
    {"route", "FROM and TO", 2, 2, true, " from tables ", fabric_show_route},
    {"jobs", "one run or more", 1, INT32_MAX, true, " from tables step top adaptive ",
     fabric_show_jobs},
    {"watch", "no other argument", 0, 0, true,
     " data-only adaptive interval rediscover count subnet ", fabric_watch},
};

static const struct action *find_action(const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (strcmp(actions[i].name, name) == 0)
            return &actions[i];
        suggestion_consider(&suggestion, actions[i].name);
    }
    error_set(err, "unknown action \"%s\"", name);
    suggestion_explain(&suggestion, "", err);
    return NULL;
}

static int check_own_options(const struct settings *settings, const struct action *action,
                             struct error *err)
{
    int status = 0;
    for (const struct setting *option = options; status == 0 && option->name; option++) {
        char *word = xformat(" %s ", option->name);
        bool owned = false;
        for (size_t i = 0; i < COUNT_OF(actions); i++)
            owned |= strstr(actions[i].options, word) != NULL;
        if (owned && !strstr(action->options, word) && settings_given(settings, option->name))
            status = error_set(err, "--%s is not for 'fabric %s'", option->name, action->name);
        free(word);
    }
    return status;
}

static int check_options(const struct settings *settings, const struct action *action,
                         struct error *err)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const char *name = settings_text(settings, "subnet");
    bool from = settings_given(settings, "from"), tables = settings_given(settings, "tables");
    if (check_own_options(settings, action, err) < 0)
        return -1;
    if (tables && !from)
        return error_set(err, "--tables needs --from");
    if (from && action->tables && !tables)
        return error_set(err, "a topology holds no routes: add --tables, with dump_fts's output");
    if (!*name || name[strspn(name, allowed)] || strlen(name) > MOST_NAME_BYTES)
        return error_set(err, "--subnet takes up to %d letters, digits and . _ -", MOST_NAME_BYTES);
    return 0;
}

static int read_device(const char *text, struct live_options *live, struct error *err)
{
    size_t length = strcspn(text, ":/");
    const char *rest = text + length + (text[length] == ':');
    uint64_t port = 0;
    if (!length || length >= sizeof live->device ||
        (text[length] && (!number_take_digits(&rest, FABRIC_MOST_PORTS, &port) || *rest)))
        return error_set(err, "--device takes a name and perhaps a port, as in mlx5_0:1");
    memcpy(live->device, text, length);
    live->port = (int)port;
    return 0;
}

static int run(const struct settings *settings, struct error *err)
{
    int count;
    char **operands = settings_operands(settings, &count);
    const struct action *action = find_action(operands[0], err);
    if (!action || check_options(settings, action, err) < 0)
        return EXIT_USAGE;
    if (count - 1 < action->fewest || count - 1 > action->most) {
        error_set(err, "'fabric %s' takes %s", action->name, action->operands);
        return EXIT_USAGE;
    }
    struct fabric_request request = {
        settings,
        operands + 1,
        count - 1,
        strcmp(settings_text(settings, "format"), "json") == 0,
        {.window = (int)settings_integer(settings, "window"),
         .timeout_ms = (int)ceil(settings_number(settings, "timeout") * 1000),
         .retries = (int)settings_integer(settings, "retries"),
         .tables = action->tables,
         .data_only = settings_switch(settings, "data-only"),
         .unlinked = action->run == fabric_show_counters},
    };
    const char *device = settings_text(settings, "device");
    if (device && read_device(device, &request.live, err) < 0)
        return EXIT_USAGE;
    return action->run(&request, err);
}

const struct command cmd_fabric = {
    .name = "fabric",
    .summary = "Show an InfiniBand fabric, and which job is on which link",
    .usage = "discover [--from FILE] [--since FILE] [--format json]\n"
             "counters [--local] [--format json]\n"
             "route FROM TO [--from FILE --tables PATH] [--format json]\n"
             "jobs RUN... [--from FILE --tables PATH] [--format json]\n"
             "watch [--server URL] [--interval SECONDS] [--format json]",
    .description =
        "discover lists the switches, hosts and links. counters reads every port once. "
        "route follows the forwarding tables between two hosts, nodes, GUIDs or LIDs. jobs "
        "estimates which links recorded runs use and share. watch sweeps the counters, reports "
        "changes and faults, and feeds a server.\n"
        "Querying a fabric takes access to /dev/infiniband/umad*. Without it, --from and --tables "
        "read what the standard tools print. No counter is ever reset.",
    .examples = "# The fabric, from a file that staff have made\n"
                "sonde fabric discover --from topology.txt\n"
                "# Do these two runs share links?\n"
                "sonde fabric jobs melt climate --from topology.txt --tables tables.txt\n"
                "# Feed the server\n"
                "sonde fabric watch --server https://monitor:8740",
    .options = options,
    .min_operands = 1,
    .max_operands = -1,
    .run = run,
};
