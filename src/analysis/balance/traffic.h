/* What ranks send to each other, by kind of traffic and by where the peer is. */
#ifndef SONDE_ANALYSIS_BALANCE_TRAFFIC_H
#define SONDE_ANALYSIS_BALANCE_TRAFFIC_H

#include "analysis/analysis.h"
#include "analysis/balance/spread.h"

enum {
    TRAFFIC_KINDS = PEER_NCCL + 1,
    TRAFFIC_TOP_PAIRS = 16,
};

struct traffic_pair {
    int32_t source, destination;
    uint64_t bytes, messages;
};

/* For RMA, "sent" is what origins put and "received" what they fetched. */
struct traffic_kind {
    uint64_t bytes_sent, messages_sent, bytes_received, messages_received;
    struct rank_traffic placed;                 /* what was sent; for RMA, what was fetched too */
    struct spread peers;                        /* how many known ranks a rank addresses */
    struct traffic_pair top[TRAFFIC_TOP_PAIRS]; /* the heaviest first */
    size_t top_count;
};

struct traffic {
    struct traffic_kind kinds[TRAFFIC_KINDS]; /* by enum peer_traffic */
};

extern const struct analysis traffic_analysis; /* gives struct traffic */

#endif
