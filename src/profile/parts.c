/* The second pass over a run, in which the parts read their tables. */
#include "base/memory.h"
#include "profile/apart.h"
#include "profile/loader.h"

#include <stdlib.h>

struct parts {
    void *const *states;
    struct apart **aparts; /* NULL for a part that runs here */
};

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    const struct parts *parts = state;
    for (size_t i = 0; profile_parts[i]; i++) {
        if (parts->aparts[i])
            apart_table(parts->aparts[i], scan, table);
        else
            profile_parts[i]->table(parts->states[i], scan, table);
    }
}

static void end_frame(void *state, const struct scan *scan)
{
    const struct parts *parts = state;
    /* The last frame also holds what happened while it was being collected. */
    struct stream *stream = scan->ids;
    struct span span = {scan->began, scan->time == stream->last_time ? LATEST_TIME : scan->time};
    spans_add(&stream->covered, span);
    if (scan->in_range)
        stream->window = span_length(stream->window) ? span_hull(stream->window, span) : span;
    for (size_t i = 0; profile_parts[i]; i++) {
        if (parts->aparts[i])
            apart_frame_end(parts->aparts[i], scan);
        else if (profile_parts[i]->frame_end)
            profile_parts[i]->frame_end(parts->states[i], scan);
    }
}

int parts_load(struct profile_loader *loader, struct error *err)
{
    struct profile *profile = loader->profile;
    for (const struct profile_part *const *part = profile_parts; *part; part++)
        VEC_PUSH(&loader->part_states, (*part)->create ? (*part)->create(profile) : profile);
    size_t count = loader->part_states.count;
    struct parts parts = {loader->part_states.items, xcalloc(count, sizeof(struct apart *))};
    for (size_t i = 0; i < count; i++)
        parts.aparts[i] = apart_start(loader, profile_parts[i], parts.states[i]);
    int status = scan_frames(loader, read_table, end_frame, &parts, err);
    for (size_t i = 0; i < count; i++)
        apart_stop(parts.aparts[i]);
    for (size_t i = 0; i < count && status == 0; i++) {
        if (profile_parts[i]->finish)
            profile_parts[i]->finish(parts.states[i]);
    }
    free((void *)parts.aparts);
    return status;
}
