/* Sums a job's streams up. */
#include "server/jobs/job.h"

#include "base/hostlist.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/jobs/counters.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void job_format_id(uint64_t number, char id[JOB_ID_BYTES])
{
    snprintf(id, JOB_ID_BYTES, "%016" PRIx64, number);
}

bool job_parse_id(const char *id, uint64_t *number)
{
    *number = strtoull(id, NULL, 16);
    return strspn(id, "0123456789abcdef") == JOB_ID_BYTES - 1 && !id[JOB_ID_BYTES - 1];
}

struct job *job_create(uint64_t number)
{
    struct job *job = xcalloc(1, sizeof *job);
    job->number = number;
    job_format_id(number, job->id);
    return job;
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    VEC_FOR (stream, &job->streams)
        stream_destroy(*stream);
    free((void *)job->streams.items);
    index_clear(&job->stream_index);
    names_clear(&job->hosts);
    names_clear(&job->recorded_hosts);
    sample_clear(&job->total);
    sample_clear(&job->now);
    free(job->host_list);
    free(job->json);
    free(job);
}

void job_list_destroy(job_list *jobs)
{
    VEC_FOR (job, jobs)
        job_destroy(*job);
    free((void *)jobs->items);
    *jobs = (job_list){0};
}

struct job *job_copy(const struct job *job)
{
    struct job *copy = job_create(job->number);
    VEC_FOR (stream, &job->streams)
        job_adopt(copy, stream_copy(*stream));
    job_sum_up(copy, nanoseconds_on(CLOCK_REALTIME));
    return copy;
}

struct stream *job_stream(const struct job *job, enum stream_source source, uint64_t id)
{
    uint32_t at = index_find(&job->stream_index, source, id);
    return at == INDEX_NONE ? NULL : job->streams.items[at];
}

struct stream *job_frame_stream(const struct job *job, uint64_t id)
{
    struct stream *stream = NULL;
    for (int source = FROM_RUN; !stream && source < FROM_SCHEDULER; source++)
        stream = job_stream(job, source, id);
    return stream;
}

void job_adopt(struct job *job, struct stream *stream)
{
    uint32_t at = index_add(&job->stream_index, stream->origin.source, stream->id, NULL);
    VEC_EXTEND(&job->streams, at + 1);
    struct stream *old = job->streams.items[at];
    if (!old || strcmp(old->origin.hosts, stream->origin.hosts) != 0 ||
        strcmp(job_host_of(old), job_host_of(stream)) != 0)
        job->hosts_known = false;
    stream_destroy(old);
    job->streams.items[at] = stream;
}

const char *job_host_of(const struct stream *stream)
{
    return stream->origin.source == FROM_NODE ? stream->origin.key : stream->digest.facts.host;
}

bool job_counts(const struct job *job, const struct stream *stream)
{
    if (stream->origin.source == FROM_SERVICE)
        return names_find(&job->recorded_hosts, job_host_of(stream)) == INDEX_NONE;
    return stream->origin.source != FROM_SCHEDULER;
}

