/* A tier keeps each frame's sample in the slot in which the frame ended. So slots of different
 * tiers fit together exactly, and only samples at a range's edges are shared out by time. */
#include "server/jobs/history.h"

#include "base/json_out.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/ingest.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 100000, /* for one chart, unless the coarsest tier has more */
};

struct scan {
    const struct history *history;
    void (*take)(struct scan *scan, size_t job, struct stream *stream, const struct sample *sample);
    struct index places;   /* of the jobs to read, by number */
    VEC(size_t) jobs;      /* their places in the history's list */
    VEC(const char *) ids; /* likewise */
    struct span life;      /* of them all */
    int64_t margin;        /* the longest that a frame is taken to cover */
    int tier;
    struct sample sample, part;

    const struct grid *grid;
    history_visitor *visit;
    void *state;
};

static void scan_add(struct scan *scan, size_t place)
{
    const struct job *job = scan->history->jobs->items[place];
    index_add(&scan->places, 0, job->number, NULL);
    VEC_PUSH(&scan->jobs, place);
    VEC_PUSH(&scan->ids, job->id);
    scan->life = scan->life.to ? span_hull(scan->life, job->life) : job->life;
    VEC_FOR (stream, &job->streams) {
        int64_t margin = 2 * (int64_t)(*stream)->digest.facts.interval_ns + SECOND;
        if (margin > scan->margin)
            scan->margin = margin;
    }
}

static void scan_clear(struct scan *scan)
{
    index_clear(&scan->places);
    free(scan->jobs.items);
    free((void *)scan->ids.items);
    sample_clear(&scan->sample);
    sample_clear(&scan->part);
}

static void take_record(void *state, const struct store_record *record)
{
    struct scan *scan = state;
    uint64_t number;
    uint32_t at =
        job_parse_id(record->name, &number) ? index_find(&scan->places, 0, number) : INDEX_NONE;
    if (at == INDEX_NONE)
        return;
    const struct job *job = scan->history->jobs->items[scan->jobs.items[at]];
    struct stream *stream = job_frame_stream(job, (uint64_t)record->id);
    const uint8_t *bytes = record->value;
    /* Slots from the copy's open one on were closed after the copy was made. */
    if (stream && job_counts(job, stream) &&
        record->at < tier_slot(scan->tier, stream->open[scan->tier].span.to) &&
        sample_decode(&scan->sample, &bytes, bytes + record->length))
        scan->take(scan, scan->jobs.items[at], stream, &scan->sample);
}

/* The slots that start within `slots`. */
static int read_tier(struct scan *scan, int tier, struct span slots, struct error *err)
{
    if (!scan->jobs.count || slots.from >= slots.to)
        return 0;
    VEC_FOR (place, &scan->jobs) {
        const struct job *job = scan->history->jobs->items[*place];
        VEC_FOR (stream, &job->streams) {
            const struct sample *open = &(*stream)->open[tier];
            int64_t slot = tier_slot(tier, open->span.to);
            if (open->span.to && slot >= slots.from && slot < slots.to && job_counts(job, *stream))
                scan->take(scan, *place, *stream, open);
        }
    }
    scan->tier = tier;
    struct store_query query = {tiers[tier].table, scan->ids.items, scan->ids.count, slots.from,
                                slots.to - 1};
    return store_select(scan->history->store, &query, take_record, scan, err);
}

/* Samples expire by when they were written, which for an upload is long after their time. */
static int finest_tier(const struct history *history, int64_t time)
{
    int64_t written = INT64_MAX, now = nanoseconds_on(CLOCK_REALTIME);
    VEC_FOR (job, history->jobs)
        if ((*job)->arrived < written)
            written = (*job)->arrived;
    written = time > written ? time : written;
    int tier = 0;
    while (tier + 1 < TIERS &&
           written < now - setting_ns(history->server->settings, tiers[tier].keep))
        tier++;
    return tier;
}

static void add_to_total(struct scan *scan, size_t job, struct stream *stream,
                         const struct sample *sample)
{
    (void)job;
    sample_add_within(&stream->total, sample, scan->history->range);
}

/* Takes whole slots of the coarsest tier, and fills the edges from finer ones. */
static int cover(struct scan *scan, struct error *err)
{
    struct span range = scan->history->range;
    bool open_left = range.from <= scan->life.from, open_right = range.to >= scan->life.to;
    int finest_left = finest_tier(scan->history, range.from);
    int finest_right = finest_tier(scan->history, range.to);
    struct span done = {0};
    for (int tier = TIERS - 1; tier >= 0; tier--) {
        int64_t width = tiers[tier].width;
        struct span slots = {tier_slot(tier, range.from), range.to + scan->margin};
        if (!open_left && tier > finest_left)
            slots.from = tier_slot(tier, range.from + scan->margin) + width;
        if (!open_right && tier > finest_right)
            slots.to = tier_slot(tier, range.to);
        else
            slots.to = tier_slot(tier, slots.to) + width;
        if (slots.from >= slots.to)
            continue;
        if (!done.to)
            done = (struct span){slots.from, slots.from};
        if (read_tier(scan, tier, (struct span){slots.from, done.from}, err) != 0 ||
            read_tier(scan, tier, (struct span){done.to, slots.to}, err) != 0)
            return -1;
        done = span_hull(done, slots);
    }
    return 0;
}

