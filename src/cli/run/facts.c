/* The facts of a launch, which `sonde run` sends to its node's agent. */
#include "cli/run/facts.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/shell.h"
#include "base/token_text.h"
#include "client/label.h"
#include "record/channel.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_VALUE_BYTES = CHANNEL_MAX_MESSAGE - 256,
};

struct scheduler {
    const char *name;
    const char *job_id, *job_name, *queue; /* variables; the last two may be NULL */
};

/* Flux comes first because it often runs within another scheduler's job. Grid Engine comes last
 * because its variable has so plain a name. */
static const struct scheduler schedulers[] = {
    {"flux", "FLUX_ENCLOSING_ID"},
    {"flux", "FLUX_JOB_ID"},
    {"slurm", "SLURM_JOB_ID", "SLURM_JOB_NAME", "SLURM_JOB_PARTITION"},
    {"pbs", "PBS_JOBID", "PBS_JOBNAME", "PBS_QUEUE"},
    {"lsf", "LSB_JOBID", "LSB_JOBNAME", "LSB_QUEUE"},
    {"cobalt", "COBALT_JOBID"},
    {"oar", "OAR_JOB_ID", "OAR_JOB_NAME"},
    {"pjm", "PJM_JOBID", "PJM_JOBNAME"},
    {"sge", "JOB_ID", "JOB_NAME", "QUEUE"},
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

static const struct scheduler *find_scheduler(void)
{
    for (size_t i = 0; i < COUNT_OF(schedulers); i++)
        if (variable(schedulers[i].job_id) &&
            (strcmp(schedulers[i].name, "sge") != 0 || variable("SGE_ROOT")))
            return &schedulers[i];
    return NULL;
}

const char *facts_job_id(void)
{
    const struct scheduler *scheduler = find_scheduler();
    return scheduler ? variable(scheduler->job_id) : NULL;
}

/* Slurm's own start time is left out: it moves when the job has to wait for its nodes. */
char *facts_label(const char *claim, const char *folder)
{
    const struct scheduler *scheduler = find_scheduler();
    const char *name = scheduler ? variable(scheduler->job_name) : NULL;
    struct buffer label = {0};
    label_add(&label, "Run", claim);
    label_add(&label, "Name", name ? name : basename(folder));
    if (scheduler) {
        label_add(&label, "Scheduler", scheduler->name);
        label_add(&label, "Job", variable(scheduler->job_id));
    }
    if (scheduler && strcmp(scheduler->name, "slurm") == 0) {
        const char *restarts = variable("SLURM_RESTART_COUNT");
        label_add(&label, "Cluster", variable("SLURM_CLUSTER_NAME"));
        label_add(&label, "Job-Attempt", restarts ? restarts : "0");
    }
    return buffer_take(&label);
}

void facts_send(int agent, const char *key, const char *value)
{
    if (!value)
        return;
    struct buffer body = {0};
    buffer_append(&body, key, strlen(key) + 1);
    buffer_printf(&body, "%.*s%s", MOST_VALUE_BYTES, value,
                  strlen(value) > MOST_VALUE_BYTES ? "..." : "");
    buffer_append(&body, "", 1);
    channel_send(agent, CHANNEL_FACTS, body.data, body.length, -1);
    free(body.data);
}

void facts_send_number(int agent, const char *key, int64_t value)
{
    char *text = xformat("%" PRId64, value);
    facts_send(agent, key, text);
    free(text);
}

/* A token reaches a command line as in "-x SONDE_TOKEN=..." or "-genv SONDE_TOKEN ...". */
static char *without_token(const char *word, const char *previous, const char *token)
{
    if (previous && strcmp(previous, "SONDE_TOKEN") == 0 && *word != '-' && !token)
        return xstrdup("...");
    return token_hidden(word, token);
}

static void send_command(int agent, char **command, const char *token)
{
    struct buffer line = {0};
    for (size_t i = 0; command[i]; i++) {
        char *word = without_token(command[i], i > 0 ? command[i - 1] : NULL, token);
        if (i > 0)
            buffer_printf(&line, " ");
        shell_word(word, &line);
        free(word);
    }
    facts_send(agent, "command", buffer_text(&line));
    free(line.data);
}

/* A job id alone is not unique: it may be requeued, and clusters count apart. */
static void send_job(int agent)
{
    const struct scheduler *scheduler = find_scheduler();
    if (!scheduler)
        return;
    facts_send(agent, "scheduler", scheduler->name);
    facts_send(agent, "job_id", variable(scheduler->job_id));
    facts_send(agent, "job_name", variable(scheduler->job_name));
    facts_send(agent, "queue", variable(scheduler->queue));
    if (strcmp(scheduler->name, "slurm") == 0) {
        facts_send(agent, "cluster", variable("SLURM_CLUSTER_NAME"));
        facts_send(agent, "restarts", variable("SLURM_RESTART_COUNT"));
        facts_send(agent, "array_job_id", variable("SLURM_ARRAY_JOB_ID"));
        facts_send(agent, "array_task_id", variable("SLURM_ARRAY_TASK_ID"));
    }
}

static void send_settings(int agent, const struct settings *settings)
{
    for (const struct setting *setting = shared_settings; setting->name; setting++) {
        if (setting->secret || !strstr(setting->commands, "run") ||
            !settings_given(settings, setting->name))
            continue;
        char *key = xformat("setting.%s", setting->name);
        facts_send(agent, key, settings_text(settings, setting->name));
        free(key);
    }
}

void facts_send_launch(int agent, char **command, const struct settings *settings)
{
    send_command(agent, command, settings_text(settings, "token"));
    char *directory = getcwd(NULL, 0);
    facts_send(agent, "directory", directory);
    free(directory);
    const struct passwd *user = getpwuid(getuid());
    facts_send(agent, "user", user ? user->pw_name : variable("USER"));
    facts_send_number(agent, "uid", getuid());
    send_job(agent);
    send_settings(agent, settings);
}
