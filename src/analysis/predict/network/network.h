/* What a message costs on a machine, within a node and between two. */
#ifndef SONDE_ANALYSIS_PREDICT_NETWORK_NETWORK_H
#define SONDE_ANALYSIS_PREDICT_NETWORK_NETWORK_H

#include "analysis/predict/network/curve.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

enum side {
    ON_NODE,
    OFF_NODE,
    SIDES,
};

enum link_curve {
    CURVE_ONE_WAY,  /* a message alone */
    CURVE_EXCHANGE, /* one each way at once */
    CURVE_FURTHER,  /* what each further message of an exchange adds */
    CURVE_SHARED,   /* the same when all of a node's ranks send: its injection limit */
    LINK_CURVES,
};

struct network_link {
    bool measured;
    int32_t senders; /* the ranks of a node that sent at once */
    struct curve curves[LINK_CURVES];
    struct fit_quality halo; /* of cost_seconds, with 1 to 26 neighbours */
    double cpu_wait;         /* the share of its timings spent waiting for a CPU; 0 if unknown */
};

/* How much longer than its model a collective took. */
struct correction {
    int kind; /* enum collective_kind */
    double bytes, factor;
};

struct network {
    struct network_link links[SIDES];
    VEC(struct correction) corrections;
};

/* Messages sent together take the longest `start`, and then the sum of their `own` over a rank or
 * of their `shared` over a node, whichever is more. `start` is below 0 where one message alone is
 * quicker than one of many, as when it fits in a cache. */
struct message_cost {
    double start, own, shared;
};

/* For nodes of `per_node` ranks. */
struct message_cost network_cost(const struct network *network, enum side side, double bytes,
                                 double per_node);

/* Seconds for `senders` ranks of a node to each exchange `messages` messages at once. */
double cost_seconds(struct message_cost cost, double messages, double senders);

/* A sentence on why the link's calibration is of no use, which the caller frees; or NULL. */
char *link_spoilt(const struct network_link *link, enum side side);

/* Keys of the machine file. */
extern const char *const side_keys[SIDES];
const char *link_curve_key(enum side side, enum link_curve curve);

/* From a machine file's "network". A link that it lacks gets a stand-in, and is not `measured`:
 * between nodes, the other link with 1.5 us more and at most 12.5 GB/s; on one, 0.5 us and 10 GB/s.
 * Clear the network afterwards, even on failure. */
int network_from_json(struct network *network, const json_t *object, struct error *err);
void network_clear(struct network *network);

/* A copy, which shares the corrections, with `side`'s latencies and bandwidths multiplied. */
struct network network_changed(const struct network *network, enum side side, double latency,
                               double bandwidth);

/* A machine file's document, which the caller releases. */
json_t *machine_load(const char *path, struct error *err);

#endif
