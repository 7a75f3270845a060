/* What a new launch command must repeat of the recorded one. */
#ifndef SONDE_CLI_PLACE_RECORDED_LAUNCH_H
#define SONDE_CLI_PLACE_RECORDED_LAUNCH_H

#include "profile/profile.h"
#include "report/placement/launcher.h"

/* The programs of the run's `ranks`, in rank order; "./program" where they are not known. `profile`
 * may be NULL, and must outlive the result, whose `items` the caller frees. */
program_list recorded_programs(const struct profile *profile, int32_t ranks);

/* The --mpi option of a recorded srun, or "". Without it a program may fail, or run as jobs of one
 * rank. The caller frees it. */
char *recorded_srun_mpi(const struct profile *profile);

#endif
