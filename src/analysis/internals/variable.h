/* What an MPI_T variable's readings come to. */
#ifndef SONDE_ANALYSIS_INTERNALS_VARIABLE_H
#define SONDE_ANALYSIS_INTERNALS_VARIABLE_H

#include "analysis/balance/spread.h"
#include "profile/internals.h"

/* Whether it only grows, as a counter or a timer does. */
bool variable_accumulates(const struct profile_variable *variable);

/* Its increase in the selected time if so, and else its peak. NaN if it was never read. */
double variable_value(const struct profile_variable *variable, const struct variable_track *track);

/* Of that value, over the ranks that read it. */
struct spread variable_spread(const struct profile_variable *variable);

#endif
