/* Communicators, and the collectives called on them. */
#include "base/limits.h"
#include "base/memory.h"
#include "profile/loader.h"
#include "profile/tally.h"
#include "record/rows_mpi.h"

#include <stdlib.h>

struct comms {
    struct profile *profile;
    struct tally *tallies;
    struct index collectives;
};

static void *create(struct profile *profile)
{
    struct comms *comms = xcalloc(1, sizeof *comms);
    comms->profile = profile;
    comms->tallies = xcalloc((size_t)profile->rank_count, sizeof *comms->tallies);
    return comms;
}

/* Leaves no topology unless `text` is one that fits the communicator. */
static void parse_extents(struct profile_comm *comm, const char *text)
{
    int64_t cells = 1;
    uint32_t count = 0;
    while (*text && count < COMM_MAX_DIMENSIONS) {
        char *end;
        long extent = strtol(text, &end, 10);
        if (extent < 1 || extent > comm->size / cells)
            return;
        cells *= extent;
        comm->extents[count++] = (int32_t)extent;
        text = end + (*end == 'x');
    }
    comm->dimensions = count;
}

static void read_comm(struct profile *profile, const struct scan *scan, const struct comm_row *row)
{
    int32_t rank = scan_rank(scan, row->process);
    if (rank == PEER_NONE)
        return;
    if (!row->comm || row->size > LIMIT_RANKS || row->rank < 0 || row->rank >= row->size ||
        row->remote_size > LIMIT_RANKS) {
        scan_reject(scan);
        return;
    }
    bool added;
    uint32_t id = index_add(&profile->comm_index, 0, row->comm, &added);
    if (added) {
        struct profile_comm made = {
            .id = row->comm,
            .parent = row->parent,
            .name = "",
            .made_by = names_keep(&profile->texts, row->made_by),
            .size = row->size,
            .remote_size = row->remote_size > 0 ? row->remote_size : 0,
            .periodic = row->periodic,
        };
        parse_extents(&made, row->extents);
        VEC_PUSH(&profile->comms, made);
    }
    struct profile_comm *comm = &profile->comms.items[id];
    if (row->name[0])
        comm->name = names_keep(&profile->texts, row->name);
    VEC_PUSH(&comm->members, (struct profile_member){row->rank, rank});
}

static void read_collective(struct comms *comms, const struct scan *scan,
                            const struct collective_row *row)
{
    struct profile *profile = comms->profile;
    int32_t rank = scan_selected_rank(scan, row->process, row->region);
    if (rank == PEER_NONE)
        return;
    if (row->root >= profile->rank_count || row->root < PEER_FOLDED) {
        scan_reject(scan);
        return;
    }
    uint32_t comm = profile_find_comm(profile, row->comm);
    bool added;
    uint32_t id = index_add(&comms->collectives, (uint64_t)comm << 32 | (uint32_t)row->root,
                            hash_text(row->call), &added);
    if (added)
        VEC_PUSH(&profile->collectives, (struct profile_collective){
                                            .comm = comm,
                                            .call = names_keep(&profile->texts, row->call),
                                            .root = row->root,
                                        });
    struct rank_collective *own =
        TALLY_ROW(&profile->ranks[rank].collectives, &comms->tallies[rank], id, 0);
    totals_add(&own->totals,
               (struct profile_totals){row->count, row->ns, row->bytes_sent, row->bytes_received});
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct comms *comms = state;
    struct table_cursor cursor;
    const void *row;
    if (scan_open(&cursor, table, &comm_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_comm(comms->profile, scan, row);
    } else if (scan->in_range && scan_open(&cursor, table, &collective_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_collective(comms, scan, row);
    }
}

static int compare_members(const void *left, const void *right)
{
    const struct profile_member *a = left, *b = right;
    return a->comm_rank != b->comm_rank ? COMPARE(a->comm_rank, b->comm_rank)
                                        : COMPARE(a->rank, b->rank);
}

/* A member's row is written again when the name changes. */
static void sort_members(struct profile_comm *comm)
{
    struct profile_member *members = comm->members.items;
    vec_sort(members, comm->members.count, sizeof *members, compare_members);
    size_t kept = 0;
    for (size_t i = 0; i < comm->members.count; i++) {
        if (!kept || compare_members(&members[kept - 1], &members[i]) != 0)
            members[kept++] = members[i];
    }
    comm->members.count = kept;
}

static void finish(void *state)
{
    struct comms *comms = state;
    struct profile *profile = comms->profile;
    VEC_FOR (comm, &profile->comms)
        sort_members(comm);
    for (int32_t r = 0; r < profile->rank_count; r++) {
        struct profile_rank *rank = &profile->ranks[r];
        if (!rank->collectives.count)
            continue;
        TALLY_FINISH(&rank->collectives, &comms->tallies[r]);
        VEC_FOR (own, &rank->collectives) {
            struct profile_collective *collective = &profile->collectives.items[own->collective];
            totals_add(&collective->totals, own->totals);
            collective->ranks++;
            if (own->totals.count > collective->instances)
                collective->instances = own->totals.count;
        }
    }
}

static void destroy(void *state)
{
    struct comms *comms = state;
    index_clear(&comms->collectives);
    free(comms->tallies);
    free(comms);
}

const struct profile_part part_comms = {create, read_table, NULL, finish, destroy};
