/* Stretches in which I/O was much slower than usual, and the node health that moved with them. */
#ifndef SONDE_ANALYSIS_IO_SLOW_H
#define SONDE_ANALYSIS_IO_SLOW_H

#include "analysis/io/events.h"
#include "profile/health.h"

enum evidence_strength {
    EVIDENCE_WEAK,
    EVIDENCE_MODERATE,
    EVIDENCE_STRONG,
};

/* A metric that was higher in a slow phase than at normal speed. It need not be the cause. */
struct io_evidence {
    enum health_metric metric;
    double during, otherwise;
    double correlation; /* Pearson's, over samples, with the share of each that was slow */
    uint32_t samples_during, samples_otherwise;
    enum evidence_strength strength;
};

struct io_slow_phase {
    double from, to;
    VEC(uint32_t) nodes; /* the worst first; the rest of the fields describe that one */
    double lost_seconds; /* by its average rank that does I/O */
    double slowdown;     /* time taken, over the usual time */

    bool has_health;
    VEC(struct io_evidence) evidence; /* the strongest first */

    /* Written meanwhile: by this job, and by the whole node. The latter is NaN if unknown. */
    double job_bytes, node_bytes;
    bool other_writer; /* the node wrote far more than this job can account for */
};

struct io_slow {
    VEC(struct io_slow_phase) phases; /* the costliest first */
    double lost_seconds;              /* in all of them */
};

extern const struct analysis io_slow_analysis; /* NULL without any I/O */

/* evidence.c: fills in what health says about one of `all`. */
void io_slow_weigh(struct io_slow_phase *phase, const struct io_slow *all,
                   const struct profile *profile, const struct io_pace *pace);

const char *evidence_strength_name(enum evidence_strength strength);

/* Sentences, which the caller frees: what happened where, and what health says of it. */
char *io_slow_describe(const struct profile *profile, const struct io_slow_phase *phase);
char *io_slow_describe_evidence(const struct profile *profile, const struct io_slow_phase *phase);

#endif
