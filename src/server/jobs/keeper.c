/* Keeps the catalog and the store in step. */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/jobs/frames.h"
#include "server/jobs/keeper_parts.h"

#include <stdlib.h>

#define SAVE_PERIOD MINUTE          /* of a live stream's totals, when no other server reads them */
#define POLL_OVERLAP (5 * SECOND)   /* for slow commits and clocks that differ */
#define CATCH_UP_TIME (SECOND / 50) /* in one tending */

enum {
    RECENT_RECORDS = 50000,
    MOST_HOURS = 24 * 400,
};

void keeper_touch(struct keeper *keeper, struct job *job)
{
    if (!job->touched)
        VEC_PUSH(&keeper->touched, job);
    job->touched = true;
}

/* Lists the job in the hours of its life that it is not yet listed in. */
static void mark_calendar(struct job *job, struct span span, struct store *store)
{
    int64_t last = span.to - span.to % HOUR, first = span.from - span.from % HOUR;
    if (job->calendar.to && first >= job->calendar.from)
        first = job->calendar.to;
    if (first < last - MOST_HOURS * HOUR)
        first = last - MOST_HOURS * HOUR;
    for (int64_t hour = first; hour <= last; hour += HOUR)
        store_put(store, TABLE_CALENDAR, &(struct store_record){"", hour, (int64_t)job->number});
    struct span hours = {span.from - span.from % HOUR, last + HOUR};
    job->calendar = job->calendar.to ? span_hull(job->calendar, hours) : hours;
}

void keeper_publish(struct keeper *keeper)
{
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    VEC_FOR (job, &keeper->touched) {
        catalog_lock_to_write(keeper->catalog);
        job_sum_up(*job, now);
        catalog_unlock(keeper->catalog);
        mark_calendar(*job, (*job)->life, keeper->derived);
        (*job)->touched = false;
    }
    keeper->touched.count = 0;
}

void keeper_count_frame(struct keeper *keeper, struct job *job, struct stream *stream,
                        const struct frame *frame)
{
    catalog_lock_to_write(keeper->catalog);
    stream_add_frame(stream, frame, job->id, keeper->derived);
    catalog_unlock(keeper->catalog);
    job->unsaved = true;
    keeper_touch(keeper, job);
}

struct replay {
    struct keeper *keeper;
    struct job *job;
    struct stream *only;
    uint64_t frames;
};

static void replay_frame(void *state, const struct store_record *record)
{
    struct replay *replay = state;
    struct stream *stream = job_frame_stream(replay->job, (uint64_t)record->id);
    struct frame frame;
    if (!stream || (replay->only && stream != replay->only) ||
        (uint64_t)record->at < stream->digest.facts.next ||
        frames_unpack(replay->keeper->decoder, record->value, record->length, &frame, NULL) != 0)
        return;
    keeper_count_frame(replay->keeper, replay->job, stream, &frame);
    /* A frame's version is when it was heard. */
    catalog_lock_to_write(replay->keeper->catalog);
    if (record->version > stream->heard)
        stream->heard = record->version;
    catalog_unlock(replay->keeper->catalog);
}

/* A stream that had long been silent when another was last saved has no frames left to count. */
int keeper_catch_up(struct keeper *keeper, struct job *job, struct stream *only, struct error *err)
{
    int64_t from = INT64_MAX;
    VEC_FOR (item, &job->streams) {
        const struct stream *stream = *item;
        bool open = !stream->digest.facts.ended && stream->origin.source != FROM_SCHEDULER &&
                    stream->heard > job->heard - DAY;
        if ((only ? stream == only : open) && (int64_t)stream->digest.facts.next < from)
            from = (int64_t)stream->digest.facts.next;
    }
    if (from == INT64_MAX)
        return 0;
    return frames_select(keeper->store, job, from, replay_frame,
                         &(struct replay){keeper, job, only}, err);
}

static void count_frame(void *state, const struct store_record *record)
{
    struct replay *replay = state;
    replay->frames += (uint64_t)record->id == replay->only->id;
}

