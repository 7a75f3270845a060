/* Splits each rank's time into start-up, MPI and computation, in total and bin by bin. */
#ifndef SONDE_PROFILE_TIMING_H
#define SONDE_PROFILE_TIMING_H

#include "profile/loader.h"

struct timing;

struct timing *timing_create(struct profile *profile);
void timing_destroy(struct timing *timing);

/* Selected calls that a thread completed. */
void timing_add_calls(struct timing *timing, const struct process *process, uint32_t thread,
                      struct profile_totals totals);

/* How long the thread has been in its present call, or 0. For frames out of range too. */
void timing_set_open_call(struct timing *timing, const struct scan *scan,
                          const struct process *process, uint32_t thread, uint64_t ns);

/* Time in the region that the options select. */
void timing_add_region(struct timing *timing, const struct scan *scan, int32_t rank, uint64_t ns);

void timing_frame_end(struct timing *timing, const struct scan *scan);
void timing_finish(struct timing *timing);

#endif
