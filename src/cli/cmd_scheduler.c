/* `sonde scheduler`: lists schedulers' jobs, and tells a server of them. */
#include "base/json_out.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/scheduler/feed.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef VEC(struct feed) feed_set;

static void add_row(struct text_table *table, const char *scheduler, const struct batch_job *job)
{
    text_table_text(table, scheduler);
    text_table_text(table, job->id);
    text_table_text(table, job->user);
    text_table_text(table, batch_state_name(job->state));
    text_table_text(table, job->started ? units_date(job->started * 1000000000).text : "");
    text_table_text(table, job->hosts);
    text_table_text(table, job->name);
}

static int list(const feed_set *feeds, bool as_json, struct error *err)
{
    json_t *document = json_out_document(), *jobs = json_put_array(document, "jobs");
    struct text_table *table =
        text_table_create("<Scheduler|<Job|<User|<State|Started|<Hosts|?<Name");
    int result = 0;
    for (size_t i = 0; result == 0 && i < feeds->count; i++) {
        struct batch_list found = {0};
        result = feed_list(&feeds->items[i], &found, err);
        VEC_FOR (job, &found.jobs) {
            json_t *record = batch_job_json(job);
            json_put_text(record, "scheduler", found.scheduler);
            json_array_append_new(jobs, record);
            add_row(table, found.scheduler, job);
        }
        batch_list_clear(&found);
    }
    if (result == 0)
        err->text[0] = '\0';
    if (result == 0 && as_json)
        result = json_out_write(document, stdout, err);
    else if (result == 0 && !json_array_size(jobs))
        command_say("there are no jobs");
    if (result == 0 && !as_json)
        text_table_finish(table, stdout);
    else
        text_table_destroy(table);
    json_decref(document);
    return result;
}

static int send_once(const feed_set *feeds, struct client *client)
{
    int result = 0;
    VEC_FOR (feed, feeds) {
        struct error err;
        size_t sent = 0;
        if (feed_send(feed, client, &sent, &err) == 0) {
            command_say("%s: sent %zu job%s", feed->name, sent, text_plural((double)sent));
        } else {
            command_say("%s", err.text);
            result = -1;
        }
    }
    return result;
}

static _Noreturn void follow(struct feed *feed, struct client *client, double seconds)
{
    for (bool is_first = true, has_failed = false;; is_first = false) {
        struct error err;
        size_t sent = 0;
        bool fails = feed_send(feed, client, &sent, &err) != 0;
        if (fails && !has_failed)
            command_say("%s; trying again every %s", err.text, units_seconds(seconds).text);
        else if (!fails && (has_failed || is_first))
            command_say("%s: the server is up to date", feed->name);
        has_failed = fails;
        poll(NULL, 0, (int)(seconds * 1000));
    }
}

/* A process each, so that a scheduler that hangs holds up no other. They end with this one. */
static int watch(const feed_set *feeds, struct client *client, double seconds, struct error *err)
{
    pid_t parent = getpid();
    VEC_FOR (feed, feeds) {
        pid_t child = fork();
        if (child < 0)
            return error_system(err, errno, "cannot make a process");
        if (child > 0)
            continue;
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(EXIT_FAILURE);
        follow(feed, client, seconds);
    }
    while (wait(NULL) < 0 && errno == EINTR)
        continue;
    return error_set(err, "the process for one of the schedulers has died");
}

static int find_feeds(const struct settings *settings, feed_set *feeds, struct error *err)
{
    for (char **word = settings_operands(settings, NULL) + 1; *word; word++) {
        struct feed feed = {*word};
        if (!(feed.scheduler = scheduler_parse(*word, &feed.where, err)))
            return -1;
        feed.tracker = tracker_create();
        VEC_PUSH(feeds, feed);
    }
    for (size_t i = 0; settings_text_at(settings, "from", i); i++)
        VEC_PUSH(feeds,
                 (struct feed){settings_text_at(settings, "from", i), .tracker = tracker_create()});
    return feeds->count ? 0
                        : error_set(err, "name a scheduler, as in slurm or pbs, or give --from");
}

static int act(const struct settings *settings, const char *action, const feed_set *feeds,
               struct error *err)
{
    if (strcmp(action, "list") == 0)
        return list(feeds, strcmp(settings_text(settings, "format"), "json") == 0, err);
    struct client *client = client_create(settings, err);
    if (!client)
        return EXIT_USAGE;
    int result = client_check_library(err) != 0 ? -1
                 : strcmp(action, "send") == 0
                     ? send_once(feeds, client)
                     : watch(feeds, client, settings_number(settings, "every"), err);
    client_destroy(client);
    return result;
}

static int run(const struct settings *settings, struct error *err)
{
    const char *action = settings_operands(settings, NULL)[0];
    if (strcmp(action, "list") != 0 && strcmp(action, "send") != 0 &&
        strcmp(action, "watch") != 0) {
        error_set(err, "\"%s\" is not list, send or watch", action);
        return EXIT_USAGE;
    }
    signal(SIGCHLD, SIG_DFL);
    feed_set feeds = {0};
    int status =
        find_feeds(settings, &feeds, err) == 0 ? act(settings, action, &feeds, err) : EXIT_USAGE;
    VEC_FOR (feed, &feeds)
        tracker_destroy(feed->tracker);
    free(feeds.items);
    return status;
}

static const struct setting options[] = {
    {.name = "from",
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "Saved output of qstat -f, as text or JSON, with dates in this time zone"},
    FORMAT_OPTION("text|json", "text", "Of the list"),
    {.name = "every",
     .type = SETTING_SECONDS,
     .argument = "SECONDS",
     .fallback = "30",
     .min = 0.1,
     .max = 120,
     .help = "Time between queries when watching"},
    {0},
};

const struct command cmd_scheduler = {
    .name = "scheduler",
    .summary = "List Slurm's and PBS's jobs, or tell a server of them",
    .usage = "list SCHEDULER... [--format text|json]\n"
             "send|watch SCHEDULER... --server URL",
    .description =
        "A SCHEDULER is slurm, slurm:CONF for another slurm.conf, pbs, or pbs:SERVER. Sonde asks "
        "it with squeue or qstat, so one node of the cluster is enough.\n\n"
        "send gives the server each job that has started, once. watch goes on doing so until it is "
        "signalled, and its systemd unit is sonde-scheduler.service. Both need the credential of "
        "an agent.",
    .examples =
        "# What Sonde makes of the queue\n"
        "sonde scheduler list slurm\n"
        "# Two schedulers that share a cluster\n"
        "sonde scheduler watch slurm pbs --server https://monitor:8740\n"
        "# Past jobs\n"
        "qstat -x -f -t -F json | sonde scheduler send --from - --server https://monitor:8740",
    .options = options,
    .min_operands = 1,
    .max_operands = -1,
    .run = run,
};
