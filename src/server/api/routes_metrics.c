/* /metrics, for Prometheus: the running jobs that the caller may see, the nodes and the server. */
#include "base/measured.h"
#include "base/memory.h"
#include "server/api/answers.h"
#include "server/api/prometheus.h"
#include "server/chore.h"
#include "server/ingest.h"
#include "server/jobs/nodes.h"

#include <stdlib.h>
#include <string.h>

/* What is kept of a job, so that the lines are written without the catalog's lock. */
struct running {
    struct buffer labels;
    struct sample total, now;
    double ranks, nodes, started;
};

typedef VEC(struct running) running_list;

static void put_single(struct buffer *out, const char *name, const char *help, double value)
{
    prometheus_family(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    prometheus_sample(out, name, NULL, value);
}

static const char *unit_suffix(const struct counter *counter)
{
    static const char *const suffixes[][2] = {{"cores", "_cores"},
                                              {"share", "_ratio"},
                                              {"bytes", "_bytes"},
                                              {"bytes/s", "_bytes_per_second"}};
    if (counter->divisor == AS_TOTAL)
        return "_total";
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strcmp(counter->unit, suffixes[i][0]) == 0)
            return suffixes[i][1];
    return "";
}

/* Returns its name, which the caller frees. */
static char *put_family(struct buffer *out, const struct counter *counter)
{
    const char *subject = counter_scope(counter) == SCOPE_JOB ? "job_" : "node_";
    bool has_subject = strncmp(counter->name, subject, strlen(subject)) == 0;
    char *name =
        xformat("sonde_%s%s%s", has_subject ? "" : subject, counter->name, unit_suffix(counter));
    prometheus_family(out, name, counter->divisor == AS_TOTAL ? "counter" : "gauge",
                      counter->title);
    return name;
}

/* Prometheus keeps the label "job" for itself. */
static struct running running_of(const struct job *job)
{
    struct running running = {.ranks = measured_value(job->ranks),
                              .nodes = (double)job->hosts.texts.count,
                              .started = (double)job->life.from / 1e9};
    prometheus_label(&running.labels, "id", job->id);
    prometheus_label(&running.labels, "job_id", job_scheduler_id(job) ? job_scheduler_id(job) : "");
    prometheus_label(&running.labels, "name", job->name);
    prometheus_label(&running.labels, "user", job->origin->owner);
    sample_add(&running.total, &job->total);
    sample_add(&running.now, &job->now);
    return running;
}

static void put_job_sizes(struct buffer *out, const running_list *jobs)
{
    put_single(out, "sonde_jobs_running", "Running jobs", (double)jobs->count);
    prometheus_family(out, "sonde_job_ranks", "gauge", "Ranks of the largest step");
    VEC_FOR (job, jobs)
        prometheus_sample(out, "sonde_job_ranks", &job->labels, job->ranks);
    prometheus_family(out, "sonde_job_nodes", "gauge", "Nodes of the job");
    VEC_FOR (job, jobs)
        prometheus_sample(out, "sonde_job_nodes", &job->labels, job->nodes);
    prometheus_family(out, "sonde_job_start_time_seconds", "gauge", "When the job started");
    VEC_FOR (job, jobs)
        prometheus_sample(out, "sonde_job_start_time_seconds", &job->labels, job->started);
}

static void put_jobs(struct buffer *out, struct catalog *catalog, const struct caller *caller)
{
    running_list jobs = {0};
    catalog_lock(catalog);
    VEC_FOR (job, &catalog->jobs)
        if ((*job)->state == JOB_RUNNING && job_is_visible(*job, caller))
            VEC_PUSH(&jobs, running_of(*job));
    catalog_unlock(catalog);

    put_job_sizes(out, &jobs);
    for (const struct counter *counter = counters; counter->name; counter++) {
        if (counter_scope(counter) != SCOPE_JOB)
            continue;
        char *name = put_family(out, counter);
        VEC_FOR (job, &jobs) {
            const struct sample *sample = counter->divisor == AS_TOTAL ? &job->total : &job->now;
            prometheus_sample(out, name, &job->labels, counter_value(counter, sample, false));
        }
        free(name);
    }
    VEC_FOR (job, &jobs) {
        free(job->labels.data);
        sample_clear(&job->total);
        sample_clear(&job->now);
    }
    free(jobs.items);
}

static void put_labelled(struct buffer *out, const char *name, const char *label, const char *text,
                         double value)
{
    struct buffer labels = {0};
    prometheus_label(&labels, label, text);
    prometheus_sample(out, name, &labels, value);
    free(labels.data);
}

static void put_nodes(struct buffer *out, struct catalog *catalog, const struct caller *caller)
{
    struct nodes nodes = {0};
    double in_state[NODE_STATES] = {0};
    nodes_gather_live(&nodes, caller, catalog);
    prometheus_family(out, "sonde_node_last_seen_seconds", "gauge", "When the node last reported");
    VEC_FOR (node, &nodes.list) {
        in_state[node->state]++;
        put_labelled(out, "sonde_node_last_seen_seconds", "host", node->host,
                     node->seen ? (double)node->seen / 1e9 : NAN);
    }
    prometheus_family(out, "sonde_nodes", "gauge", "Nodes in each state");
    for (int state = 0; state < NODE_STATES; state++)
        put_labelled(out, "sonde_nodes", "state", node_state_names[state], in_state[state]);
    for (const struct counter *counter = counters; counter->name; counter++) {
        if (counter_scope(counter) != SCOPE_NODE)
            continue;
        char *name = put_family(out, counter);
        VEC_FOR (node, &nodes.list)
            put_labelled(out, name, "host", node->host, node_sums_value(&node->sums, counter));
        free(name);
    }
    nodes_clear(&nodes);
}

static void put_server(struct buffer *out, struct server *server)
{
    struct ingest_counts counts = ingest_counts(server->ingest);
    put_single(out, "sonde_server_start_time_seconds", "When this server started",
               (double)server->started / 1e9);
    put_single(out, "sonde_ingest_frames_total", "Frames stored", (double)counts.frames);
    put_single(out, "sonde_ingest_repeated_frames_total", "Frames that were already stored",
               (double)counts.repeated);
    put_single(out, "sonde_ingest_bytes_total", "Bytes taken in", (double)counts.bytes);
    put_single(out, "sonde_ingest_refused_total", "Deliveries refused", (double)counts.refused);
    put_single(out, "sonde_ingest_commits_total", "Commits to the store", (double)counts.commits);
    put_single(out, "sonde_ingest_waiting", "Deliveries not yet stored", (double)counts.waiting);
    put_single(out, "sonde_ingest_waiting_bytes", "Their size", (double)counts.waiting_bytes);
    put_single(out, "sonde_store_failing", "1 if the last write failed", counts.failing);
}

static int get_metrics(struct request *request)
{
    struct server *server = request->server;
    struct buffer *out = &request->answer;
    put_jobs(out, &server->catalog, &request->caller);
    put_nodes(out, &server->catalog, &request->caller);
    put_server(out, server);
    for (const struct chore *const *chore = server_chores; *chore; chore++)
        if ((*chore)->metrics)
            (*chore)->metrics(server, chore_state(server, *chore), &request->caller, out);
    request->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return STATUS_OK;
}

static const struct route table[] = {
    {"GET", "/metrics", ROLE_USER, LANE_STORE, get_metrics},
    {0},
};

const struct routes routes_metrics = {table};
