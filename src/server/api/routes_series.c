/* Counters over time: of a job, of a node, and of all the jobs that the caller may see. */
#include "base/json_out.h"
#include "base/memory.h"
#include "server/api/answers.h"
#include "server/api/charts.h"
#include "server/jobs/nodes.h"

#include <stdlib.h>
#include <string.h>

struct series {
    const struct caller *caller;
    const char *host; /* or NULL for all */
    job_list jobs;
    struct span range;
    VEC(const struct counter *) counters;
    struct node_sums *steps;
};

static int read_counters(struct request *request, int scopes, struct series *series)
{
    const char *names = request_parameter(request, "counters");
    for (const struct counter *counter = counters; !names && counter->name; counter++)
        if (counter_scope(counter) & scopes)
            VEC_PUSH(&series->counters, counter);
    for (const char *at = names; at && *(at += strspn(at, ",")); at += strcspn(at, ",")) {
        char *name = xstrndup(at, strcspn(at, ","));
        const struct counter *counter = counter_find(name);
        bool known = counter && counter_scope(counter) & scopes;
        if (known)
            VEC_PUSH(&series->counters, counter);
        else
            error_set(&request->problem,
                      "there is no counter \"%.100s\" here; /api/v1/counters lists them", name);
        free(name);
        if (!known)
            return -1;
    }
    return 0;
}

static void add_part(void *state, size_t job, const struct stream *stream, size_t step,
                     const struct sample *part)
{
    struct series *series = state;
    if (!series->host || strcmp(job_host_of(stream), series->host) == 0)
        node_sums_add(&series->steps[step], series->caller, series->jobs.items[job], part);
}

static json_t *describe(struct series *series, const struct grid *grid)
{
    json_t *document = json_out_document();
    grid_describe(grid, series->range, document);
    json_t *all = json_put_object(document, "series");
    for (size_t step = 0; step < grid->count; step++)
        series->steps[step].jobs.span = grid_span(grid, step);
    VEC_FOR (counter, &series->counters) {
        if (json_object_get(all, (*counter)->name))
            continue;
        json_t *values = json_put_array(all, (*counter)->name);
        for (size_t step = 0; step < grid->count; step++)
            json_array_append_new(values,
                                  json_out_number(node_sums_value(&series->steps[step], *counter)));
    }
    return document;
}

static int answer_series(struct request *request, int scopes, struct series *series)
{
    struct history history = {request->server, request->store, &series->jobs, series->range};
    struct grid grid;
    if (read_counters(request, scopes, series) || request_grid(request, &history, &grid))
        return STATUS_BAD_REQUEST;
    series->steps = xcalloc(grid.count + 1, sizeof *series->steps);
    int status = history_walk(&history, &grid, add_part, series, &request->problem) == 0
                     ? request_answer(request, describe(series, &grid))
                     : STATUS_UNAVAILABLE;
    for (size_t step = 0; step < grid.count; step++)
        node_sums_clear(&series->steps[step]);
    free(series->steps);
    return status;
}

/* Answers, unless `status` says that finding the jobs failed, and frees the series. */
static int finish(struct request *request, int status, int scopes, struct series *series)
{
    if (status == STATUS_OK)
        status = answer_series(request, scopes, series);
    job_list_destroy(&series->jobs);
    free((void *)series->counters.items);
    return status;
}

static int get_job_series(struct request *request)
{
    struct series series = {&request->caller, request_parameter(request, "host")};
    struct job *job;
    int status = answer_find_job(request, &job);
    if (status != STATUS_OK)
        return status;
    VEC_PUSH(&series.jobs, job);
    series.range = span_hull(job->life, (struct span){job->life.from, job->life.from + 1});
    if (request_has_range(request) &&
        request_range(request, span_length(series.range), &series.range) != 0)
        status = STATUS_BAD_REQUEST;
    return finish(request, status, SCOPE_JOB | SCOPE_NODE, &series);
}

static int find_recent(struct request *request, job_filter *filter, const void *state,
                       struct series *series)
{
    if (request_range(request, USUAL_RECENT, &series->range) != 0)
        return STATUS_BAD_REQUEST;
    return answer_find_jobs(request, series->range, filter, state, &series->jobs);
}

static bool is_on_host(const struct job *job, const void *host)
{
    return names_find(&job->hosts, host) != INDEX_NONE;
}

static int get_node_series(struct request *request)
{
    struct series series = {&request->caller, request->operand};
    int status = find_recent(request, is_on_host, series.host, &series);
    return finish(request, status, SCOPE_JOB | SCOPE_NODE, &series);
}

static int get_series(struct request *request)
{
    struct series series = {&request->caller};
    int status = find_recent(request, job_is_visible, series.caller, &series);
    return finish(request, status, SCOPE_JOB, &series);
}

static const struct route table[] = {
    {"GET", "/api/v1/jobs/{id}/series", ROLE_USER, LANE_STORE, get_job_series},
    {"GET", "/api/v1/nodes/{host}/series", ROLE_USER, LANE_STORE, get_node_series},
    {"GET", "/api/v1/series", ROLE_USER, LANE_STORE, get_series},
    {0},
};

const struct routes routes_series = {table};
