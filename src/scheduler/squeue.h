/* Reads what squeue prints in the formats below.
 *
 * Names may hold any character, line ends too. So each field is followed by a separator that the
 * caller chooses anew for each query, and each record by a line end after that. */
#ifndef SONDE_SCHEDULER_SQUEUE_H
#define SONDE_SCHEDULER_SQUEUE_H

#include "base/error.h"
#include "scheduler/job.h"

/* Values for --Format, which the caller frees. Times must come as seconds since the epoch. */
char *squeue_job_format(const char *separator);
char *squeue_step_format(const char *separator);

/* Both change `text`. Steps of jobs that are not in the list are left out. */
int squeue_read_jobs(char *text, const char *separator, struct batch_list *list, struct error *err);
int squeue_read_steps(char *text, const char *separator, struct batch_list *list,
                      struct error *err);

#endif
