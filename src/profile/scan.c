/* A pass over the surveyed frames, with ids translated and the options applied. */
#include "profile/loader.h"

void scan_reject(const struct scan *scan)
{
    scan->ids->rejected++;
}

static uint32_t translate(const struct scan *scan, const struct id_map *map, uint32_t id)
{
    uint32_t found = id_map_get(map, id);
    if (found == INDEX_NONE && id)
        scan_reject(scan);
    return found;
}

const struct process *scan_process(const struct scan *scan, uint32_t process)
{
    uint32_t at = translate(scan, &scan->ids->processes, process);
    if (at == INDEX_NONE)
        return NULL;
    const struct process *found = &scan->profile->loader->processes.items[at];
    return found->rank == PEER_NONE ? NULL : found;
}

int32_t scan_rank(const struct scan *scan, uint32_t process)
{
    const struct process *found = scan_process(scan, process);
    return found ? found->rank : PEER_NONE;
}

uint32_t scan_symbol(const struct scan *scan, uint32_t symbol)
{
    return translate(scan, &scan->ids->symbols, symbol);
}

uint32_t scan_site(const struct scan *scan, uint32_t site)
{
    return translate(scan, &scan->ids->sites, site);
}

uint32_t scan_region(const struct scan *scan, uint32_t region)
{
    return region ? translate(scan, &scan->ids->regions, region) : INDEX_NONE;
}

bool scan_selects(const struct scan *scan, uint32_t region)
{
    if (!scan->in_range || !scan->profile->options.region)
        return scan->in_range;
    uint32_t id = scan_region(scan, region);
    return id != INDEX_NONE && scan->profile->regions.items[id].selected;
}

int32_t scan_selected_rank(const struct scan *scan, uint32_t process, uint32_t region)
{
    return scan_selects(scan, region) ? scan_rank(scan, process) : PEER_NONE;
}

/* A frame covers the time since the one before. One that continues it has the same time, and after
 * lost frames the best guess is one interval. */
static void advance_interval(struct stream *stream, int64_t sequence, int64_t time)
{
    struct span *interval = &stream->interval;
    if (sequence == 0)
        *interval = (struct span){0, time};
    else if (sequence != stream->previous_sequence + 1)
        *interval = (struct span){bounded_time(time - (int64_t)stream->node.interval_ns), time};
    else if (time > interval->to)
        *interval = (struct span){interval->to, time};
    stream->previous_sequence = sequence;
}

/* False for a frame to pass over. */
static bool open_scan(struct profile_loader *loader, const struct frame_header *header,
                      struct scan *scan)
{
    uint32_t at = index_find(&loader->stream_index, 0, header->stream);
    if (at == INDEX_NONE)
        return false;
    struct stream *stream = &loader->streams.items[at];
    int64_t sequence = bounded_count(header->sequence);
    if (stream->node_id == INDEX_NONE || !spans_hold(&stream->frames, sequence) ||
        spans_hold(&stream->visited, sequence))
        return false;
    spans_add(&stream->visited, (struct span){sequence, sequence + 1});
    advance_interval(stream, sequence, bounded_time(header->time));

    struct span interval = stream->interval;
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
    };
    return true;
}

static int check_all_visited(const struct profile_loader *loader, struct error *err)
{
    const struct span everything = {0, INT64_MAX};
    VEC_FOR (stream, &loader->streams) {
        if (stream->node_id != INDEX_NONE && spans_overlap(&stream->visited, everything) !=
                                                 spans_overlap(&stream->frames, everything))
            return error_set(err, "%s changed while it was read: frames from host '%s' are gone",
                             loader->source->name, stream->node.host);
    }
    return 0;
}

int scan_frames(struct profile_loader *loader, scan_table_fn *visit,
                void (*frame_end)(void *state, const struct scan *scan), void *state,
                struct error *err)
{
    VEC_FOR (stream, &loader->streams) {
        stream->visited.list.count = 0;
        stream->previous_sequence = -1;
    }
    struct frame_source *source = loader->source;
    struct frame frame;
    struct error ignored; /* the survey has listed the problems */
    source->rewind(source);
    for (enum source_result got; (got = source->next(source, &frame, &ignored)) != SOURCE_END;) {
        struct scan scan;
        if (got != SOURCE_FRAME || !open_scan(loader, &frame.header, &scan))
            continue;
        struct table table;
        while (table_split(&frame.at, frame.end, &table, &ignored) > 0)
            visit(state, &scan, &table);
        if (frame_end)
            frame_end(state, &scan);
    }
    return check_all_visited(loader, err);
}

int profile_replay(const struct profile *profile, scan_table_fn *visit, void *state,
                   struct error *err)
{
    return scan_frames(profile->loader, visit, NULL, state, err);
}
