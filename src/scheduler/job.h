/* A job as its scheduler describes it, whichever scheduler that is. */
#ifndef SONDE_SCHEDULER_JOB_H
#define SONDE_SCHEDULER_JOB_H

#include "base/names.h"

#include <jansson.h>

enum batch_state {
    BATCH_WAITING, /* it has not started, or never did */
    BATCH_RUNNING,
    BATCH_CHANGING, /* between two of the others, when its times and hosts cannot be relied on */
    BATCH_FINISHED,
    BATCH_INCOMPLETE, /* it failed, or was stopped */
};

/* Times are seconds since the epoch, or 0. Text that is not known is NULL. */
struct batch_step {
    const char *id, *name, *hosts;
    int64_t started;
};

struct batch_job {
    const char *key; /* the id that the job's own processes are given */
    const char *id;  /* as users know it: 123_4, 123+1, 123[4].server */
    const char *cluster, *user, *name, *queue, *account;
    const char *hosts; /* a host list, each host once */
    const char *scheduler_state;
    enum batch_state state;
    int64_t started, ended;
    int32_t attempt; /* how often it was requeued, or -1 */
    VEC(struct batch_step) steps;
};

/* A zeroed list is empty. */
struct batch_list {
    const char *scheduler; /* "slurm" or "pbs" */
    VEC(struct batch_job) jobs;
    struct names texts;
};

/* The list's own copy, or NULL for NULL and "". */
const char *batch_list_keep(struct batch_list *list, const char *text);
void batch_list_clear(struct batch_list *list);

const char *batch_state_name(enum batch_state state);

/* A new object, as docs/api.md describes a record. */
json_t *batch_job_json(const struct batch_job *job);

#endif
