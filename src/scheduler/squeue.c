/* Reads squeue's jobs and steps. */
#include "scheduler/squeue.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum job_field {
    JOB_KEY,
    JOB_ARRAY,
    JOB_ARRAY_TASK,
    JOB_HET,
    JOB_HET_OFFSET,
    JOB_USER,
    JOB_STATE,
    JOB_START,
    JOB_END,
    JOB_RESTARTS,
    JOB_CLUSTER,
    JOB_PARTITION,
    JOB_ACCOUNT,
    JOB_NODES,
    JOB_NAME,
    JOB_FIELDS,
};

static const char *const job_fields[JOB_FIELDS] = {
    "JobID",    "ArrayJobID", "ArrayTaskID", "HetJobID", "HetJobOffset",
    "UserName", "State",      "StartTime",   "EndTime",  "RestartCnt",
    "Cluster",  "Partition",  "Account",     "NodeList", "Name"};

enum step_field {
    STEP_ID,
    STEP_START,
    STEP_NODES,
    STEP_NAME,
    STEP_FIELDS,
};

static const char *const step_fields[STEP_FIELDS] = {"StepID", "StartTime", "Nodes", "StepName"};

/* A width of 0 neither pads nor cuts. */
static char *format_of(const char *const *fields, size_t count, const char *separator)
{
    struct buffer format = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&format, "%s%s:0%s", i ? "," : "", fields[i], separator);
    return buffer_take(&format);
}

char *squeue_job_format(const char *separator)
{
    return format_of(job_fields, JOB_FIELDS, separator);
}

char *squeue_step_format(const char *separator)
{
    return format_of(step_fields, STEP_FIELDS, separator);
}

/* Returns 1, 0 at the end, or -1. A record's first field is an id, so it starts with a digit. */
static int next_record(char **at, const char *separator, const char **fields, size_t count,
                       struct error *err)
{
    char *start = *at += strspn(*at, "\n");
    if (!*start)
        return 0;
    size_t length = strlen(separator);
    for (size_t i = 0; i < count; i++) {
        /* Not strstr, which some libraries start by measuring all that is left. */
        char *end = *at;
        while ((end = strchr(end, *separator)) && strncmp(end, separator, length) != 0)
            end++;
        if (!end || *start < '0' || *start > '9') {
            error_set(err, "squeue's output is not in the format that was asked for, at \"%.*s\"",
                      (int)(strcspn(start, "\n") < 60 ? strcspn(start, "\n") : 60), start);
            return -1;
        }
        *end = '\0';
        fields[i] = *at;
        *at = end + length;
    }
    return 1;
}

static int64_t number_or(const char *text, int64_t fallback)
{
    uint64_t value;
    return number_take_digits(&text, UINT32_MAX, &value) && !*text ? (int64_t)value : fallback;
}