int keeper_recount(struct keeper *keeper, struct job *job, struct stream *stream, struct error *err)
{
    struct replay replay = {keeper, job, stream};
    if (frames_select(keeper->store, job, 0, count_frame, &replay, err) != 0)
        return -1;
    /* Once some have expired, the totals so far are the best that there are. */
    if (replay.frames >= ranges_size(&stream->held)) {
        catalog_lock_to_write(keeper->catalog);
        stream_restart(stream);
        job->hosts_known = false;
        job_sum_up(job, nanoseconds_on(CLOCK_REALTIME));
        catalog_unlock(keeper->catalog);
        if (keeper_catch_up(keeper, job, stream, err) != 0)
            return -1;
    }
    stream->needs_recount = false;
    return 0;
}

static int bring_in(struct keeper *keeper, const struct names *ids, struct error *err)
{
    job_list jobs = {0};
    int result = catalog_load(keeper->store, ids, true, &jobs, err);
    while (result == 0 && jobs.count) {
        struct job *job = jobs.items[--jobs.count];
        /* Whoever saved its streams had listed it up to then. */
        if (job->total.span.to)
            job->calendar = (struct span){job->life.from - job->life.from % HOUR,
                                          job->life.to - job->life.to % HOUR + HOUR};
        catalog_lock_to_write(keeper->catalog);
        catalog_add(keeper->catalog, job);
        catalog_unlock(keeper->catalog);
        job->behind = true;
        if ((result = keeper_catch_up(keeper, job, NULL, err)) == 0)
            job->behind = false;
    }
    job_list_destroy(&jobs);
    return result;
}

int keeper_look_up(struct keeper *keeper, const uint64_t *numbers, size_t count, struct error *err)
{
    struct names ids = {0};
    for (size_t i = 0; i < count; i++) {
        if (catalog_find(keeper->catalog, numbers[i]) ||
            index_find(&keeper->looked_up, 0, numbers[i]) != INDEX_NONE)
            continue;
        char id[JOB_ID_BYTES];
        job_format_id(numbers[i], id);
        names_add(&ids, id);
    }
    int result = ids.texts.count ? bring_in(keeper, &ids, err) : 0;
    for (size_t i = 0; result == 0 && ids.texts.count && i < count; i++)
        index_add(&keeper->looked_up, 0, numbers[i], NULL);
    names_clear(&ids);
    return result;
}

struct news {
    struct keeper *keeper;
    struct names unknown;
};

static void take_news(void *state, const struct store_record *record)
{
    struct news *news = state;
    struct keeper *keeper = news->keeper;
    uint64_t number;
    if (!job_parse_id(record->name, &number))
        return;
    struct job *job = catalog_find(keeper->catalog, number);
    if (!job) {
        names_add(&news->unknown, record->name);
        return;
    }
    const struct stream *own = job_stream(job, record->at, (uint64_t)record->id);
    struct stream *newer =
        !own || record->version > stream_version(own) ? stream_load(record, true) : NULL;
    if (!newer)
        return;
    catalog_lock_to_write(keeper->catalog);
    job_adopt(job, newer);
    job_sum_up(job, nanoseconds_on(CLOCK_REALTIME));
    catalog_unlock(keeper->catalog);
}

static int poll_store(struct keeper *keeper, struct error *err)
{
    struct news news = {keeper};
    int64_t began = nanoseconds_on(CLOCK_REALTIME);
    int result = store_select_written(keeper->store, TABLE_STREAMS, keeper->polled - POLL_OVERLAP,
                                      RECENT_RECORDS, take_news, &news, err);
    if (result == 0 && (result = bring_in(keeper, &news.unknown, err)) == 0)
        keeper->polled = began;
    names_clear(&news.unknown);
    return result;
}

static int save_job(struct keeper *keeper, struct job *job, int64_t period, int64_t now,
                    struct error *err)
{
    /* Each takes a query, and a cut link silences many jobs at once. */
    if (job->behind && nanoseconds_on(CLOCK_REALTIME) - now < CATCH_UP_TIME) {
        if (keeper_catch_up(keeper, job, NULL, err) != 0)
            return -1;
        job->behind = false;
    }
    job->unsaved = false;
    VEC_FOR (item, &job->streams) {
        struct stream *stream = *item;
        if (stream->needs_recount && keeper_recount(keeper, job, stream, err) != 0) {
            job->unsaved = true;
            return -1;
        }
        if (stream->changed && (stream->digest.facts.ended || now - stream->saved >= period)) {
            stream_save(stream, job->id, keeper->derived);
            stream->saved = now;
            stream->changed = false;
        }
        job->unsaved |= stream->changed;
    }
    return 0;
}

