/* The join is asked for again and again, so of a long job it reads only the start and the range. */
#include "server/fabric/job_traffic.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "profile/profile.h"
#include "server/jobs/frames.h"

#include <stdlib.h>

enum {
    WHOLE_JOB_BYTES = 8 << 20,
    MOST_BYTES = 256 << 20,
    OPENING_FRAMES = 32, /* these say which ranks and communicators there are */
    MARGIN_FRAMES = 8,
    MOST_STEPS = 16,
};

/* Frames in memory, which several profiles read in turn. */
struct held_frames {
    struct frame_source source;
    const struct job *job;
    struct buffer bytes;
    size_t at;
    bool too_many;
    struct frame_decoder *decoder;
};

static void hold_frame(void *state, const struct store_record *record)
{
    struct held_frames *held = state;
    held->too_many |= held->bytes.length > MOST_BYTES;
    if (held->too_many || !job_stream(held->job, FROM_RUN, (uint64_t)record->id))
        return;
    buffer_append(&held->bytes, record->value, record->length);
}

static void held_rewind(struct frame_source *source)
{
    ((struct held_frames *)source)->at = 0;
}

static enum source_result held_next(struct frame_source *source, struct frame *frame,
                                    struct error *problem)
{
    struct held_frames *held = (struct held_frames *)source;
    size_t left = held->bytes.length - held->at;
    if (!left)
        return SOURCE_END;
    if (frames_unpack(held->decoder, held->bytes.data + held->at, left, frame, problem) != 0) {
        held->at = held->bytes.length;
        return SOURCE_DAMAGED;
    }
    held->at += FRAME_HEADER_BYTES + frame->header.stored_bytes;
    return SOURCE_FRAME;
}

/* The sequence numbers of the frames in `range`, if each stream wrote them at an even pace. */
static struct span sequences_in(const struct job *job, struct span range, uint64_t *stored_bytes)
{
    struct span all = {INT64_MAX, 0};
    VEC_FOR (each, &job->streams) {
        const struct stream *stream = *each;
        struct span life = {stream->first, stream->digest.facts.time};
        if (stream->origin.source != FROM_RUN)
            continue;
        *stored_bytes += stream->stored_bytes;
        if (!span_length(life) || life.from > range.to)
            continue;
        if (life.to < range.from && !stream_live_until(stream))
            continue;
        double frames = (double)stream->digest.facts.next, length = (double)span_length(life);
        double from = fmin(1, (double)(range.from - life.from) / length) * frames;
        double to = fmin(1, (double)(range.to - life.from) / length) * frames;
        all = span_hull(all, (struct span){(int64_t)fmax(0, from), (int64_t)to});
    }
    return (struct span){all.from - MARGIN_FRAMES, all.to + MARGIN_FRAMES};
}

static int fetch(struct held_frames *held, struct store *store, struct span range, bool *partial,
                 struct error *err)
{
    uint64_t stored_bytes = 0;
    struct span wanted = sequences_in(held->job, range, &stored_bytes);
    *partial = stored_bytes > WHOLE_JOB_BYTES && wanted.from > OPENING_FRAMES;
    struct store_query query = {TABLE_FRAMES, &(const char *){held->job->id}, 1, 0, OPENING_FRAMES};
    if (*partial && store_select(store, &query, hold_frame, held, err) != 0)
        return -1;
    query.from = *partial ? wanted.from : 0;
    query.to = stored_bytes > WHOLE_JOB_BYTES ? wanted.to : INT64_MAX;
    return store_select(store, &query, hold_frame, held, err);
}

