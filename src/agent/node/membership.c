/* Finds a process's job from its control group or its parent, and then reads the details. */
#include "agent/node/membership.h"

#include "agent/clock.h"
#include "base/capture.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define PBS_ID_CHARACTERS DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz.-_[]"
#define STEP_DAEMON "slurmstepd"
#define STEP_TITLE STEP_DAEMON ": ["

enum {
    MOST_ENVIRONMENT_BYTES = 4 << 20,
    READING_MS = 1000,
    TEXT_BYTES = 4096,
};

/* An id starts with a digit. */
static bool take_id(struct membership *found, const char *scheduler, const char *text,
                    const char *characters)
{
    size_t length = text ? strspn(text, characters) : 0;
    if (!length || length >= sizeof found->job || !strchr(DIGITS, *text))
        return false;
    snprintf(found->job, sizeof found->job, "%.*s", (int)length, text);
    found->scheduler = scheduler;
    return true;
}

static const char *after(const char *text, const char *word)
{
    const char *at = text ? strstr(text, word) : NULL;
    return at ? at + strlen(word) : NULL;
}

static bool read_group(const char *path, struct membership *found)
{
    static const char *const pbs_parents[] = {"/pbs_jobs.service/jobid/", "/pbspro.service/jobid/",
                                              "/pbs_jobs/", "/pbspro/", "/torque/"};
    /* Below their own slice, users make control groups with any name. */
    if (strstr(path, "/user.slice/"))
        return false;
    if (take_id(found, "slurm", after(after(path, "slurm"), "/job_"), DIGITS))
        return true;
    for (size_t i = 0; i < COUNT_OF(pbs_parents); i++)
        if (take_id(found, "pbs", after(path, pbs_parents[i]), PBS_ID_CHARACTERS))
            return true;
    return false;
}

static bool find_by_group(const char *root, int pid, struct membership *found)
{
    char text[TEXT_BYTES], *rest;
    procfs_read(text, sizeof text, root, "proc/%d/cgroup", pid);
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (read_group(line, found))
            return true;
    return false;
}

/* The real uid, or -1. */
static int64_t uid_of(const char *root, int pid)
{
    char status[TEXT_BYTES];
    procfs_read(status, sizeof status, root, "proc/%d/status", pid);
    return procfs_number(status, "Uid:");
}

/* PBS's daemon does not say which job a child is, so `found->job` is then left empty. */
static bool find_by_parent(const char *root, const struct resident *parent,
                           struct membership *found)
{
    bool is_slurm = parent && strcmp(parent->stat.name, STEP_DAEMON) == 0;
    bool is_pbs = parent && strcmp(parent->stat.name, "pbs_mom") == 0;
    if ((!is_slurm && !is_pbs) || uid_of(root, parent->pid) != 0)
        return false;
    found->scheduler = "pbs";
    char title[MEMBERSHIP_TEXT_BYTES];
    return is_pbs || (procfs_read(title, sizeof title, root, "proc/%d/cmdline", parent->pid) &&
                      take_id(found, "slurm", after(title, STEP_TITLE), DIGITS));
}

static const char *variable(const struct buffer *environment, const char *name)
{
    size_t length = strlen(name);
    for (size_t at = 0; at < environment->length; at += strlen(environment->data + at) + 1) {
        const char *entry = environment->data + at;
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    }
    return NULL;
}

static int32_t number(const struct buffer *environment, const char *name, int32_t fallback)
{
    const char *text = variable(environment, name);
    uint64_t value;
    return text && number_take_digits(&text, INT32_MAX, &value) && !*text ? (int32_t)value
                                                                          : fallback;
}

static void copy_variable(char *text, const struct buffer *environment, const char *name)
{
    const char *value = variable(environment, name);
    snprintf(text, MEMBERSHIP_TEXT_BYTES, "%s", value ? value : "");
}

static bool describe_slurm(const struct buffer *environment, struct membership *found)
{
    /* Root has helpers in other people's jobs. */
    const char *user = variable(environment, "SLURM_JOB_USER");
    if (found->uid == 0 && number(environment, "SLURM_JOB_UID", -1) != 0 &&
        !(user && strcmp(user, "root") == 0))
        return false;
    /* A step across the parts of a heterogeneous job is one launch, which goes with the first. */
    if (variable(environment, "SLURM_HET_SIZE"))
        take_id(found, "slurm", variable(environment, "SLURM_JOB_ID"), DIGITS);
    copy_variable(found->cluster, environment, "SLURM_CLUSTER_NAME");
    copy_variable(found->name, environment, "SLURM_JOB_NAME");
    found->attempt = number(environment, "SLURM_RESTART_COUNT", *found->cluster ? 0 : -1);
    found->step = number(environment, "SLURM_STEP_ID", -1);
    found->rank = number(environment, "SLURM_PROCID", -1);
    found->ranks = number(environment, "SLURM_STEP_NUM_TASKS", 0);
    if (found->step < 0 || found->rank < 0 || found->rank >= found->ranks ||
        found->ranks > LIMIT_RANKS)
        found->step = found->rank = found->ranks = 0;
    return true;
}

static bool describe_pbs(const struct buffer *environment, struct membership *found)
{
    copy_variable(found->name, environment, "PBS_JOBNAME");
    /* Root's processes are hooks and prologues. */
    return found->uid != 0 &&
           (*found->job ||
            take_id(found, "pbs", variable(environment, "PBS_JOBID"), PBS_ID_CHARACTERS));
}

/* An environment that may not be read counts as empty. */
static bool read_environment(const char *root, int pid, int *patience_ms, struct buffer *out)
{
    if (*patience_ms <= 0)
        return false;
    char *path = xformat("%s/proc/%d/environ", root, pid);
    int64_t began = clock_monotonic();
    int result =
        capture_file(path, (struct capture_limits){READING_MS, MOST_ENVIRONMENT_BYTES}, out);
    *patience_ms -= (int)((clock_monotonic() - began) / MILLISECOND);
    free(path);
    buffer_text(out);
    return result >= 0;
}

bool membership_find(const char *root, const struct census *census, const struct resident *resident,
                     int *patience_ms, struct membership *found)
{
    *found = (struct membership){.attempt = -1};
    /* Not a kernel thread, nor a daemon's child that has yet to become the job's program. */
    const struct resident *parent = census_find(census, resident->stat.parent);
    if (resident->stat.virtual_bytes <= 0 || strcmp(resident->stat.name, STEP_DAEMON) == 0 ||
        strcmp(resident->stat.name, "pbs_mom") == 0)
        return false;
    if (!find_by_group(root, resident->pid, found) && !find_by_parent(root, parent, found))
        return false;

    int64_t uid = uid_of(root, resident->pid);
    found->uid = (uint32_t)uid;
    struct buffer environment = {0};
    struct proc_stat again;
    bool is_member =
        uid >= 0 && read_environment(root, resident->pid, patience_ms, &environment) &&
        /* Neither has the pid gone to somebody else, nor has an exit or exec emptied the file. */
        procfs_stat(root, resident->pid, &again) && again.virtual_bytes > 0 &&
        again.start_stamp == resident->stat.start_stamp &&
        strcmp(again.name, resident->stat.name) == 0 &&
        (strcmp(found->scheduler, "slurm") == 0 ? describe_slurm(&environment, found)
                                                : describe_pbs(&environment, found));
    free(environment.data);
    return is_member;
}
