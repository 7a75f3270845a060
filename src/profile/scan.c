/* A pass over the surveyed frames, with ids translated and the options applied. */
#include "base/memory.h"
#include "base/progress.h"
#include "profile/loader.h"

#include <stdlib.h>

/* How far a pass has come in one stream. */
struct place {
    struct spans visited;
    int64_t next_sequence;
    struct span interval;
};

struct pass {
    struct profile_loader *loader;
    scan_table_fn *visit;
    void (*frame_end)(void *state, const struct scan *scan);
    void *state;
    bool from_kept;
    bool loading; /* a later pass would only count the same rejected rows again */

    struct place *places; /* by stream */
    struct kept_position position;
    uint64_t rejected;
};

/* A frame covers the time since the one before. One that continues it has the same time, and after
 * lost frames the best guess is one interval. */
static void advance_interval(const struct stream *stream, struct place *place, int64_t sequence,
                             int64_t time)
{
    struct span *interval = &place->interval;
    if (sequence == 0)
        *interval = (struct span){0, time};
    else if (sequence != place->next_sequence)
        *interval = (struct span){bounded_time(time - (int64_t)stream->node.interval_ns), time};
    else if (time > interval->to)
        *interval = (struct span){interval->to, time};
    place->next_sequence = sequence + 1;
}

/* False for a frame to pass over. */
static bool open_scan(struct pass *pass, const struct frame_header *header, struct scan *scan)
{
    struct profile_loader *loader = pass->loader;
    uint32_t at = index_find(&loader->stream_index, 0, header->stream);
    if (at == INDEX_NONE)
        return false;
    struct stream *stream = &loader->streams.items[at];
    struct place *place = &pass->places[at];
    int64_t sequence = bounded_count(header->sequence);
    if (stream->node_id == INDEX_NONE || !spans_hold(&stream->frames, sequence) ||
        spans_hold(&place->visited, sequence))
        return false;
    spans_add(&place->visited, (struct span){sequence, sequence + 1});
    advance_interval(stream, place, sequence, bounded_time(header->time));

    struct span interval = place->interval;
    *scan = (struct scan){
        .profile = loader->profile,
        .stream = at,
        .node = stream->node_id,
        .began = interval.from,
        .time = interval.to,
        .origin = stream->origin,
        .in_range = interval.to - stream->origin > loader->range.from &&
                    interval.from - stream->origin < loader->range.to,
        .ids = stream,
        .ranks = &stream->ranks,
        .symbols = &stream->symbols,
        .sites = &stream->sites,
        .regions = &stream->regions,
        .rejected = pass->loading ? &stream->rejected : &pass->rejected,
    };
    return true;
}

static int check_all_visited(const struct pass *pass, struct error *err)
{
    const struct profile_loader *loader = pass->loader;
    const struct span everything = {0, INT64_MAX};
    for (size_t i = 0; i < loader->streams.count; i++) {
        const struct stream *stream = &loader->streams.items[i];
        if (stream->node_id != INDEX_NONE && spans_overlap(&pass->places[i].visited, everything) !=
                                                 spans_overlap(&stream->frames, everything))
            return error_set(err, "%s changed while it was read: frames from host '%s' are gone",
                             loader->source->name, stream->node.host);
    }
    return 0;
}

static bool next_frame(struct pass *pass, struct frame *frame)
{
    if (pass->from_kept)
        return kept_next(&pass->loader->kept, &pass->position, frame);
    struct frame_source *source = pass->loader->source;
    struct error ignored; /* the survey has listed the problems */
    enum source_result got;
    do
        got = source->next(source, frame, &ignored);
    while (got != SOURCE_FRAME && got != SOURCE_END);
    return got == SOURCE_FRAME;
}

static int run_pass(struct pass *pass, struct error *err)
{
    struct profile_loader *loader = pass->loader;
    struct progress progress = progress_begin(
        pass->loading ? "Adding up the counts" : "Analysing the run", loader->frame_count);
    pass->places = xcalloc(loader->streams.count, sizeof *pass->places);
    if (!pass->from_kept)
        loader->source->rewind(loader->source);
    struct frame frame;
    for (uint64_t done = 0; next_frame(pass, &frame); progress_update(&progress, ++done)) {
        struct scan scan;
        if (!open_scan(pass, &frame.header, &scan))
            continue;
        struct table table;
        while (table_split(&frame.at, frame.end, &table, NULL) > 0)
            pass->visit(pass->state, &scan, &table);
        if (pass->frame_end)
            pass->frame_end(pass->state, &scan);
    }
    progress_end(&progress);
    int status = check_all_visited(pass, err);
    for (size_t i = 0; i < loader->streams.count; i++)
        free(pass->places[i].visited.list.items);
    free(pass->places);
    return status;
}

static void map_ranks(const struct profile_loader *loader)
{
    VEC_FOR (process, &loader->processes)
        id_map_set(&loader->streams.items[process->stream].ranks, process->row.process,
                   (uint32_t)(process->rank + 1));
}

int scan_frames(struct profile_loader *loader, scan_table_fn *visit,
                void (*frame_end)(void *state, const struct scan *scan), void *state,
                struct error *err)
{
    map_ranks(loader);
    return run_pass(&(struct pass){loader, visit, frame_end, state, .loading = true}, err);
}

int profile_replay(const struct profile *profile, scan_table_fn *visit, void *state,
                   struct error *err)
{
    return run_pass(&(struct pass){profile->loader, visit, NULL, state}, err);
}

bool profile_keeps_events(const struct profile *profile)
{
    return profile->loader->kept.room > 0;
}

int profile_replay_events(const struct profile *profile, scan_table_fn *visit, void *state,
                          struct error *err)
{
    return run_pass(
        &(struct pass){profile->loader, visit, NULL, state, profile_keeps_events(profile)}, err);
}
