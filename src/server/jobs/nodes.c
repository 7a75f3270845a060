/* Turns jobs inside out, into nodes. */
#include "server/jobs/nodes.h"

#include "base/nanoseconds.h"

#include <stdlib.h>

const char *const node_state_names[] = {"busy", "idle", "silent", NULL};

void node_sums_add(struct node_sums *sums, const struct caller *caller, const struct job *job,
                   const struct sample *sample)
{
    sample_add(job->is_node ? &sums->service : &sums->recordings, sample);
    if (!job->is_node && caller_sees(caller, job->origin->owner))
        sample_add(&sums->jobs, sample);
}

double node_sums_value(const struct node_sums *sums, const struct counter *counter)
{
    if (counter_scope(counter) == SCOPE_JOB)
        return counter_value(counter, &sums->jobs, true);
    return counter_value(counter, sums->service.measured ? &sums->service : &sums->recordings,
                         true);
}

void node_sums_clear(struct node_sums *sums)
{
    sample_clear(&sums->service);
    sample_clear(&sums->recordings);
    sample_clear(&sums->jobs);
}

/* Valid until the next call. */
static struct node *node_named(struct nodes *nodes, const char *host)
{
    uint32_t at = names_add(&nodes->hosts, host);
    if (at == nodes->list.count)
        VEC_PUSH(&nodes->list, (struct node){nodes->hosts.texts.items[at], NODE_SILENT});
    return &nodes->list.items[at];
}

static void place_job(struct nodes *nodes, const struct caller *caller, const struct job *job)
{
    json_t *brief = caller_sees(caller, job->origin->owner) ? job_json_brief(job) : NULL;
    VEC_FOR (host, &job->hosts.texts) {
        struct node *node = node_named(nodes, *host);
        node->state = NODE_BUSY;
        node->other_jobs += !brief;
        if (brief && !node->jobs)
            node->jobs = json_array();
        if (brief)
            json_array_append(node->jobs, brief);
    }
    json_decref(brief);
}

static void add_facts(struct node *node, struct host_facts facts, bool from_service)
{
    if (from_service == node->service ? facts.seen > node->seen : from_service) {
        node->cpus = facts.cpus;
        node->memory_bytes = facts.memory_bytes;
    }
    node->seen = facts.seen > node->seen ? facts.seen : node->seen;
    node->service |= from_service;
}

/* `sample` is what the stream adds to its node, and is empty if it has nothing to say. */
static void add_stream(struct nodes *nodes, const struct caller *caller, const struct job *job,
                       const struct stream *stream, const struct sample *sample)
{
    const struct digest_facts *facts = &stream->digest.facts;
    if (!*job_host_of(stream))
        return;
    struct node *node = node_named(nodes, job_host_of(stream));
    add_facts(node, (struct host_facts){facts->time, facts->cpus, facts->memory_bytes},
              job->is_node);
    if (job->is_node && sample->span.to && node->state == NODE_SILENT)
        node->state = NODE_IDLE;
    if (job_counts(job, stream))
        node_sums_add(&node->sums, caller, job, sample);
}

void nodes_gather_live(struct nodes *nodes, const struct caller *caller, struct catalog *catalog)
{
    struct sample rates = {0};
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    catalog_lock(catalog);
    const struct past_hosts *past = &catalog->past;
    for (size_t i = 0; i < past->facts.count; i++)
        add_facts(node_named(nodes, past->names.texts.items[i]), past->facts.items[i], false);
    VEC_FOR (job, &catalog->jobs) {
        if (catalog_has_noted(*job))
            continue;
        if (!(*job)->is_node && (*job)->state == JOB_RUNNING)
            place_job(nodes, caller, *job);
        VEC_FOR (stream, &(*job)->streams) {
            sample_reset(&rates);
            if (stream_live_until(*stream) > now)
                sample_add_rate(&rates, &(*stream)->open[0]);
            add_stream(nodes, caller, *job, *stream, &rates);
        }
    }
    catalog_unlock(catalog);
    sample_clear(&rates);
}

void nodes_gather_range(struct nodes *nodes, const struct caller *caller, const job_list *jobs,
                        struct span range)
{
    VEC_FOR (job, jobs) {
        if (!(*job)->is_node)
            place_job(nodes, caller, *job);
        VEC_FOR (stream, &(*job)->streams)
            add_stream(nodes, caller, *job, *stream, &(*stream)->total);
    }
    VEC_FOR (node, &nodes->list)
        node->sums.jobs.span = range;
}

void nodes_clear(struct nodes *nodes)
{
    VEC_FOR (node, &nodes->list) {
        json_decref(node->jobs);
        node_sums_clear(&node->sums);
    }
    free(nodes->list.items);
    names_clear(&nodes->hosts);
    *nodes = (struct nodes){0};
}
