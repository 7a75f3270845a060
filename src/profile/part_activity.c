/* What each thread of each rank was doing when it was last seen. */
#include "profile/loader.h"
#include "record/rows_mpi.h"

#include <stdlib.h>

enum {
    MAX_ACTIVITIES = 4096 /* a rank */
};

static uint32_t parse_peers(const struct profile *profile, const char *text, int32_t *peers)
{
    uint32_t count = 0;
    while (*text && count < ACTIVITY_PEERS) {
        char *end;
        long peer = strtol(text, &end, 10);
        if (end == text)
            break;
        if ((peer >= 0 && peer < profile->rank_count) || peer == PEER_ANY || peer == PEER_OUTSIDE)
            peers[count++] = (int32_t)peer;
        text = end + (*end == ',');
    }
    return count;
}

static struct rank_activity *find_activity(struct profile_rank *rank, uint32_t thread)
{
    VEC_FOR (activity, &rank->activities) {
        if (activity->thread == thread)
            return activity;
    }
    if (rank->activities.count < MAX_ACTIVITIES)
        VEC_EXTEND(&rank->activities, rank->activities.count + 1);
    return &rank->activities.items[rank->activities.count - 1];
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct profile *profile = state;
    struct table_cursor cursor;
    if (!scan_open(&cursor, table, &activity_table))
        return;
    for (const struct activity_row *row; (row = table_next(&cursor));) {
        const struct process *process = scan_process(scan, row->process);
        /* Without MPI, a rank's calls are NCCL's. */
        if (!process || (!process->calls_mpi && profile->step->kind == STEP_MPI))
            continue;
        struct rank_activity *activity = find_activity(&profile->ranks[process->rank], row->thread);
        activity->thread = row->thread;
        activity->site = id_map_get(&scan->ids->sites, row->site);
        activity->inside = row->inside;
        activity->seconds = row->inside ? seconds_of(row->ns) : 0;
        activity->comm = row->comm ? profile_find_comm(profile, row->comm) : INDEX_NONE;
        activity->peer_count = row->peer_count;
        activity->source_count = parse_peers(profile, row->sources, activity->sources);
        activity->destination_count =
            parse_peers(profile, row->destinations, activity->destinations);
    }
}

static int compare_activities(const void *left, const void *right)
{
    const struct rank_activity *a = left, *b = right;
    if (a->inside != b->inside)
        return COMPARE(b->inside, a->inside);
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds)
                                    : COMPARE(a->thread, b->thread);
}

static void finish(void *state)
{
    struct profile *profile = state;
    for (int32_t r = 0; r < profile->rank_count; r++) {
        struct profile_rank *rank = &profile->ranks[r];
        vec_sort(rank->activities.items, rank->activities.count, sizeof(struct rank_activity),
                 compare_activities);
    }
}

const struct profile_part part_activity = {.table = read_table, .finish = finish};
