/* Follows one scheduler's jobs from one listing to the next, and knows what the server lacks.
 *
 * Each attempt of a job is a record of its own. A record keeps the steps that have ended, and is
 * closed here if its job is requeued or drops out of the listing. Times are as in a job. */
#ifndef SONDE_SCHEDULER_TRACKER_H
#define SONDE_SCHEDULER_TRACKER_H

#include "scheduler/job.h"

struct tracker;

struct tracker *tracker_create(void);
void tracker_destroy(struct tracker *tracker);

/* Adds the keys of the running jobs that `list` lacks. */
void tracker_missing(const struct tracker *tracker, const struct batch_list *list,
                     struct names *keys);

void tracker_update(struct tracker *tracker, const struct batch_list *list, int64_t now);

/* A new request for /api/v1/scheduler, or NULL if none is due. Once the server has it, or has
 * rejected it for good, call tracker_settle before anything else. */
json_t *tracker_request(struct tracker *tracker, size_t most_records);
void tracker_settle(struct tracker *tracker);

#endif
