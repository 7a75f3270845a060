/* Where the time went, and how evenly: over the job, by call, site and region, and by node. */
#ifndef SONDE_ANALYSIS_BALANCE_BALANCE_H
#define SONDE_ANALYSIS_BALANCE_BALANCE_H

#include "analysis/analysis.h"
#include "analysis/balance/spread.h"

/* From 0 to 1, or NaN where no time was measured. Start-up is left out. */
struct efficiency {
    double load_balance;  /* mean computation / max computation */
    double communication; /* max computation / elapsed */
    double parallel;      /* their product */
};

/* The measured ranks of the job, or of one node. */
struct balance_group {
    struct spread elapsed, computation, mpi, startup;
    struct spread cpu; /* user and system seconds */
    struct spread peak_resident_bytes, virtual_bytes;
    struct spread bytes_sent, bytes_received;
    struct rank_traffic traffic;
};

/* A call or a site. A measured rank that never called it counts as 0 in the spreads. */
struct balance_row {
    uint32_t id; /* in profile.calls or profile.sites, which have the totals and the sizes */
    int32_t callers;
    struct spread seconds, count, bytes_sent;
    struct imbalance imbalance;
};

struct balance_region {
    uint32_t id;
    struct spread seconds, mpi, computation, count;
    struct imbalance imbalance; /* of `computation` */
};

struct balance {
    struct efficiency efficiency;
    struct balance_group job;
    struct imbalance imbalance; /* of job.computation */

    /* Those that were called, longest first. FAMILY_STARTUP is among them, but is not MPI time. */
    VEC(struct balance_row) calls;
    VEC(struct balance_row) sites;
    VEC(struct balance_region) regions; /* those visited, each after its parent */

    VEC(struct balance_group) nodes; /* as profile.nodes */
    struct spread node_computation;  /* of the nodes' sums; its "ranks" are nodes */
};

extern const struct analysis balance_analysis; /* gives struct balance */

#endif
