/* Follows each unfinished rank's polling since it last completed anything. */
#include "base/memory.h"
#include "profile/part.h"
#include "profile/progress.h"
#include "record/rows_mpi.h"

#include <stdlib.h>
#include <string.h>

struct rank_progress {
    int64_t progressed;            /* the time of the last frame with progress */
    int64_t first_poll, last_poll; /* frames since then */
    uint64_t calls;
    uint32_t site;
};

struct progress {
    bool *polls;                 /* by call */
    struct rank_progress *ranks; /* NULL if all have finished */
};

bool call_polls(const char *name)
{
    static const char *const starts[] = {"MPI_Test",     "MPI_Iprobe",   "MPI_Improbe",
                                         "MPI_Win_test", "MPI_Parrived", "MPI_Request_get_status"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static void *create(struct profile *profile)
{
    struct progress *progress = xcalloc(1, sizeof *progress);
    if (profile->finished_ranks == profile->measured_ranks)
        return progress;
    progress->ranks = xcalloc((size_t)profile->rank_count, sizeof *progress->ranks);
    progress->polls = xcalloc(profile->calls.count, sizeof *progress->polls);
    for (size_t call = 0; call < profile->calls.count; call++)
        progress->polls[call] = call_polls(profile->calls.items[call].name);
    return progress;
}

static void note_progress(struct progress *progress, const struct scan *scan, int32_t rank)
{
    if (rank != PEER_NONE)
        progress->ranks[rank] = (struct rank_progress){.progressed = scan->time};
}

static void read_call(struct progress *progress, const struct scan *scan,
                      const struct call_row *row)
{
    int32_t rank = scan_rank(scan, row->process);
    uint32_t site = rank == PEER_NONE || !row->count ? INDEX_NONE : scan_site(scan, row->site);
    if (site == INDEX_NONE)
        return;
    struct rank_progress *own = &progress->ranks[rank];
    if (!progress->polls[scan->profile->sites.items[site].call]) {
        note_progress(progress, scan, rank);
    } else if (scan->time > own->progressed) {
        own->first_poll = own->calls ? own->first_poll : scan->began;
        own->last_poll = scan->time;
        own->calls += row->count;
        own->site = site;
    }
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct progress *progress = state;
    struct table_cursor cursor;
    if (!progress->ranks)
        return;
    if (scan_open(&cursor, table, &call_table)) {
        for (const struct call_row *row; (row = table_next(&cursor));)
            read_call(progress, scan, row);
    } else if (scan_open(&cursor, table, &peer_table)) {
        for (const struct peer_row *row; (row = table_next(&cursor));)
            note_progress(progress, scan, scan_rank(scan, row->process));
    }
}

static void destroy(void *state)
{
    struct progress *progress = state;
    free(progress->polls);
    free(progress->ranks);
    free(progress);
}

const struct profile_part part_progress = {
    .create = create, .table = read_table, .destroy = destroy};

struct rank_polling profile_polling(const struct profile *profile, int32_t rank)
{
    const struct progress *progress = profile_part_state(profile, &part_progress);
    const struct rank_progress *own = progress->ranks ? &progress->ranks[rank] : NULL;
    if (!own || !own->calls ||
        (double)profile->ranks[rank].ended - (double)own->last_poll > 2e9 * profile->interval)
        return (struct rank_polling){.site = INDEX_NONE};
    double seconds = ((double)own->last_poll - (double)own->first_poll) / 1e9;
    return (struct rank_polling){own->calls, seconds, own->site};
}

double profile_quiet_seconds(const struct profile *profile, int32_t rank)
{
    const struct progress *progress = profile_part_state(profile, &part_progress);
    const struct rank_progress *own = progress->ranks ? &progress->ranks[rank] : NULL;
    if (!own || !own->progressed)
        return 0;
    int64_t last_call = own->calls ? own->last_poll : own->progressed;
    return ((double)profile->ranks[rank].ended - (double)last_call) / 1e9;
}
