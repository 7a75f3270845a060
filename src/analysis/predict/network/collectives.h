/* What a collective costs, by algorithm. */
#ifndef SONDE_ANALYSIS_PREDICT_NETWORK_COLLECTIVES_H
#define SONDE_ANALYSIS_PREDICT_NETWORK_COLLECTIVES_H

#include "analysis/predict/network/network.h"

/* From KIND_ALLGATHER on, a call's bytes are those of one block. */
enum collective_kind {
    KIND_BARRIER,
    KIND_ALLREDUCE,
    KIND_BROADCAST,
    KIND_REDUCE,
    KIND_SCAN,
    KIND_ALLGATHER,
    KIND_GATHER,
    KIND_SCATTER,
    KIND_REDUCE_SCATTER,
    KIND_ALLTOALL,
    COLLECTIVE_KINDS,
};

struct group_shape {
    double size;
    double together; /* of its members on one node */
    double per_node; /* ranks that work at once there, other groups' too */
};

struct algorithm;

/* As in "allreduce". */
const char *collective_name(enum collective_kind kind);

/* For an MPI or NCCL call. False for a neighbourhood collective, or what is no collective. */
bool collective_of_call(const char *call, enum collective_kind *kind);

/* NULL, with the choices in `err`, if `kind` has none of that name. */
const struct algorithm *algorithm_named(enum collective_kind kind, const char *name,
                                        struct error *err);
const char *algorithm_name(const struct algorithm *algorithm);

/* Of one call. If `*algorithm` is NULL, it becomes the quickest of those that libraries usually
 * choose from, and the time is corrected as the calibration's nearest size was. */
double collective_seconds(const struct network *network, enum collective_kind kind, double bytes,
                          struct group_shape group, const struct algorithm **algorithm);

#endif
