/* A job's I/O events as the Darshan-LDMS connector's messages, for as long as it runs. */
#include "base/memory.h"
#include "report/connector/connector.h"
#include "server/api/answers.h"
#include "server/jobs/frames.h"
#include "server/jobs/reports.h"

#include <stdlib.h>

enum {
    PIECE_BYTES = 256 << 10, /* of frames; their messages are some hundred times that */
    FACT_FRAMES = 4,
};

struct tail {
    struct connector *connector;
    struct frame_decoder *decoder;
    struct index streams;
    VEC(int64_t) next; /* each stream's sequence number */
    struct request *request;
    const struct job *job; /* during a step */
};

static void release(void *state)
{
    struct tail *tail = state;
    connector_destroy(tail->connector);
    frame_decoder_destroy(tail->decoder);
    index_clear(&tail->streams);
    free(tail->next.items);
    free(tail);
}

static void write_message(void *request, const struct connector_message *message)
{
    connector_format_json(&((struct request *)request)->answer, message);
}

static int64_t *next_of(struct tail *tail, const struct stream *stream)
{
    uint32_t at = index_add(&tail->streams, 0, stream->id, NULL);
    VEC_EXTEND(&tail->next, at + 1);
    return &tail->next.items[at];
}

static void take_facts(void *state, const struct store_record *record)
{
    struct tail *tail = state;
    struct frame frame;
    if (job_stream(tail->job, FROM_RUN, (uint64_t)record->id) &&
        frames_unpack(tail->decoder, record->value, record->length, &frame, NULL) == 0)
        connector_add_facts(tail->connector, &frame);
}

static void take_frame(void *state, const struct store_record *record)
{
    struct tail *tail = state;
    const struct stream *stream = job_stream(tail->job, FROM_RUN, (uint64_t)record->id);
    struct frame frame;
    if (stream && record->at >= *next_of(tail, stream) &&
        (uint64_t)record->at < stream->digest.facts.next &&
        frames_unpack(tail->decoder, record->value, record->length, &frame, NULL) == 0)
        connector_add_frame(tail->connector, &frame);
}

/* The first stored frame from the tail's place on, or INT64_MAX. */
static int64_t first_unread(struct tail *tail, const struct stream *stream)
{
    int64_t next = *next_of(tail, stream);
    VEC_FOR (range, &stream->held)
        if (range->last >= next)
            return range->first > next ? range->first : next;
    return INT64_MAX;
}

/* Reads about PIECE_BYTES of frames. `*more` says whether there were any. */
static int read_piece(struct tail *tail, bool *more)
{
    struct request *request = tail->request;
    const struct job *job = tail->job;
    struct store_query query = {TABLE_FRAMES, &(const char *){job->id}, 1, INT64_MAX};
    uint64_t bytes_a_step = 1;
    size_t known = tail->next.count;
    VEC_FOR (item, &job->streams) {
        const struct stream *stream = *item;
        int64_t first = stream->origin.source == FROM_RUN ? first_unread(tail, stream) : INT64_MAX;
        if (first == INT64_MAX)
            continue;
        query.from = first < query.from ? first : query.from;
        bytes_a_step += stream->stored_bytes / ranges_size(&stream->held);
    }
    if (!(*more = query.from != INT64_MAX))
        return 0;
    struct store_query start = {TABLE_FRAMES, query.names, 1, 0, FACT_FRAMES - 1};
    query.to = query.from + (int64_t)(PIECE_BYTES / bytes_a_step);
    if ((tail->next.count > known &&
         store_select(request->store, &start, take_facts, tail, &request->problem) != 0) ||
        store_select(request->store, &query, take_frame, tail, &request->problem) != 0)
        return -1;
    VEC_FOR (stream, &job->streams) {
        int64_t counted = (int64_t)(*stream)->digest.facts.next;
        int64_t reached = counted < query.to + 1 ? counted : query.to + 1;
        if ((*stream)->origin.source == FROM_RUN && reached > *next_of(tail, *stream))
            *next_of(tail, *stream) = reached;
    }
    return 0;
}

static int go_on(struct request *request)
{
    struct tail *tail = request->state;
    if (!access_still_holds(request->server->access, &request->caller))
        return request_refuse(request, STATUS_UNAUTHORIZED, "the credential has ended");
    struct job *job;
    int status = answer_find_job(request, &job);
    if (status != STATUS_OK)
        return status;
    tail->job = job;
    bool more = true, running = job->state == JOB_RUNNING;
    while (status == STATUS_OK && more && !request->answer.length && !request->server->stopping)
        status = read_piece(tail, &more) == 0 ? STATUS_OK : STATUS_UNAVAILABLE;
    job_destroy(job);
    return status == STATUS_OK && (more || running) ? request_stream(request, LANE_REPORT, go_on)
                                                    : status;
}

static int get_stream(struct request *request)
{
    struct job *job;
    int64_t expired = 0;
    int status = answer_find_job(request, &job);
    if (status != STATUS_OK)
        return status;
    int64_t first = reports_first_stored(job);
    job_destroy(job);
    if (stored_number(request->store, NUMBER_FRAMES_EXPIRED, &expired, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    if (first < expired)
        return request_refuse(request, STATUS_GONE, "this job's frames have expired");
    struct tail *tail = request->state = xcalloc(1, sizeof *tail);
    request->release = release;
    request->content_type = "application/x-ndjson";
    tail->request = request;
    tail->connector = connector_create(write_message, request);
    tail->decoder = frame_decoder_create();
    return go_on(request);
}

static const struct route table[] = {
    {"GET", "/api/v1/jobs/{id}/io-stream", ROLE_USER, LANE_REPORT, get_stream},
    {0},
};

const struct routes routes_io_stream = {table};
