/* What squeue and qstat print, through to the records for the server. */
#include "harness.h"

#include "base/memory.h"
#include "scheduler/qstat.h"
#include "scheduler/squeue.h"
#include "scheduler/tracker.h"

#include <stdlib.h>
#include <string.h>

/* The jobs are listed, and then drop out. Clears the list. */
static bool track(struct batch_list *list, int status)
{
    struct tracker *tracker = tracker_create();
    const struct batch_list none = {list->scheduler};
    for (int turn = 0; status == 0 && turn < 2; turn++) {
        tracker_update(tracker, turn ? &none : list, 1800000000 + turn);
        json_decref(tracker_request(tracker, 100));
        tracker_settle(tracker);
    }
    tracker_destroy(tracker);
    bool taken = status == 0 && list->jobs.count;
    batch_list_clear(list);
    return taken;
}

/* For squeue, an empty line comes between the jobs and the steps. */
static bool run(char *text, size_t length)
{
    struct batch_list pbs = {0}, slurm = {0};
    struct line_reader *lines = line_reader_from_memory("input", text, length, NULL);
    bool as_pbs = track(&pbs, lines ? qstat_read(lines, true, &pbs, NULL) : -1);
    line_reader_close(lines);

    char *steps = strstr(text, "\n\n");
    if (steps)
        *steps++ = '\0';
    int status = squeue_read_jobs(text, "|", &slurm, NULL);
    if (status == 0 && steps)
        status = squeue_read_steps(steps, "|", &slurm, NULL);
    return track(&slurm, status) || as_pbs;
}

const struct fuzz_target fuzz_scheduler = {"scheduler", run};
