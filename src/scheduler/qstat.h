/* Reads the output of `qstat -f`, as text or with `-F json`: PBS Professional, OpenPBS, Torque. */
#ifndef SONDE_SCHEDULER_QSTAT_H
#define SONDE_SCHEDULER_QSTAT_H

#include "base/line_reader.h"
#include "scheduler/job.h"

/* qstat prints dates in its own time zone, without naming it. Output that is `live` has them in
 * UTC, and a malformed job in it is left out, so that it hides no other. In a saved file they are
 * in this process's zone, and a malformed job is an error. */
int qstat_read(struct line_reader *lines, bool live, struct batch_list *list, struct error *err);

/* For the readers of the two forms, which give an object of each job's attributes, by job id. */
json_t *qstat_text_attributes(struct line_reader *lines, struct error *err);
json_t *qstat_json_attributes(struct line_reader *lines, struct error *err);

#endif