static void add_step(struct fabric_job *flows, const struct fabric_job *step, double scale)
{
    int32_t first = (int32_t)flows->rank_hosts.count;
    VEC_FOR (host, &step->rank_hosts) {
        uint32_t number =
            *host == INDEX_NONE ? *host : names_add(&flows->hosts, step->hosts.texts.items[*host]);
        VEC_PUSH(&flows->rank_hosts, number);
    }
    VEC_FOR (flow, &step->flows)
        VEC_PUSH(&flows->flows,
                 (struct fabric_flow){first + flow->from, first + flow->to, flow->bytes * scale});
    VEC_FOR (exchange, &step->exchanges) {
        struct fabric_exchange copy = {.bytes = exchange->bytes * scale};
        VEC_FOR (member, &exchange->members)
            VEC_PUSH(&copy.members, first + *member);
        VEC_PUSH(&flows->exchanges, copy);
    }
    flows->modelled |= step->modelled;
    flows->omitted_bytes += step->omitted_bytes * scale;
}

/* The time up to which every node that is still sending has reported. */
static int64_t reported_until(const struct job *job)
{
    int64_t until = job->life.to;
    VEC_FOR (stream, &job->streams)
        if ((*stream)->origin.source == FROM_RUN &&
            stream_live_until(*stream) > nanoseconds_on(CLOCK_REALTIME) &&
            (*stream)->digest.facts.time < until)
            until = (*stream)->digest.facts.time;
    return until;
}

/* A running step's last frames are still on their way, so it is taken to keep its latest pace. */
static bool load_step(struct held_frames *held, const struct profile_step *step, bool running,
                      struct span within, struct fabric_job *flows)
{
    double seconds = span_seconds(within), to = (double)(within.to - step->started) / 1e9;
    double reported = (double)(reported_until(held->job) - step->started) / 1e9;
    if (running)
        to = fmin(to, reported > 0 ? fmin(reported, step->seconds) : step->seconds);
    struct profile_options options = {
        .step = step->number, .from = fmax(0, to - seconds), .to = to};
    struct profile *profile = profile_load(&held->source, &options, NULL);
    if (!profile)
        return false;
    struct fabric_job part = {0};
    fabric_job_from_profile(&part, "", profile);
    add_step(flows, &part, seconds / part.seconds);
    fabric_job_clear(&part);
    profile_destroy(profile);
    return true;
}

static void load_steps(struct held_frames *held, struct span range, struct fabric_job *flows,
                       struct job_traffic *traffic)
{
    struct profile *survey =
        profile_load(&held->source, &(struct profile_options){.to = 1e-9}, NULL);
    if (!survey)
        return;
    traffic->known = true;
    const struct job *job = held->job;
    VEC_FOR (step, &survey->steps) {
        struct span life = {step->started, step->started + (int64_t)(step->seconds * 1e9)};
        bool running = job->state == JOB_RUNNING && life.to >= reported_until(job) - SECOND;
        struct span within =
            span_intersect(range, running ? (struct span){life.from, INT64_MAX} : life);
        if (step->kind != STEP_MPI || !span_length(within))
            continue;
        size_t start = flows->rank_hosts.count;
        if (traffic->step_starts.count < MOST_STEPS &&
            load_step(held, step, running, within, flows))
            VEC_PUSH(&traffic->step_starts, start);
        else
            traffic->partial = true;
    }
    profile_destroy(survey);
}

int job_traffic_load(struct store *store, const struct job *job, struct span range,
                     struct fabric_job *flows, struct job_traffic *traffic, struct error *err)
{
    struct held_frames held = {
        .source = {job->id, held_rewind, held_next, .destroy = held_rewind},
        .job = job,
        .decoder = frame_decoder_create(),
    };
    flows->seconds = span_seconds(range);
    int result = fetch(&held, store, range, &traffic->partial, err);
    traffic->bytes_read = held.bytes.length;
    if (result == 0 && held.bytes.length && !held.too_many)
        load_steps(&held, range, flows, traffic);
    frame_decoder_destroy(held.decoder);
    free(held.bytes.data);
    return result;
}

int32_t job_traffic_rank(const struct job_traffic *traffic, int32_t rank)
{
    size_t first = 0;
    VEC_FOR (start, &traffic->step_starts)
        if (*start <= (size_t)rank)
            first = *start;
    return rank - (int32_t)first;
}
