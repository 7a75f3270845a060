/* A job's report: from its frames while they last, and after that as it was put by. */
#ifndef SONDE_SERVER_JOBS_REPORTS_H
#define SONDE_SERVER_JOBS_REPORTS_H

#include "server/jobs/job.h"

/* When the first frame of its recording was stored. */
int64_t reports_first_stored(const struct job *job);

/* Stores the page's document for the whole job, which is the JSON report with "page" added. */
int reports_put_by(struct store *store, const struct job *job, const char *folder,
                   struct error *err);

/* `*document` is NULL if none was put by. */
int reports_fetch(struct store *store, const struct job *job, json_t **document, struct error *err);

#endif
