/* Asks a scheduler for its jobs, through the commands that its users have. */
#ifndef SONDE_SCHEDULER_SCHEDULER_H
#define SONDE_SCHEDULER_SCHEDULER_H

#include "base/capture.h"
#include "scheduler/job.h"

#define SCHEDULER_LIMITS ((struct capture_limits){.ms = 120000, .bytes = 1 << 30})

struct scheduler {
    const char *name;

    /* Fills the empty `list`. `where` tells one installation from another, or is NULL. */
    int (*list)(const char *where, struct batch_list *list, struct error *err);

    /* Optional: the same for jobs that `list` no longer shows, as far as they are remembered. */
    void (*recall)(const char *where, const struct names *keys, struct batch_list *list);
};

extern const struct scheduler scheduler_slurm, scheduler_pbs;

/* Reads "slurm", "slurm:CONF", "pbs" or "pbs:SERVER". `*where` points into `text`. */
const struct scheduler *scheduler_parse(const char *text, const char **where, struct error *err);

#endif
