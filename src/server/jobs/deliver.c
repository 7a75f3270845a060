/* Commits many deliveries at once, and then counts them. */
#include "base/nanoseconds.h"
#include "server/jobs/keeper_parts.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROUND_BYTES = 32 << 20, /* after which what has gathered is committed */
};

static int refuse(struct delivery *delivery, enum delivery_result result)
{
    delivery->result = result;
    return -1;
}

/* Makes the job, if it is new. The stream is not stored until it has been claimed. */
static struct job *attach(struct keeper *keeper, struct job *job, uint64_t number,
                          struct stream *stream)
{
    catalog_lock_to_write(keeper->catalog);
    bool is_new = !job;
    if (is_new)
        catalog_add(keeper->catalog, job = job_create(number));
    job_adopt(job, stream);
    if (is_new || stream->origin.source == FROM_SCHEDULER)
        job_sum_up(job, nanoseconds_on(CLOCK_REALTIME));
    catalog_unlock(keeper->catalog);
    keeper_touch(keeper, job);
    return job;
}

static int find_stream(struct keeper *keeper, struct arrival *arrival, struct error *err)
{
    const struct origin *origin = &arrival->delivery->origin;
    const struct frame_header *header = &arrival->frame->header;
    uint64_t number;
    if (keeper_identify(keeper, origin, header->stream, header->time, &arrival->job, &number, err))
        return -1;
    arrival->stream =
        arrival->job ? job_stream(arrival->job, origin->source, header->stream) : NULL;
    if (!arrival->stream) {
        arrival->stream = stream_create(header->stream, origin, header->time);
        arrival->job = attach(keeper, arrival->job, number, arrival->stream);
    }
    /* The frames in between may have gone to another server. */
    if (header->sequence > arrival->stream->digest.facts.next &&
        header->sequence != arrival->stream->expected)
        return keeper_catch_up(keeper, arrival->job, arrival->stream, err);
    return 0;
}

static int place(struct keeper *keeper, struct delivery *delivery, size_t first)
{
    for (size_t i = first; i < keeper->arrivals.count; i++) {
        struct arrival *arrival = &keeper->arrivals.items[i];
        if (i > first && arrival[-1].frame->header.stream == arrival->frame->header.stream) {
            arrival->job = arrival[-1].job;
            arrival->stream = arrival[-1].stream;
        } else if (find_stream(keeper, arrival, &delivery->problem) != 0) {
            return refuse(delivery, DELIVERY_NOT_STORED);
        }
        arrival->stream->expected = arrival->frame->header.sequence + 1;
        memcpy(delivery->job, arrival->job->id, JOB_ID_BYTES);
    }
    return 0;
}

static void gather(struct keeper *keeper, struct delivery *delivery)
{
    size_t first = keeper->arrivals.count;
    VEC_FOR (frame, &delivery->frames)
        VEC_PUSH(&keeper->arrivals, (struct arrival){delivery, .frame = frame});
    if (place(keeper, delivery, first) != 0)
        keeper->arrivals.count = first;
}

static bool is_held(const struct arrival *arrival)
{
    return ranges_contain(&arrival->stream->held, (uint32_t)arrival->frame->header.sequence);
}

/* A stream's record goes before its frames, since it is how they are found after a crash. */
static void put_claims(struct keeper *keeper)
{
    struct index claimed = {0};
    VEC_FOR (arrival, &keeper->arrivals) {
        const struct stream *stream = arrival->stream;
        bool added = false;
        if (!stream->saved)
            index_add(&claimed, 0, (uintptr_t)stream, &added);
        if (!added)
            continue;
        stream_save(stream, arrival->job->id, keeper->store);
        store_put(keeper->store, TABLE_ARRIVALS,
                  &(struct store_record){"", stream->arrived, (int64_t)arrival->job->number});
    }
    index_clear(&claimed);
}

static void put_frames(struct keeper *keeper, int64_t now)
{
    VEC_FOR (arrival, &keeper->arrivals) {
        struct store_record record = {.name = arrival->job->id,
                                      .at = (int64_t)arrival->frame->header.sequence,
                                      .id = (int64_t)arrival->frame->header.stream,
                                      .version = now,
                                      .value = arrival->frame->stored,
                                      .length =
                                          FRAME_HEADER_BYTES + arrival->frame->header.stored_bytes};
        if (!is_held(arrival))
            store_put(keeper->store, TABLE_FRAMES, &record);
    }
}

