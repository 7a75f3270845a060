/* Each rank's traffic with its peers. */
#include "base/memory.h"
#include "profile/part.h"
#include "profile/tally.h"
#include "record/rows_mpi.h"

#include <stdlib.h>

enum {
    TRAFFIC_KINDS = 16 /* those of later versions too */
};

struct peers {
    struct profile *profile;
    struct tally *tallies;
};

static void *create(struct profile *profile)
{
    struct peers *peers = xcalloc(1, sizeof *peers);
    peers->profile = profile;
    peers->tallies = xcalloc((size_t)profile->rank_count, sizeof *peers->tallies);
    return peers;
}

static bool is_sane(const struct profile *profile, const struct peer_row *row)
{
    bool is_rank = row->peer >= 0 && row->peer < profile->rank_count;
    return row->traffic < TRAFFIC_KINDS &&
           (is_rank || row->peer == PEER_OUTSIDE || row->peer == PEER_FOLDED);
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct peers *peers = state;
    struct table_cursor cursor;
    if (!scan->in_range || !scan_open(&cursor, table, &peer_table))
        return;
    for (const struct peer_row *row; (row = scan_next(scan, &cursor));) {
        int32_t rank = scan_selected_rank(scan, row->process, row->region);
        if (rank == PEER_NONE)
            continue;
        if (!is_sane(peers->profile, row)) {
            scan_reject(scan);
            continue;
        }
        struct rank_peer *peer = TALLY_ROW(&peers->profile->ranks[rank].peers,
                                           &peers->tallies[rank], row->traffic, row->peer);
        peer->messages_sent += row->messages_sent;
        peer->bytes_sent += row->bytes_sent;
        peer->send_ns += row->send_ns;
        peer->messages_received += row->messages_received;
        peer->bytes_received += row->bytes_received;
        peer->receive_ns += row->receive_ns;
    }
}

void profile_place_traffic(const struct profile *profile, int32_t rank,
                           const struct rank_peer *peer, struct rank_traffic *traffic)
{
    bool fetches = peer->traffic == PEER_RMA;
    uint64_t bytes = peer->bytes_sent + (fetches ? peer->bytes_received : 0);
    uint64_t messages = peer->messages_sent + (fetches ? peer->messages_received : 0);
    if (!profile_has_rank(profile, peer->peer)) {
        traffic->unplaced_bytes += bytes;
        traffic->unplaced_messages += messages;
    } else if (profile->ranks[peer->peer].node == profile->ranks[rank].node) {
        traffic->on_node_bytes += bytes;
        traffic->on_node_messages += messages;
    } else {
        traffic->off_node_bytes += bytes;
        traffic->off_node_messages += messages;
    }
}

static void finish(void *state)
{
    struct peers *peers = state;
    struct profile *profile = peers->profile;
    for (int32_t r = 0; r < profile->rank_count; r++) {
        struct profile_rank *rank = &profile->ranks[r];
        if (!rank->peers.count)
            continue;
        TALLY_FINISH(&rank->peers, &peers->tallies[r]);
        VEC_FOR (peer, &rank->peers) {
            if (peer->traffic <= PEER_NEIGHBOUR || peer->traffic == PEER_NCCL)
                profile_place_traffic(profile, r, peer, &rank->traffic);
        }
    }
}

static void destroy(void *state)
{
    struct peers *peers = state;
    free(peers->tallies);
    free(peers);
}

const struct profile_part part_peers = {create, read_table, NULL, finish, destroy};
