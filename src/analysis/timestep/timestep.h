/* The program's time-step loop, found from its repeating MPI calls. */
#ifndef SONDE_ANALYSIS_TIMESTEP_TIMESTEP_H
#define SONDE_ANALYSIS_TIMESTEP_TIMESTEP_H

#include "analysis/analysis.h"

struct timestep_site {
    uint32_t site;
    double calls; /* an iteration, on `rank`; below 1 for what only some iterations do */
};

/* Where a solver iterates within a step, this is the inner loop: the one that communicates most. */
struct timestep {
    uint64_t iterations;
    bool bare;       /* no other call confirms the count, which may be a multiple of the steps */
    int32_t rank;    /* whose calls were counted */
    uint32_t marker; /* the site that they were counted at */

    /* Seconds from the step's start: the marker's first call, and the first new call after its
     * last. Where those are unknown, the rank's own start and end. */
    double from, to;
    double seconds;                  /* an iteration */
    VEC(struct timestep_site) sites; /* the most called first */
};

/* NULL if no loop of ten iterations or more fills a good part of the run. */
const struct timestep *timestep_of(struct analysis_context *context);

#endif
