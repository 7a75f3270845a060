/* Jobs that hold their nodes or GPUs and do nothing with them. */
#include "base/nanoseconds.h"
#include "base/units.h"
#include "server/alerts/alerts.h"

static bool is_live(const struct job *job, const struct stream *stream, int64_t now)
{
    return job_counts(job, stream) && stream_live_until(stream) > now;
}

/* Each node is judged by its own clock and its last frame, so a slow link raises nothing. */
static void check_stuck(struct alert_check *check, const struct job *job, int64_t limit,
                        int64_t now)
{
    int64_t still = INT64_MAX;
    uint64_t waiting = 0;
    VEC_FOR (stream, &job->streams) {
        const struct digest_facts *facts = &(*stream)->digest.facts;
        if (!is_live(job, *stream, now) || !facts->ranks_here)
            continue;
        waiting += facts->waiting;
        if (facts->time - facts->progressed < still)
            still = facts->time - facts->progressed;
    }
    if (waiting && still >= limit)
        alert_raise(check, (struct alert){"stuck", job->id, job},
                    "Job %s of %s has waited in MPI for %s, with no call completed and no I/O.",
                    job_title(job), job->origin->owner, units_duration((double)still / 1e9).text);
}

static void check_gpus(struct alert_check *check, const struct job *job, int64_t limit, int64_t now)
{
    const struct stream *first = NULL;
    size_t nodes = 0;
    VEC_FOR (stream, &job->streams) {
        const struct digest_facts *facts = &(*stream)->digest.facts;
        if (is_live(job, *stream, now) && facts->gpu_idle_since > 0 &&
            facts->time - facts->gpu_idle_since >= limit && !nodes++)
            first = *stream;
    }
    if (first)
        alert_raise(check, (struct alert){"idle-gpus", job->id, job},
                    "Job %s of %s has left a GPU idle for %s on %s%s.", job_title(job),
                    job->origin->owner, units_duration((double)limit / 1e9).text,
                    job_host_of(first), nodes > 1 ? " and other nodes" : "");
}

static void check_jobs(struct server *server, struct alert_check *check)
{
    int64_t stuck = setting_ns(server->settings, "alert-stuck"),
            now = nanoseconds_on(CLOCK_REALTIME);
    int64_t idle = setting_ns(server->settings, "alert-idle-gpus");
    catalog_lock(&server->catalog);
    VEC_FOR (job, &server->catalog.jobs) {
        if ((*job)->is_node || (*job)->state != JOB_RUNNING)
            continue;
        if (stuck)
            check_stuck(check, *job, stuck, now);
        if (idle)
            check_gpus(check, *job, idle, now);
    }
    catalog_unlock(&server->catalog);
}

const struct alert_rule alert_jobs = {check_jobs};
