/* A stream's samples at each width, and its stored record. */
#include "server/jobs/stream.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "record/ageing.h"

#include <stdlib.h>

#define SCHEDULER_PATIENCE (15 * MINUTE)

struct stream_row {
    int64_t first, arrived, heard;
    uint64_t stored_bytes;
    const char *held;
};

static const struct column stream_columns[] = {
    COLUMN(stream_row, first),        COLUMN(stream_row, arrived), COLUMN(stream_row, heard),
    COLUMN(stream_row, stored_bytes), COLUMN(stream_row, held),
};
static const struct column origin_columns[] = {
    COLUMN(origin, source),    COLUMN(origin, owner),   COLUMN(origin, name),
    COLUMN(origin, scheduler), COLUMN(origin, cluster), COLUMN(origin, key),
    COLUMN(origin, started),   COLUMN(origin, attempt), COLUMN(origin, job_id),
    COLUMN(origin, queue),     COLUMN(origin, hosts),   COLUMN(origin, record),
    COLUMN(origin, ended),     COLUMN(origin, state),
};
static const struct table_kind stream_table = TABLE_KIND("stream", stream_row, stream_columns);
static const struct table_kind origin_table = TABLE_KIND("origin", origin, origin_columns);

static void set_origin(struct stream *stream, const struct origin *origin)
{
    struct names texts = {0};
    struct origin *own = &stream->origin;
    *own = *origin;
    const char **fields[] = {&own->owner,  &own->name,  &own->scheduler, &own->cluster, &own->key,
                             &own->job_id, &own->queue, &own->hosts,     &own->record};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = **fields[i] ? names_keep(&texts, *fields[i]) : "";
    names_clear(&stream->texts);
    stream->texts = texts;
}

struct stream *stream_create(uint64_t id, const struct origin *origin, int64_t first)
{
    struct stream *stream = xcalloc(1, sizeof *stream);
    stream->id = id;
    stream->first = first;
    stream->arrived = stream->heard = nanoseconds_on(CLOCK_REALTIME);
    set_origin(stream, origin);
    digest_init(&stream->digest);
    return stream;
}

void stream_restart(struct stream *stream)
{
    digest_clear(&stream->digest);
    sample_clear(&stream->total);
    for (int tier = 0; tier < TIERS; tier++)
        sample_clear(&stream->open[tier]);
    stream->stored_bytes = 0;
}

void stream_destroy(struct stream *stream)
{
    if (!stream)
        return;
    stream_restart(stream);
    names_clear(&stream->texts);
    free(stream->held.items);
    free(stream);
}

static void close_sample(struct stream *stream, int tier, const char *job, struct store *store)
{
    struct sample *sample = &stream->open[tier];
    struct buffer bytes = {0};
    buffer_reserve(&bytes, sizeof *sample);
    sample_encode(sample, &bytes);
    struct store_record record = {.name = job,
                                  .at = tier_slot(tier, sample->span.to),
                                  .id = (int64_t)stream->id,
                                  .version = (int64_t)ranges_size(&stream->held),
                                  .value = bytes.data,
                                  .length = bytes.length};
    store_put(store, tiers[tier].table, &record);
    free(bytes.data);
    sample_reset(sample);
}

void stream_add_frame(struct stream *stream, const struct frame *frame, const char *job,
                      struct store *store)
{
    struct sample sample = {0};
    digest_frame(&stream->digest, frame, &sample);
    ranges_add(&stream->held, (uint32_t)frame->header.sequence);
    stream->stored_bytes += FRAME_HEADER_BYTES + frame->header.stored_bytes;
    stream->changed = true;
    sample_add(&stream->total, &sample);
    for (int tier = 0; tier < TIERS; tier++) {
        struct sample *open = &stream->open[tier];
        if (open->span.to && tier_slot(tier, sample.span.to) > tier_slot(tier, open->span.to))
            close_sample(stream, tier, job, store);
        sample_add(open, &sample);
    }
    sample_clear(&sample);
}

int64_t stream_version(const struct stream *stream)
{
    return stream->origin.source == FROM_SCHEDULER ? stream->heard
                                                   : (int64_t)ranges_size(&stream->held);
}