static void count_arrival(struct keeper *keeper, const struct arrival *arrival, int64_t now)
{
    struct stream *stream = arrival->stream;
    if (is_held(arrival)) {
        arrival->delivery->repeated++;
        return;
    }
    arrival->delivery->stored++;
    bool late = arrival->frame->header.sequence < stream->digest.facts.next;
    catalog_lock_to_write(keeper->catalog);
    stream->heard = now;
    if (late)
        ranges_add(&stream->held, (uint32_t)arrival->frame->header.sequence);
    catalog_unlock(keeper->catalog);
    if (!stream->saved)
        stream->saved = 1;
    if (late) {
        stream->needs_recount |= stream->origin.source != FROM_NODE;
        stream->changed = arrival->job->unsaved = true;
        return;
    }
    const struct delivered_frame *frame = arrival->frame;
    const uint8_t *tables = (const uint8_t *)arrival->delivery->tables.data;
    keeper_count_frame(keeper, arrival->job, stream,
                       &(struct frame){frame->header, tables + frame->from, tables + frame->to});
}

/* A filled gap is not found again after a crash, so the new totals are saved before the answer. */
static void recount(struct keeper *keeper)
{
    VEC_FOR (arrival, &keeper->arrivals) {
        struct error *err = &arrival->delivery->problem;
        if (!arrival->stream->needs_recount || arrival->delivery->result != DELIVERED)
            continue;
        if (keeper_recount(keeper, arrival->job, arrival->stream, err) != 0 ||
            store_commit_or_keep(keeper->derived, err) != 0) {
            refuse(arrival->delivery, DELIVERY_NOT_STORED);
            continue;
        }
        stream_save(arrival->stream, arrival->job->id, keeper->derived);
        if (store_commit_or_keep(keeper->derived, err) != 0)
            refuse(arrival->delivery, DELIVERY_NOT_STORED);
    }
}

static void settle(struct keeper *keeper)
{
    struct error err;
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    put_claims(keeper);
    put_frames(keeper, now);
    bool stored = store_commit(keeper->store, &err) == 0;
    VEC_FOR (arrival, &keeper->arrivals) {
        if (stored) {
            count_arrival(keeper, arrival, now);
            continue;
        }
        arrival->stream->expected = 0;
        arrival->delivery->problem = err;
        refuse(arrival->delivery, DELIVERY_NOT_STORED);
    }
    recount(keeper);
    keeper->arrivals.count = 0;
}

static int take_record(struct keeper *keeper, const struct origin *record, struct error *err)
{
    struct job *job;
    uint64_t number;
    if (keeper_identify(keeper, record, 0, record->started, &job, &number, err) != 0)
        return -1;
    const struct stream *old = job ? job_stream(job, FROM_SCHEDULER, 0) : NULL;
    /* A poller that lags behind another does not bring a job back to life. */
    if (old && old->origin.state != JOB_RUNNING && record->state == JOB_RUNNING) {
        stream_save(old, job->id, keeper->store);
        return 0;
    }
    struct stream *stream = stream_create(0, record, record->started);
    stream->saved = stream->heard;
    if (old)
        stream->arrived = old->arrived;
    job = attach(keeper, job, number, stream);
    stream_save(stream, job->id, keeper->store);
    return 0;
}

static void take_records(struct keeper *keeper, struct delivery *delivery)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < delivery->records.count; i++)
        result = take_record(keeper, &delivery->records.items[i], &delivery->problem);
    keeper_publish(keeper);
    if (store_commit(keeper->store, result == 0 ? &delivery->problem : NULL) != 0 || result != 0 ||
        store_commit_or_keep(keeper->derived, &delivery->problem) != 0)
        refuse(delivery, DELIVERY_NOT_STORED);
    else
        delivery->stored = delivery->records.count;
}

void keeper_deliver(struct keeper *keeper, struct delivery *const *deliveries, size_t count)
{
    struct error err;
    if (keeper_anticipate(keeper, deliveries, count, &err) != 0) {
        for (size_t i = 0; i < count; i++) {
            deliveries[i]->problem = err;
            refuse(deliveries[i], DELIVERY_NOT_STORED);
        }
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (deliveries[i]->records.count)
            take_records(keeper, deliveries[i]);
    for (size_t i = 0, bytes = 0; i < count; i++) {
        gather(keeper, deliveries[i]);
        bytes += deliveries[i]->length;
        if (i + 1 < count && bytes < ROUND_BYTES)
            continue;
        settle(keeper);
        bytes = 0;
    }
    keeper_publish(keeper);
    index_clear(&keeper->looked_up);
}
