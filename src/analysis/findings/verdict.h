/* The run in one sentence. */
#ifndef SONDE_ANALYSIS_FINDINGS_VERDICT_H
#define SONDE_ANALYSIS_FINDINGS_VERDICT_H

#include "analysis/analysis.h"

struct verdict {
    /* empty, no-mpi, startup-bound, io-bound, gpu-bound, nccl-bound, imbalanced,
     * communication-bound, compute-bound, or the code of the finding that supplied the headline. */
    const char *code;
    const char *headline;
    char *text;
};

extern const struct analysis verdict_analysis; /* gives struct verdict */

#endif