/* The samples, then tables. */
static void encode(const struct stream *stream, struct buffer *out)
{
    sample_encode(&stream->total, out);
    for (int tier = 0; tier < TIERS; tier++)
        sample_encode(&stream->open[tier], out);
    struct buffer held = {0};
    ranges_format(&stream->held, &held);
    struct stream_row row = {stream->first, stream->arrived, stream->heard, stream->stored_bytes,
                             buffer_text(&held)};
    table_encode(out, &stream_table, &row, 1);
    table_encode(out, &origin_table, &stream->origin, 1);
    digest_encode(&stream->digest, out);
    free(held.data);
}

void stream_save(const struct stream *stream, const char *job, struct store *store)
{
    struct buffer bytes = {0};
    encode(stream, &bytes);
    store_put(store, TABLE_STREAMS,
              &(struct store_record){job, stream->origin.source, (int64_t)stream->id,
                                     stream_version(stream), bytes.data, bytes.length});
    free(bytes.data);
}

static const void *only_row(struct table_cursor *cursor, const uint8_t **at, const uint8_t *end,
                            const struct table_kind *kind)
{
    struct table table;
    if (table_split(at, end, &table, NULL) <= 0 || !table_is(&table, kind))
        return NULL;
    table_open(cursor, &table, kind);
    return table_next(cursor);
}

static bool decode(struct stream *stream, const uint8_t *at, const uint8_t *end, bool whole)
{
    if (!sample_decode(&stream->total, &at, end))
        return false;
    for (int tier = 0; tier < TIERS; tier++)
        if (!sample_decode(&stream->open[tier], &at, end))
            return false;
    struct table_cursor cursor;
    const struct stream_row *row = only_row(&cursor, &at, end, &stream_table);
    if (!row || ranges_parse(row->held, UINT32_MAX, &stream->held, NULL) != 0)
        return false;
    stream->first = row->first;
    stream->arrived = row->arrived;
    stream->saved = stream->heard = row->heard;
    stream->stored_bytes = row->stored_bytes;
    const struct origin *origin = only_row(&cursor, &at, end, &origin_table);
    if (!origin || origin->state > JOB_INCOMPLETE)
        return false;
    set_origin(stream, origin);
    struct table table;
    while (table_split(&at, end, &table, NULL) > 0) {
        digest_restore(&stream->digest, &table);
        if (!whole)
            break;
    }
    return true;
}

struct stream *stream_load(const struct store_record *record, bool whole)
{
    struct stream *stream = stream_create((uint64_t)record->id, &ORIGIN_EMPTY, 0);
    const uint8_t *bytes = record->value;
    if (decode(stream, bytes, bytes + record->length, whole))
        return stream;
    stream_destroy(stream);
    return NULL;
}

struct stream *stream_copy(const struct stream *stream)
{
    struct stream *copy = stream_create(stream->id, &stream->origin, stream->first);
    copy->arrived = stream->arrived;
    copy->heard = stream->heard;
    copy->stored_bytes = stream->stored_bytes;
    VEC_FOR (range, &stream->held)
        VEC_PUSH(&copy->held, *range);
    digest_copy_facts(&copy->digest, &stream->digest.facts);
    sample_add(&copy->total, &stream->total);
    for (int tier = 0; tier < TIERS; tier++)
        sample_add(&copy->open[tier], &stream->open[tier]);
    return copy;
}

int64_t stream_live_until(const struct stream *stream)
{
    const struct digest_facts *facts = &stream->digest.facts;
    if (stream->origin.source == FROM_SCHEDULER)
        return stream->origin.state == JOB_RUNNING ? stream->heard + SCHEDULER_PATIENCE : 0;
    /* Frames this old are an upload, or a spool that is still being emptied. */
    if (facts->ended || (facts->time ? facts->time : stream->first) < stream->heard - HOUR)
        return 0;
    return stream->heard + recording_patience((int64_t)facts->interval_ns);
}

uint64_t stream_lost_frames(const struct stream *stream)
{
    const range_set *held = &stream->held;
    return held->count ? held->items[held->count - 1].last + UINT64_C(1) - ranges_size(held) : 0;
}
