/* What ranks send to each other, by kind of traffic and by where the peer is. */
#include "analysis/balance/traffic.h"

#include "base/memory.h"

#include <stdlib.h>

static void keep_if_heavy(struct traffic_kind *kind, const struct traffic_pair *pair)
{
    size_t position = kind->top_count;
    if (kind->top_count < TRAFFIC_TOP_PAIRS)
        kind->top_count++;
    for (; position > 0 && kind->top[position - 1].bytes < pair->bytes; position--)
        if (position < TRAFFIC_TOP_PAIRS)
            kind->top[position] = kind->top[position - 1];
    if (position < TRAFFIC_TOP_PAIRS)
        kind->top[position] = *pair;
}

static void add_rank(const struct profile *profile, int32_t rank, struct traffic *traffic)
{
    int32_t peers[TRAFFIC_KINDS] = {0};
    VEC_FOR (peer, &profile->ranks[rank].peers) {
        if (peer->traffic >= TRAFFIC_KINDS)
            continue;
        struct traffic_kind *kind = &traffic->kinds[peer->traffic];
        kind->bytes_sent += peer->bytes_sent;
        kind->messages_sent += peer->messages_sent;
        kind->bytes_received += peer->bytes_received;
        kind->messages_received += peer->messages_received;

        struct traffic_pair pair = {rank, peer->peer, peer->bytes_sent, peer->messages_sent};
        if (peer->traffic == PEER_RMA) {
            pair.bytes += peer->bytes_received;
            pair.messages += peer->messages_received;
        }
        profile_place_traffic(profile, rank, peer, &kind->placed);
        if (pair.messages && pair.destination >= 0) {
            keep_if_heavy(kind, &pair);
            peers[peer->traffic]++;
        }
    }
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        spread_add(&traffic->kinds[kind].peers, rank, peers[kind]);
}

static void *compute(struct analysis_context *context)
{
    struct traffic *traffic = xcalloc(1, sizeof *traffic);
    for (int32_t rank = 0; rank < context->profile->rank_count; rank++)
        if (profile_has_rank(context->profile, rank))
            add_rank(context->profile, rank, traffic);
    return traffic;
}

const struct analysis traffic_analysis = {.compute = compute, .destroy = free};
