/* A program's time at other sizes and on other machines. docs/predict.md describes the model. */
#ifndef SONDE_ANALYSIS_PREDICT_PREDICT_H
#define SONDE_ANALYSIS_PREDICT_PREDICT_H

#include "analysis/predict/gpu_change.h"
#include "analysis/predict/growth.h"

enum part {
    PART_COMPUTATION, /* on the host: a GPU program's overhead */
    PART_KERNELS,
    PART_COPIES, /* between host and GPU */
    PART_HALO,   /* all point-to-point traffic */
    PART_COLLECTIVES,
    PART_WAITING,
    PART_OTHER, /* time in MPI that the model does not explain */
    PARTS,
};

/* As in "halo". */
const char *part_name(enum part part);

enum scaling {
    SCALING_AS_SEEN,
    SCALING_WEAK,
    SCALING_STRONG,
};

enum staging {
    STAGING_AS_SEEN,
    STAGING_HOST,
    STAGING_GPU_AWARE,
};

typedef VEC(const struct profile *) profile_list;
typedef VEC(int32_t) rank_counts;

/* What is zeroed stays as in the largest run. Without a run, the terms are the whole model. */
struct predict_request {
    profile_list runs, checks;
    rank_counts ranks;

    const struct network *network;     /* to predict for */
    const struct network *recorded_on; /* NULL if unknown */
    double latency, bandwidth;         /* factors between nodes; above 0 */

    enum scaling scaling;
    int32_t per_node;
    enum layout_kind placement;
    const int32_t *order; /* for LAYOUT_LISTED: the rank in each slot, of the one rank count */
    struct growth growth; /* its `dims` are for the one rank count; `strong` is not read */
    const struct algorithm *algorithms[COLLECTIVE_KINDS];

    const struct gpu_move *gpu_move;
    const struct gpu_speeds *gpu; /* that is predicted for; may be NULL */
    enum staging staging;

    const char *terms[PARTS]; /* expressions for a step */
    double iterations;        /* of every run */
    double least_efficiency;  /* at which scaling still pays */
};

/* Seconds are those of the whole run. */
struct prediction_row {
    int32_t ranks, nodes, per_node;
    int axes; /* 0 without a grid */
    int32_t dims[GRID_MAX_AXES];
    double parts[PARTS];
    double all_to_all; /* of those, in the library's all-to-all calls */
    double seconds;
    double low, high; /* NaN without a run */
    double efficiency;
    const struct algorithm *algorithms[COLLECTIVE_KINDS];
};

/* A real run beside the model's figures for it, scaled to the largest run's number of steps. */
struct prediction_score {
    const char *name;
    struct prediction_row predicted;
    double seconds, computation;
    double step_factor; /* by which those two were multiplied */
    double error;       /* predicted / measured - 1 */
};

typedef VEC(char *) sentences;

struct prediction {
    bool strong;
    double iterations; /* 0 if unknown */
    int32_t reference; /* the rank count whose efficiency is 1 */
    double least_efficiency;
    VEC(struct prediction_row) rows;
    VEC(struct prediction_score) inputs; /* the largest first */
    VEC(struct prediction_score) checks;

    /* From doubling the reference: the last count that is efficient enough and the quickest, each 0
     * if that is beyond LIMIT_RANKS. */
    int32_t pays_until, fastest;
    int32_t surely_until; /* as `pays_until`, at the high end of the range */

    sentences assumptions;
    sentences warnings;   /* reasons to doubt it */
    sentences unreliable; /* reasons not to use it at all */
};

/* The result refers to the profiles' names. */
struct prediction *predict(const struct predict_request *request, struct error *err);
void prediction_destroy(struct prediction *prediction);

#endif
