/* Asks Slurm, with squeue alone: sacct needs a database, and --json differs between releases. */
#include "base/memory.h"
#include "scheduler/scheduler.h"
#include "scheduler/squeue.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

typedef VEC(const char *) word_list;

/* SQUEUE_* variables choose and reformat jobs. */
static void choose_variables(const char *where, struct names *texts, word_list *variables)
{
    for (char **entry = environ; *entry; entry++) {
        char *name = xstrndup(*entry, strcspn(*entry, "="));
        if (strncmp(name, "SQUEUE_", strlen("SQUEUE_")) == 0)
            VEC_PUSH(variables, names_keep(texts, name));
        free(name);
    }
    if (where) {
        char *setting = xformat("SLURM_CONF=%s", where);
        VEC_PUSH(variables, names_keep(texts, setting));
        free(setting);
    }
    VEC_PUSH(variables, "SLURM_CLUSTERS");
    VEC_PUSH(variables, "SLURM_TIME_FORMAT=%s");
    VEC_PUSH(variables, "SLURM_BITSTR_LEN=0");
    VEC_PUSH(variables, NULL);
}

static int query(const word_list *variables, bool steps, struct batch_list *list, struct error *err)
{
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique)
        return error_system(err, errno, "cannot get a random number");
    char separator[20];
    snprintf(separator, sizeof separator, "@%012" PRIx64 "@", unique >> 16);
    char *format = (steps ? squeue_step_format : squeue_job_format)(separator);
    const char *argv[] = {
        "squeue",   "--noheader", "--all", "--local", steps ? "--steps" : "--states=all",
        "--Format", format,       NULL};
    struct buffer out = {0};
    int result = capture_command(argv, variables->items, SCHEDULER_LIMITS, &out, err);
    buffer_text(&out);
    if (result == 0)
        result = (steps ? squeue_read_steps : squeue_read_jobs)(out.data, separator, list, err);
    free(out.data);
    free(format);
    return result == 0 ? 0 : -1;
}

static int list_jobs(const char *where, struct batch_list *list, struct error *err)
{
    /* Slurm itself would wait a minute for the file to appear. */
    if (where && access(where, R_OK) != 0)
        return error_system(err, errno, "cannot read %s", where);
    struct names texts = {0};
    word_list variables = {0};
    choose_variables(where, &texts, &variables);
    int result = query(&variables, false, list, err);
    if (result == 0)
        result = query(&variables, true, list, err);
    free((void *)variables.items);
    names_clear(&texts);
    return result;
}

const struct scheduler scheduler_slurm = {"slurm", list_jobs};
