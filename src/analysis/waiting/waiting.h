/* Who causes the waiting in collectives: the ranks and hosts that arrive last. */
#ifndef SONDE_ANALYSIS_WAITING_WAITING_H
#define SONDE_ANALYSIS_WAITING_WAITING_H

#include "analysis/analysis.h"

/* A rank, or a position in profile.nodes. */
struct latecomer {
    int32_t id;
    double share;        /* of the instances, in which it came last */
    double rank_seconds; /* that the others waited then, summed over them */
};

typedef VEC(struct latecomer) latecomers; /* costliest first */

struct waiting_site {
    uint32_t site; /* INDEX_NONE for all sites together */
    double instances, rank_seconds;
    bool estimated; /* from a sample of the instances */
    latecomers ranks, nodes;
};

enum waiting_cause {
    WAITING_SLIGHT,      /* below 1% of the ranks' time */
    WAITING_SLOW_NODE,   /* see slow_node.h */
    WAITING_UNEVEN_WORK, /* the same ranks compute for longer */
    WAITING_VARYING,     /* the totals are even, so the late rank changes */
    WAITING_PASSED_ON,   /* the late ranks were themselves held up in other calls */
};

struct waiting {
    struct waiting_site total;
    VEC(struct waiting_site) sites; /* costliest first */
    enum waiting_cause cause;

    /* The wait that every rank has and uneven totals do not explain, so that all must take turns.
     */
    double shared_seconds;
};

extern const struct analysis waiting_analysis; /* gives struct waiting */

#endif