static const char *known(struct batch_list *list, const char *text)
{
    return strcmp(text, "(null)") == 0 || strcmp(text, "N/A") == 0 ? NULL
                                                                   : batch_list_keep(list, text);
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

/* A job that is being requeued shows COMPLETING, with the time of the requeue as its start. One
 * that is CONFIGURING gets a later start. States that are not known here are taken likewise. */
static enum batch_state state_of(const char *state)
{
    static const char *const waiting[] = {"PENDING", "REQUEUED",     "REQUEUE_HOLD",  "REQUEUE_FED",
                                          "REVOKED", "SPECIAL_EXIT", "RESV_DEL_HOLD", NULL};
    static const char *const running[] = {"RUNNING", "SUSPENDED", "STOPPED", "SIGNALING", NULL};
    static const char *const stopped[] = {"CANCELLED",     "FAILED",    "TIMEOUT",
                                          "NODE_FAIL",     "PREEMPTED", "DEADLINE",
                                          "OUT_OF_MEMORY", "BOOT_FAIL", NULL};
    return is_among(state, waiting)          ? BATCH_WAITING
           : is_among(state, running)        ? BATCH_RUNNING
           : is_among(state, stopped)        ? BATCH_INCOMPLETE
           : strcmp(state, "COMPLETED") == 0 ? BATCH_FINISHED
                                             : BATCH_CHANGING;
}

static const char *id_of(struct batch_list *list, const char *const *fields)
{
    const char *task = fields[JOB_ARRAY_TASK];
    char *id;
    if (number_or(task, -1) >= 0)
        id = xformat("%s_%s", fields[JOB_ARRAY], task);
    else if (*task >= '0' && *task <= '9')
        id = xformat("%s_[%s]", fields[JOB_ARRAY], task);
    else if (number_or(fields[JOB_HET], 0) > 0)
        id = xformat("%s+%s", fields[JOB_HET], fields[JOB_HET_OFFSET]);
    else
        id = xstrdup(fields[JOB_KEY]);
    const char *kept = batch_list_keep(list, id);
    free(id);
    return kept;
}

static void add_job(struct batch_list *list, const char *const *fields)
{
    struct batch_job job = {
        .key = batch_list_keep(list, fields[JOB_KEY]),
        .id = id_of(list, fields),
        .cluster = known(list, fields[JOB_CLUSTER]),
        .user = batch_list_keep(list, fields[JOB_USER]),
        .name = batch_list_keep(list, fields[JOB_NAME]),
        .queue = known(list, fields[JOB_PARTITION]),
        .account = known(list, fields[JOB_ACCOUNT]),
        .hosts = known(list, fields[JOB_NODES]),
        .scheduler_state = batch_list_keep(list, fields[JOB_STATE]),
        .state = state_of(fields[JOB_STATE]),
        .attempt = (int32_t)(number_or(fields[JOB_RESTARTS], 0) & INT32_MAX),
    };
    /* A job that was cancelled while it waited has a start time, but no nodes. */
    if (job.state >= BATCH_FINISHED && !job.hosts)
        job.state = BATCH_WAITING;
    if (job.state == BATCH_RUNNING || job.state >= BATCH_FINISHED)
        job.started = number_or(fields[JOB_START], 0);
    if (job.state >= BATCH_FINISHED)
        job.ended = number_or(fields[JOB_END], 0);
    VEC_PUSH(&list->jobs, job);
}

int squeue_read_jobs(char *text, const char *separator, struct batch_list *list, struct error *err)
{
    list->scheduler = "slurm";
    const char *fields[JOB_FIELDS];
    int got;
    while ((got = next_record(&text, separator, fields, JOB_FIELDS, err)) > 0)
        add_job(list, fields);
    return got;
}

/* A step's id is its job's key or id, a dot, and more. */
int squeue_read_steps(char *text, const char *separator, struct batch_list *list, struct error *err)
{
    struct names ids = {0};
    VEC(struct batch_job *) owners = {0};
    VEC_FOR (job, &list->jobs) {
        if (job->state != BATCH_RUNNING)
            continue;
        if (names_add(&ids, job->key) == owners.count)
            VEC_PUSH(&owners, job);
        if (names_add(&ids, job->id) == owners.count)
            VEC_PUSH(&owners, job);
    }
    const char *fields[STEP_FIELDS];
    int got;
    while ((got = next_record(&text, separator, fields, STEP_FIELDS, err)) > 0) {
        size_t length = strcspn(fields[STEP_ID], ".");
        char *owner = xstrndup(fields[STEP_ID], length);
        uint32_t at = names_find(&ids, owner);
        free(owner);
        if (at >= owners.count)
            continue;
        char *id = xformat("%s%s", owners.items[at]->id, fields[STEP_ID] + length);
        VEC_PUSH(
            &owners.items[at]->steps,
            (struct batch_step){batch_list_keep(list, id), batch_list_keep(list, fields[STEP_NAME]),
                                known(list, fields[STEP_NODES]), number_or(fields[STEP_START], 0)});
        free(id);
    }
    free((void *)owners.items);
    names_clear(&ids);
    return got;
}
