/* MPI calls by site, their sizes, the regions that they were made in, and so each rank's time. */
#include "base/memory.h"
#include "profile/site_series.h"
#include "profile/tally.h"
#include "profile/timing.h"
#include "record/rows_mpi.h"

#include <stdlib.h>

struct rank_tallies {
    struct tally sites, sizes, regions;
};

struct calls {
    struct profile *profile;
    struct rank_tallies *tallies;
    struct timing *timing;
    struct site_series series;
};

extern const struct profile_part part_calls;

const struct site_series *profile_site_series(const struct profile *profile)
{
    return &((const struct calls *)profile_part_state(profile, &part_calls))->series;
}

static void *create(struct profile *profile)
{
    struct calls *calls = xcalloc(1, sizeof *calls);
    calls->profile = profile;
    calls->tallies = xcalloc((size_t)profile->rank_count, sizeof *calls->tallies);
    calls->timing = timing_create(profile);
    site_series_init(&calls->series, profile);
    return calls;
}

static bool is_startup(const struct profile *profile, uint32_t site)
{
    return profile_site_call(profile, site)->family == FAMILY_STARTUP;
}

/* The bytes of MPI-IO calls go to files, and are no part of a rank's messages. */
static struct profile_totals as_messages(const struct profile *profile, uint32_t site,
                                         struct profile_totals totals)
{
    if (profile_site_call(profile, site)->family == FAMILY_IO)
        totals.bytes_sent = totals.bytes_received = 0;
    return totals;
}

static struct rank_region *region_row(struct calls *calls, int32_t rank, uint32_t region)
{
    return TALLY_ROW(&calls->profile->ranks[rank].regions, &calls->tallies[rank].regions, region,
                     0);
}

static void add_to_regions(struct calls *calls, int32_t rank, uint32_t region, uint64_t ns)
{
    const struct profile_region *regions = calls->profile->regions.items;
    for (; region != INDEX_NONE && regions[region].selected; region = regions[region].parent)
        region_row(calls, rank, region)->mpi_ns += ns;
}

static void read_call(struct calls *calls, const struct scan *scan, const struct call_row *row)
{
    const struct process *process = scan_process(scan, row->process);
    if (!process || !scan_selects(scan, row->region))
        return;
    uint32_t site = scan_site(scan, row->site);
    if (site == INDEX_NONE)
        return;
    int32_t rank = process->rank;
    struct profile_totals totals = {row->count, row->ns, row->bytes_sent, row->bytes_received};
    struct rank_site *use =
        TALLY_ROW(&calls->profile->ranks[rank].sites, &calls->tallies[rank].sites, site, 0);
    totals_add(&use->totals, totals);
    use->barrier_ns += row->barrier_ns;
    site_series_add(&calls->series, site, row->ns);
    if (is_startup(calls->profile, site))
        return;
    timing_add_calls(calls->timing, process, row->thread,
                     as_messages(calls->profile, site, totals));
    if (row->region)
        add_to_regions(calls, rank, scan_region(scan, row->region), row->ns);
}

static void read_size(struct calls *calls, const struct scan *scan, const struct size_row *row)
{
    int32_t rank = scan_selected_rank(scan, row->process, row->region);
    uint32_t site = rank == PEER_NONE ? INDEX_NONE : scan_site(scan, row->site);
    if (site == INDEX_NONE)
        return;
    if (row->bucket >= SIZE_BUCKETS) {
        scan_reject(scan);
        return;
    }
    struct rank_size *size = TALLY_ROW(&calls->profile->ranks[rank].sizes,
                                       &calls->tallies[rank].sizes, site, (int32_t)row->bucket);
    size->count += row->count;
}

static void read_region_time(struct calls *calls, const struct scan *scan,
                             const struct region_time_row *row)
{
    int32_t rank = scan_selected_rank(scan, row->process, row->region);
    uint32_t region = rank == PEER_NONE ? INDEX_NONE : scan_region(scan, row->region);
    if (region == INDEX_NONE)
        return;
    struct rank_region *own = region_row(calls, rank, region);
    own->count += row->count;
    own->ns += row->ns;
    if (calls->profile->options.region && calls->profile->loader->region_outermost.items[region])
        timing_add_region(calls->timing, scan, rank, row->ns);
}

static void read_activity(struct calls *calls, const struct scan *scan,
                          const struct activity_row *row)
{
    const struct process *process = scan_process(scan, row->process);
    if (!process)
        return;
    uint32_t site = scan_site(scan, row->site);
    bool counts = row->inside && site != INDEX_NONE && !is_startup(calls->profile, site);
    timing_set_open_call(calls->timing, scan, process, row->thread, counts ? row->ns : 0);
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    const void *row;
    if (scan_open(&cursor, table, &activity_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_activity(state, scan, row);
    } else if (!scan->in_range) {
        return;
    } else if (scan_open(&cursor, table, &call_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_call(state, scan, row);
    } else if (scan_open(&cursor, table, &size_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_size(state, scan, row);
    } else if (scan_open(&cursor, table, &region_time_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_region_time(state, scan, row);
    }
}

static void frame_end(void *state, const struct scan *scan)
{
    struct calls *calls = state;
    timing_frame_end(calls->timing, scan);
    site_series_frame_end(&calls->series, scan);
}

static void finish_rank(struct profile *profile, struct profile_rank *rank,
                        struct rank_tallies *tallies)
{
    TALLY_FINISH(&rank->sites, &tallies->sites);
    TALLY_FINISH(&rank->sizes, &tallies->sizes);
    TALLY_FINISH(&rank->regions, &tallies->regions);
    rank->first_site_use = profile->site_uses;
    profile->site_uses += rank->sites.count;
    VEC_FOR (use, &rank->sites) {
        totals_add(&profile->sites.items[use->site].totals, use->totals);
        if (!is_startup(profile, use->site))
            totals_add(&rank->totals, as_messages(profile, use->site, use->totals));
    }
    VEC_FOR (size, &rank->sizes)
        profile->sites.items[size->site].sizes[size->bucket] += size->count;
}

static void finish(void *state)
{
    struct calls *calls = state;
    struct profile *profile = calls->profile;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (profile_has_rank(profile, rank))
            finish_rank(profile, &profile->ranks[rank], &calls->tallies[rank]);
    }
    VEC_FOR (site, &profile->sites) {
        struct profile_call *call = &profile->calls.items[site->call];
        totals_add(&call->totals, site->totals);
        for (size_t bucket = 0; bucket < SIZE_BUCKETS; bucket++)
            call->sizes[bucket] += site->sizes[bucket];
    }
    timing_finish(calls->timing);
}

static void destroy(void *state)
{
    struct calls *calls = state;
    timing_destroy(calls->timing);
    site_series_clear(&calls->series, calls->profile);
    free(calls->tallies);
    free(calls);
}

static const struct table_kind *const tables[] = {&activity_table, &call_table, &size_table,
                                                  &region_time_table, NULL};

const struct profile_part part_calls = {create, read_table, frame_end, finish, destroy, tables};
