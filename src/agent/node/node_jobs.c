/* Follows processes from one census to the next. */
#include "agent/node/node_jobs.h"

#include "agent/node/job_stream.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    PATIENCE_MS = 2000, /* with the environments of one sample's new tasks */
    MOST_JOBS = 4096,
};

struct node_jobs {
    struct recording *node;
    struct census before;
    VEC(struct job_stream *) streams;
    struct index passed_over; /* processes that were slow to read, by pid and start */
};

struct node_jobs *node_jobs_create(struct recording *node)
{
    struct node_jobs *jobs = xcalloc(1, sizeof *jobs);
    jobs->node = node;
    return jobs;
}

static struct job_stream *stream_for(struct node_jobs *jobs, const struct membership *job)
{
    VEC_FOR (stream, &jobs->streams)
        if (job_stream_is(*stream, job))
            return *stream;
    if (jobs->streams.count >= MOST_JOBS)
        return NULL;
    struct job_stream *stream = job_stream_create(jobs->node, job);
    VEC_PUSH(&jobs->streams, stream);
    return stream;
}

static struct task *inherited_task(const struct node_jobs *jobs, const struct census *now,
                                   const struct resident *resident)
{
    const struct resident *earlier = census_find_same(&jobs->before, resident);
    if (earlier && earlier->task)
        return earlier->task;
    const struct resident *parent = census_find(now, resident->stat.parent);
    return parent ? parent->task : NULL;
}

/* Processes that held up one sample come last in the next, so that they hide nobody else. */
static void assign(struct node_jobs *jobs, const struct census *now)
{
    struct index slow = {0};
    int patience_ms = PATIENCE_MS;
    for (int turn = 0; turn < (jobs->passed_over.keys.count ? 2 : 1); turn++) {
        VEC_FOR (resident, &now->residents) {
            uint64_t pid = (uint64_t)resident->pid, stamp = resident->stat.start_stamp;
            if (resident->task || (resident->task = inherited_task(jobs, now, resident)) ||
                (index_find(&jobs->passed_over, pid, stamp) != INDEX_NONE) != turn)
                continue;
            struct membership job;
            int before_ms = patience_ms;
            bool is_member = membership_find(jobs->node->root, now, resident, &patience_ms, &job);
            struct job_stream *stream = is_member ? stream_for(jobs, &job) : NULL;
            if (stream)
                resident->task = job_stream_add_task(stream, &job, resident);
            else if (turn || patience_ms < before_ms)
                index_add(&slow, pid, stamp, NULL);
        }
    }
    index_clear(&jobs->passed_over);
    jobs->passed_over = slow;
}

/* Whether the CPU time of a process that has gone is now in the children's time of an ancestor. */
static bool was_reaped_in_task(const struct census *before, const struct census *now,
                               const struct resident *gone)
{
    for (const struct resident *child = gone;;) {
        const struct resident *parent = census_find(before, child->stat.parent);
        if (!parent || parent >= child || parent->task != gone->task)
            return false;
        if (parent->stat.ignores_children)
            return false;
        if (census_find_same(now, parent))
            return true;
        child = parent;
    }
}

void node_jobs_sample(struct node_jobs *jobs)
{
    struct census now = {0};
    census_take(&now, jobs->node->root);
    assign(jobs, &now);
    /* Parents are read first, so a child that is reaped meanwhile is not in both. */
    VEC_FOR (resident, &now.residents) {
        if (!resident->task)
            continue;
        census_read_io(jobs->node->root, resident, census_find_same(&jobs->before, resident));
        task_count(resident->task, resident);
    }
    VEC_FOR (resident, &jobs->before.residents)
        if (resident->task && !census_find_same(&now, resident) &&
            !was_reaped_in_task(&jobs->before, &now, resident))
            task_count_departed(resident->task, resident);
    census_clear(&jobs->before);
    jobs->before = now;

    size_t kept = 0;
    VEC_FOR (stream, &jobs->streams) {
        if (job_stream_sample(*stream))
            jobs->streams.items[kept++] = *stream;
        else
            job_stream_destroy(*stream);
    }
    jobs->streams.count = kept;
}

void node_jobs_destroy(struct node_jobs *jobs, const char *reason)
{
    VEC_FOR (stream, &jobs->streams) {
        job_stream_abandon(*stream, reason);
        job_stream_destroy(*stream);
    }
    free((void *)jobs->streams.items);
    census_clear(&jobs->before);
    index_clear(&jobs->passed_over);
    free(jobs);
}
