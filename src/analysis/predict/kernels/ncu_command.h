/* The one Nsight Compute command that profiles the kernels that matter in a recorded run. */
#ifndef SONDE_ANALYSIS_PREDICT_KERNELS_NCU_COMMAND_H
#define SONDE_ANALYSIS_PREDICT_KERNELS_NCU_COMMAND_H

#include "analysis/gpu/gpu.h"

struct ncu_command {
    char *text; /* for a shell; the caller frees it */
    size_t kernels;
    double share;        /* that they make up of the loop's GPU time */
    uint64_t iterations; /* as given, or as guessed from the launch counts */
};

/* Chooses the longest kernels until they make up `share` of the time, and one early iteration's
 * launches of them. `iterations` is the time-step loop's, or 0 if that is unknown. */
int ncu_command_for(struct analysis_context *context, double share, uint64_t iterations,
                    struct ncu_command *command, struct error *err);

#endif
