/* The MPI library's variables, and the messages within its collectives. */
#include "base/memory.h"
#include "profile/internals.h"
#include "profile/loader.h"
#include "profile/series.h"
#include "profile/stream_ids.h"
#include "profile/tally.h"
#include "record/rows_internals.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PEER_SERIES = 4096 /* further peers have their peak and latest reading alone */
};

struct internals {
    struct profile_internals result;
    struct profile *profile;
    struct names variable_names, call_names;
    struct stream_ids variables;
    struct index tracks;
    VEC(uint32_t) positions; /* as `tracks` numbers them */
    VEC(struct tally) tallies;
    size_t peer_series;
};

extern const struct profile_part part_internals;

const struct profile_internals *profile_internals(const struct profile *profile)
{
    const struct internals *internals = profile_part_state(profile, &part_internals);
    return internals ? &internals->result : NULL;
}

static void *create(struct profile *profile)
{
    struct internals *internals = xcalloc(1, sizeof *internals);
    internals->profile = profile;
    return internals;
}

static float *new_series(const struct profile *profile)
{
    float *series = xcalloc(profile->series.bins, sizeof *series);
    for (uint32_t bin = 0; bin < profile->series.bins; bin++)
        series[bin] = NAN;
    return series;
}

static void read_variable(struct internals *internals, const struct scan *scan,
                          const struct variable_row *row)
{
    struct profile_loader *loader = internals->profile->loader;
    uint32_t number = names_add(&internals->variable_names, row->name);
    if (number == internals->result.variables.count) {
        VEC_PUSH(&internals->result.variables,
                 (struct profile_variable){
                     .name = loader_keep(loader, row->name),
                     .kind = loader_keep(loader, row->kind),
                     .description = loader_keep(loader, row->description),
                     .series = new_series(internals->profile),
                 });
    }
    stream_ids_define(&internals->variables, scan, row->variable, number);
}

static struct variable_track *track_of(struct internals *internals, uint32_t number, int32_t rank,
                                       int32_t peer)
{
    struct profile_variable *variable = &internals->result.variables.items[number];
    bool added;
    uint32_t at =
        index_add(&internals->tracks, number, (uint64_t)tally_key((uint32_t)rank, peer), &added);
    if (added) {
        bool with_series = peer >= 0 && internals->peer_series++ < MOST_PEER_SERIES;
        VEC_PUSH(&internals->positions, (uint32_t)variable->tracks.count);
        VEC_PUSH(&variable->tracks,
                 (struct variable_track){rank, peer, 0, NAN, NAN,
                                         with_series ? new_series(internals->profile) : NULL});
    }
    return &variable->tracks.items[internals->positions.items[at]];
}

static void read_reading(struct internals *internals, const struct scan *scan,
                         const struct reading_row *row)
{
    const struct profile *profile = internals->profile;
    int32_t rank = scan_rank(scan, row->process);
    uint32_t number = rank == PEER_NONE
                          ? INDEX_NONE
                          : stream_ids_find(&internals->variables, scan, row->variable);
    if (number == INDEX_NONE)
        return;
    if (row->peer < PEER_NONE || row->peer >= profile->rank_count) {
        scan_reject(scan);
        return;
    }
    struct variable_track *track = track_of(internals, number, rank, row->peer);
    if (!scan->in_range) {
        if ((double)(scan->began - scan->origin) / SECOND < profile->options.from)
            track->before = row->latest;
        return;
    }
    track->latest = row->latest;
    track->peak = fmax(track->peak, row->peak);
    float *series =
        row->peer < 0 ? internals->result.variables.items[number].series : track->series;
    struct series_walk walk =
        series_walk(scan, scan->began, (struct span){scan->began, scan->time});
    while (series && series_next(&walk))
        series[walk.bin] = fmaxf(series[walk.bin], (float)row->peak);
}

static void read_inner(struct internals *internals, const struct scan *scan,
                       const struct inner_row *row)
{
    int32_t rank = scan_selected_rank(scan, row->process, row->region);
    if (rank == PEER_NONE)
        return;
    if (row->peer < 0 || row->peer >= internals->profile->rank_count) {
        scan_reject(scan);
        return;
    }
    uint32_t number = names_add(&internals->call_names, row->call);
    VEC_EXTEND(&internals->result.calls, (size_t)number + 1);
    VEC_EXTEND(&internals->tallies, (size_t)number + 1);
    struct inner_call *call = &internals->result.calls.items[number];
    call->name = internals->call_names.texts.items[number];
    struct inner_pair *pair =
        TALLY_ROW(&call->pairs, &internals->tallies.items[number], (uint32_t)rank, row->peer);
    pair->messages += row->messages;
    pair->bytes += row->bytes;
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    const void *row;
    if (scan_open(&cursor, table, &inner_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_inner(state, scan, row);
    } else if (scan->profile->options.region) {
        return;
    } else if (scan_open(&cursor, table, &variable_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_variable(state, scan, row);
    } else if (scan_open(&cursor, table, &reading_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_reading(state, scan, row);
    }
}

static int compare_tracks(const void *left, const void *right)
{
    const struct variable_track *a = left;
    const struct variable_track *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->peer, b->peer);
}

static void finish(void *state)
{
    struct internals *internals = state;
    VEC_FOR (variable, &internals->result.variables)
        vec_sort(variable->tracks.items, variable->tracks.count, sizeof(struct variable_track),
                 compare_tracks);
    for (size_t i = 0; i < internals->result.calls.count; i++)
        TALLY_FINISH(&internals->result.calls.items[i].pairs, &internals->tallies.items[i]);
}

static void destroy(void *state)
{
    struct internals *internals = state;
    VEC_FOR (variable, &internals->result.variables) {
        VEC_FOR (track, &variable->tracks)
            free(track->series);
        free(variable->tracks.items);
        free(variable->series);
    }
    VEC_FOR (call, &internals->result.calls)
        free(call->pairs.items);
    free(internals->result.variables.items);
    free(internals->result.calls.items);
    free(internals->positions.items);
    free(internals->tallies.items);
    names_clear(&internals->variable_names);
    names_clear(&internals->call_names);
    stream_ids_clear(&internals->variables);
    index_clear(&internals->tracks);
    free(internals);
}

const struct profile_part part_internals = {create, read_table, NULL, finish, destroy};