/* Samples are committed first, so that no saved stream is ahead of its samples. */
static int save(struct keeper *keeper, int64_t period, struct error *err)
{
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    keeper_publish(keeper);
    if (store_commit_or_keep(keeper->derived, err) != 0)
        return -1;
    VEC_FOR (job, &keeper->catalog->jobs)
        if (((*job)->unsaved || (*job)->behind) && save_job(keeper, *job, period, now, err) != 0)
            return -1;
    keeper_publish(keeper);
    return store_commit_or_keep(keeper->derived, err);
}

static int by_last_heard(const void *left, const void *right)
{
    return COMPARE((*(struct job *const *)right)->heard, (*(struct job *const *)left)->heard);
}

static void evict(struct keeper *keeper, int64_t forget_before)
{
    job_list ended = {0}, gone = {0};
    VEC_FOR (item, &keeper->catalog->jobs) {
        struct job *job = *item;
        if (job->state == JOB_RUNNING || job->unsaved)
            continue;
        if (job->heard < forget_before)
            VEC_PUSH(&gone, job);
        else if (!job->is_node)
            VEC_PUSH(&ended, job);
    }
    if (ended.count > CATALOG_ENDED_JOBS)
        vec_sort((void *)ended.items, ended.count, sizeof(struct job *), by_last_heard);
    for (size_t i = CATALOG_ENDED_JOBS; i < ended.count; i++)
        VEC_PUSH(&gone, ended.items[i]);
    if (gone.count) {
        catalog_lock_to_write(keeper->catalog);
        catalog_remove(keeper->catalog, gone.items, gone.count);
        catalog_unlock(keeper->catalog);
    }
    catalog_note_past(keeper->catalog, gone.count > 0);
    job_list_destroy(&gone);
    free((void *)ended.items);
}

int keeper_tend(struct keeper *keeper, int64_t forget_before, struct error *err)
{
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    VEC_FOR (job, &keeper->catalog->jobs) {
        if ((*job)->state != JOB_RUNNING || (*job)->changes_at > now)
            continue;
        /* Its last frames may have gone to a server that died before it saved their totals. */
        (*job)->behind |= keeper->shared;
        keeper_touch(keeper, *job);
    }
    if (save(keeper, keeper->shared ? 0 : SAVE_PERIOD, err) != 0)
        return -1;
    if (keeper->shared && now - keeper->polled >= SECOND / 2 && poll_store(keeper, err) != 0)
        return -1;
    keeper_publish(keeper);
    evict(keeper, forget_before);
    return 0;
}

int keeper_try_store(struct keeper *keeper, struct error *err)
{
    return stored_number_set(keeper->store, NUMBER_LAST_TRIED, nanoseconds_on(CLOCK_REALTIME), err);
}

struct keeper *keeper_create(struct catalog *catalog, const struct store_options *options,
                             struct error *err)
{
    struct keeper *keeper = xcalloc(1, sizeof *keeper);
    keeper->catalog = catalog;
    keeper->shared = options->url_count > 0;
    keeper->decoder = frame_decoder_create();
    if ((keeper->store = store_open(options, err)) &&
        (keeper->derived = store_open(options, err)) && poll_store(keeper, err) == 0) {
        keeper_publish(keeper);
        return keeper;
    }
    keeper_destroy(keeper);
    return NULL;
}

void keeper_destroy(struct keeper *keeper)
{
    if (!keeper)
        return;
    if (keeper->derived)
        save(keeper, 0, NULL);
    store_close(keeper->store);
    store_close(keeper->derived);
    frame_decoder_destroy(keeper->decoder);
    free(keeper->arrivals.items);
    free((void *)keeper->touched.items);
    index_clear(&keeper->looked_up);
    free(keeper);
}
