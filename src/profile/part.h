/* How a feature adds its own tables to a profile, and how an analysis reads the frames again.
 *
 * A file src/profile/part_NAME.c that defines `const struct profile_part part_NAME` is found by
 * its name. Steps, ranks, nodes, symbols, sites and regions are all known before any part runs. */
#ifndef SONDE_PROFILE_PART_H
#define SONDE_PROFILE_PART_H

#include "profile/id_map.h"
#include "profile/profile.h"

/* The frame being read. Only streams with ranks of the step are shown, and each frame once. */
struct scan {
    const struct profile *profile;
    uint32_t stream; /* from 0; with a row's own ids, a key for whatever a part defines */
    uint32_t node;
    int64_t began, time; /* of the frame before and this one, on the node's clock */
    int64_t origin;      /* the step's start on that clock */

    /* False outside the time range: take definitions and levels from such a frame, but no counts.
     */
    bool in_range;

    /* Private. */
    struct stream *ids;
    const struct id_map *ranks, *symbols, *sites, *regions;
    uint64_t *rejected;
};

/* Counts a row that makes no sense among the problems. */
static inline void scan_reject(const struct scan *scan)
{
    ++*scan->rejected;
}

static inline uint32_t scan_translate(const struct scan *scan, const struct id_map *map,
                                      uint32_t id)
{
    uint32_t found = id_map_get(map, id);
    if (found == INDEX_NONE && id)
        scan_reject(scan);
    return found;
}

/* The world rank that a process belongs to, or PEER_NONE if it is not part of the step. */
static inline int32_t scan_rank(const struct scan *scan, uint32_t process)
{
    uint32_t found = scan_translate(scan, scan->ranks, process);
    return found == INDEX_NONE ? PEER_NONE : (int32_t)found - 1;
}

/* Profile ids for a stream's own, or INDEX_NONE. Undefined ones are counted among the problems. */
static inline uint32_t scan_symbol(const struct scan *scan, uint32_t symbol)
{
    return scan_translate(scan, scan->symbols, symbol);
}

static inline uint32_t scan_site(const struct scan *scan, uint32_t site)
{
    return scan_translate(scan, scan->sites, site);
}

static inline uint32_t scan_region(const struct scan *scan, uint32_t region)
{
    return region ? scan_translate(scan, scan->regions, region) : INDEX_NONE;
}

/* Whether counts made in this frame, in the stream's `region` (or 0), are selected. */
static inline bool scan_selects(const struct scan *scan, uint32_t region)
{
    if (!scan->in_range || !scan->profile->options.region)
        return scan->in_range;
    uint32_t id = scan_region(scan, region);
    return id != INDEX_NONE && scan->profile->regions.items[id].selected;
}

/* scan_rank, but PEER_NONE also for what the options leave out. Most rows need only this. */
static inline int32_t scan_selected_rank(const struct scan *scan, uint32_t process, uint32_t region)
{
    return scan_selects(scan, region) ? scan_rank(scan, process) : PEER_NONE;
}

/* Opens the table if it is of this kind. */
static inline bool scan_open(struct table_cursor *cursor, const struct table *table,
                             const struct table_kind *kind)
{
    if (!table_is(table, kind))
        return false;
    table_open(cursor, table, kind);
    return true;
}

/* table_next, which also counts a malformed table among the problems. */
static inline const void *scan_next(const struct scan *scan, struct table_cursor *cursor)
{
    const void *row = table_next(cursor);
    if (!row && table_damaged(cursor))
        scan_reject(scan);
    return row;
}

typedef void scan_table_fn(void *state, const struct scan *scan, const struct table *table);

/* Only `table` is required. Without `create`, the state is the profile itself. */
struct profile_part {
    void *(*create)(struct profile *profile);
    scan_table_fn *table; /* sees every table: pick yours with scan_open */
    void (*frame_end)(void *state, const struct scan *scan);
    void (*finish)(void *state);  /* in the order of the parts' names */
    void (*destroy)(void *state); /* with the profile */

    /* Lets `table` and `frame_end` run on a thread of their own, and lists the only tables that
     * they need, up to a NULL. They must then keep no text, and share nothing with other parts. */
    const struct table_kind *const *apart;
};

/* What the part's `create` returned. */
const void *profile_part_state(const struct profile *profile, const struct profile_part *part);

/* Shows `visit` the tables of the very frames that the profile was loaded from. One at a time for
 * each profile. Fails if some of them can no longer be read. */
int profile_replay(const struct profile *profile, scan_table_fn *visit, void *state,
                   struct error *err);

/* The same for one who needs only the tables `instance`, `io_event` and `io_fold`. If the profile
 * keeps its events, this cannot fail, and several threads may do it at once. */
int profile_replay_events(const struct profile *profile, scan_table_fn *visit, void *state,
                          struct error *err);
bool profile_keeps_events(const struct profile *profile);

/* Adds to the profile's gaps, for a part that finds something unmeasured. */
void profile_add_gap(struct profile *profile, const char *what, const char *why);

#endif