static int by_host(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static void list_hosts(struct job *job)
{
    host_list hosts = {0};
    names_clear(&job->hosts);
    names_clear(&job->recorded_hosts);
    job->hosts_known = true;
    VEC_FOR (item, &job->streams) {
        const struct stream *stream = *item;
        const char *host = job_host_of(stream);
        if (stream->origin.source == FROM_SCHEDULER) {
            hostlist_expand(stream->origin.hosts, &hosts, NULL);
            continue;
        }
        if (!*host) {
            job->hosts_known = false;
            continue;
        }
        VEC_PUSH(&hosts, xstrdup(host));
        if (stream->origin.source == FROM_RUN)
            names_add(&job->recorded_hosts, host);
    }
    vec_sort((void *)hosts.items, hosts.count, sizeof(char *), by_host);
    VEC_FOR (host, &hosts)
        names_add(&job->hosts, *host);
    hostlist_clear(&hosts);
    struct buffer text = {0};
    hostlist_compress((const char *const *)job->hosts.texts.items, job->hosts.texts.count, &text);
    free(job->host_list);
    job->host_list = buffer_take(&text);
}

static void describe(struct job *job)
{
    const struct stream *largest = job->streams.items[0];
    job->origin = &largest->origin;
    job->command = "";
    job->recorded = false;
    VEC_FOR (item, &job->streams) {
        const struct stream *stream = *item;
        if (stream->origin.source == FROM_SCHEDULER ||
            (stream->origin.started && !job->origin->started))
            job->origin = &stream->origin;
        if (!*job->command)
            job->command = stream->digest.facts.command;
        if (stream->origin.source == FROM_RUN &&
            (!job->recorded || stream->digest.facts.ranks > largest->digest.facts.ranks))
            largest = stream;
        job->recorded |= stream->origin.source == FROM_RUN;
    }
    const char *program = largest->digest.facts.executable, *slash = strrchr(program, '/');
    job->name = *job->origin->name ? job->origin->name : largest->origin.name;
    if (!*job->name)
        job->name = slash ? slash + 1 : program;
    job->ranks = job->recorded && largest->digest.facts.ranks ? largest->digest.facts.ranks : -1;
    job->is_node = job->origin->source == FROM_NODE;
}

/* A stream of the largest MPI world, or NULL. */
static const struct digest_facts *largest_world(const struct job *job)
{
    const struct digest_facts *largest = NULL;
    VEC_FOR (item, &job->streams) {
        const struct digest_facts *facts = &(*item)->digest.facts;
        if (facts->ranks_here && (!largest || facts->ranks > largest->ranks))
            largest = facts;
    }
    return largest;
}

/* As in the report, every rank of a world that has ended was held for as long as the longest. */
static void level_rank_time(struct job *job)
{
    const struct digest_facts *largest = largest_world(job);
    double longest = 0, counted = 0, ranks = 0;
    VEC_FOR (item, &job->streams) {
        const struct digest_facts *facts = &(*item)->digest.facts;
        if (!largest || !facts->ranks_here || facts->world != largest->world)
            continue;
        if (facts->unfinished && !facts->ended)
            return;
        longest = fmax(longest, (double)facts->longest_ns);
        counted += (double)facts->counted_ns;
        ranks += facts->ranks_here;
    }
    job->total.values[Q_RANK_SECONDS] += (ranks * longest - counted) / 1e9;
}

/* Whether every recording ended well, and the largest world had all its ranks. */
static bool is_whole(const struct job *job)
{
    const struct digest_facts *largest = largest_world(job);
    VEC_FOR (item, &job->streams) {
        const struct digest_facts *facts = &(*item)->digest.facts;
        /* A scheduler may kill an agent between its last rank's end and its own last word. */
        bool over = facts->ended || (facts->ranks_here && !facts->unfinished);
        if ((*item)->origin.source == FROM_RUN && (!over || facts->failed))
            return false;
        if (job->origin->source != FROM_SCHEDULER && !job->recorded && !facts->ended)
            return false;
    }
    int64_t missing = largest ? largest->ranks : 0;
    VEC_FOR (item, &job->streams)
        if (largest && (*item)->digest.facts.world == largest->world)
            missing -= (*item)->digest.facts.ranks_here;
    return missing <= 0 && !job->lost_frames;
}

static void add_stream(struct job *job, const struct stream *stream, int64_t now)
{
    const struct origin *origin = &stream->origin;
    struct span life = stream->total.span;
    if (origin->source == FROM_SCHEDULER)
        life = (struct span){origin->started, origin->ended ? origin->ended : stream->heard};
    else if (!life.to)
        life = (struct span){stream->first, stream->first};
    job->life = job->life.to ? span_hull(job->life, life) : life;
    job->arrived = stream->arrived < job->arrived ? stream->arrived : job->arrived;
    job->heard = stream->heard > job->heard ? stream->heard : job->heard;
    int64_t live_until = stream_live_until(stream);
    if (live_until > now && (!job->changes_at || live_until < job->changes_at))
        job->changes_at = live_until;
    if (!job_counts(job, stream))
        return;
    job->lost_frames += stream_lost_frames(stream);
    sample_add(&job->total, &stream->total);
    if (live_until > now)
        sample_add_rate(&job->now, &stream->open[0]);
}

void job_sum_up(struct job *job, int64_t now)
{
    if (!job->hosts_known)
        list_hosts(job);
    describe(job);
    job->life = (struct span){0};
    job->arrived = INT64_MAX;
    job->heard = job->changes_at = 0;
    job->lost_frames = 0;
    sample_reset(&job->total);
    sample_reset(&job->now);
    VEC_FOR (stream, &job->streams)
        add_stream(job, *stream, now);
    level_rank_time(job);

    bool scheduled = job->origin->source == FROM_SCHEDULER;
    if (job->changes_at)
        job->state = JOB_RUNNING;
    else if (scheduled && job->origin->state != JOB_FINISHED)
        job->state = JOB_INCOMPLETE;
    else
        job->state = is_whole(job) ? JOB_FINISHED : JOB_INCOMPLETE;
    job->revision++;
}

const char *const job_state_names[] = {"running", "finished", "incomplete", NULL};

const char *job_scheduler_id(const struct job *job)
{
    if (!*job->origin->scheduler)
        return NULL;
    return *job->origin->job_id ? job->origin->job_id : job->origin->key;
}

const char *job_title(const struct job *job)
{
    return job_scheduler_id(job) ? job_scheduler_id(job) : *job->name ? job->name : job->id;
}

json_t *time_json(int64_t time)
{
    return time ? json_real((double)time / 1e9) : json_null();
}

static void put_if_known(json_t *object, const char *key, const char *text)
{
    json_put_text(object, key, *text ? text : NULL);
}

json_t *job_json_brief(const struct job *job)
{
    json_t *object = json_object();
    json_put_text(object, "id", job->id);
    json_put_text(object, "job_id", job_scheduler_id(job));
    json_put_text(object, "name", job->name);
    json_put_text(object, "user", job->origin->owner);
    json_put_bool(object, "recorded", job->recorded);
    return object;
}

json_t *job_json(const struct job *job)
{
    json_t *object = job_json_brief(job);
    bool running = job->state == JOB_RUNNING;
    json_put_text(object, "state", job_state_names[job->state]);
    json_put_natural(object, "ranks", job->ranks);
    json_put_count(object, "nodes", job->hosts.texts.count);
    put_if_known(object, "scheduler", job->origin->scheduler);
    put_if_known(object, "queue", job->origin->queue);
    put_if_known(object, "command", job->command);
    json_put_text(object, "hosts", job->host_list);
    json_put_number(object, "started", (double)job->life.from / 1e9);
    json_object_set_new(object, "ended", time_json(running ? 0 : job->life.to));
    json_put_number(object, "seconds", span_seconds(job->life));
    json_put_count(object, "lost_frames", job->lost_frames);
    counters_json(json_put_object(object, "metrics"), SCOPE_JOB, &job->total, false);
    if (running)
        counters_json(json_put_object(object, "now"), SCOPE_JOB, &job->now, true);
    else
        json_put_null(object, "now");
    return object;
}