int history_narrow(const struct history *history, struct error *err)
{
    struct scan scan = {history, add_to_total};
    for (size_t i = 0; i < history->jobs->count; i++) {
        struct job *job = history->jobs->items[i];
        if (job->life.from >= history->range.from && job->life.to <= history->range.to)
            continue;
        scan_add(&scan, i);
        VEC_FOR (stream, &job->streams)
            sample_reset(&(*stream)->total);
    }
    if (scan.jobs.count)
        ingest_flush(history->server->ingest);
    int result = cover(&scan, err);
    VEC_FOR (place, &scan.jobs) {
        struct job *job = history->jobs->items[*place];
        sample_reset(&job->total);
        VEC_FOR (stream, &job->streams)
            sample_add(&job->total, &(*stream)->total);
    }
    scan_clear(&scan);
    return result;
}

static int64_t round_step(int64_t least)
{
    static const int seconds[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                  600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        if (seconds[i] * SECOND >= least)
            return seconds[i] * SECOND;
    return (least + DAY - 1) / DAY * DAY;
}

static double rows_in(const struct history *history, int tier)
{
    double rows = 0;
    VEC_FOR (job, history->jobs) {
        VEC_FOR (stream, &(*job)->streams) {
            double ns = (double)span_length(span_intersect((*stream)->total.span, history->range));
            rows +=
                ns / fmax((double)tiers[tier].width, (double)(*stream)->digest.facts.interval_ns);
        }
    }
    return rows;
}

/* Beyond this, a sum would lack the nodes whose turn to report has not yet come. */
static int64_t reported_until(const struct history *history)
{
    int64_t until = history->range.to, now = nanoseconds_on(CLOCK_REALTIME);
    VEC_FOR (job, history->jobs) {
        VEC_FOR (stream, &(*job)->streams) {
            const struct digest_facts *facts = &(*stream)->digest.facts;
            if (!facts->ended && facts->time < until &&
                facts->time > now - 2 * (int64_t)facts->interval_ns - SECOND)
                until = facts->time;
        }
    }
    return until;
}

struct grid history_grid(const struct history *history, size_t points)
{
    struct span range = history->range;
    int64_t step = round_step(span_length(range) / (int64_t)points);
    int tier = finest_tier(history, range.from);
    while (tier + 1 < TIERS &&
           (tiers[tier + 1].width <= step || rows_in(history, tier) > MOST_ROWS))
        tier++;
    step = step > tiers[tier].width ? step : tiers[tier].width;
    int64_t first = range.from - range.from % step;
    return (struct grid){tier,
                         first,
                         step,
                         (size_t)((range.to - first + step - 1) / step),
                         {range.from, reported_until(history)}};
}

struct span grid_span(const struct grid *grid, size_t step)
{
    int64_t from = grid->first + (int64_t)step * grid->step;
    return span_intersect((struct span){from, from + grid->step}, grid->known);
}

static void share_out(struct scan *scan, size_t job, struct stream *stream,
                      const struct sample *sample)
{
    const struct grid *grid = scan->grid;
    int64_t from = sample->span.from > grid->first ? sample->span.from - 1 : grid->first;
    for (size_t step = (size_t)((from - grid->first) / grid->step);
         step < grid->count && grid_span(grid, step).from < sample->span.to; step++) {
        sample_reset(&scan->part);
        sample_add_within(&scan->part, sample, grid_span(grid, step));
        if (scan->part.span.to)
            scan->visit(scan->state, job, stream, step, &scan->part);
    }
}

int history_walk(const struct history *history, const struct grid *grid, history_visitor *visit,
                 void *state, struct error *err)
{
    struct scan scan = {history, share_out, .grid = grid, .visit = visit, .state = state};
    for (size_t i = 0; i < history->jobs->count; i++)
        scan_add(&scan, i);
    ingest_flush(history->server->ingest);
    struct span slots = {tier_slot(grid->tier, grid->known.from), grid->known.to + scan.margin};
    int result = read_tier(&scan, grid->tier, slots, err);
    scan_clear(&scan);
    return result;
}

void grid_describe(const struct grid *grid, struct span range, json_t *document)
{
    json_put_number(document, "from", (double)range.from / 1e9);
    json_put_number(document, "to", (double)range.to / 1e9);
    json_put_integer(document, "step", grid->step / SECOND);
    json_t *times = json_put_array(document, "times");
    for (size_t i = 0; i < grid->count; i++)
        json_array_append_new(times,
                              json_integer((grid->first + (int64_t)i * grid->step) / SECOND));
}
