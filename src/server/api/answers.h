/* What several routes share. */
#ifndef SONDE_SERVER_API_ANSWERS_H
#define SONDE_SERVER_API_ANSWERS_H

#include "server/request.h"

/* These need a worker, and return STATUS_OK or the refusal. */

/* A copy of the job that `operand` names, if the caller may see it. */
int answer_find_job(struct request *request, struct job **job);

/* catalog_in_range. Destroy `jobs` whatever the result. */
int answer_find_jobs(struct request *request, struct span range, job_filter *filter,
                     const void *state, job_list *jobs);

/* A job_filter whose state is a struct caller: the jobs, not nodes, that they may see. */
bool job_is_visible(const struct job *job, const void *caller);

#endif
