/* Transfer time: what is left of a blocking collective without its sync time, rank by rank. */
#ifndef SONDE_ANALYSIS_BALANCE_TRANSFER_H
#define SONDE_ANALYSIS_BALANCE_TRANSFER_H

#include "analysis/analysis.h"
#include "analysis/balance/spread.h"

/* A spread has no ranks where sync time was not measured. */
struct transfer {
    struct spread *calls; /* as profile.calls */
    struct spread *sites; /* as profile.sites */
};

extern const struct analysis transfer_analysis; /* gives struct transfer */

#endif
