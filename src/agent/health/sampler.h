/* Samples a node's health into rows. It needs no recording, so it serves idle nodes too. */
#ifndef SONDE_AGENT_HEALTH_SAMPLER_H
#define SONDE_AGENT_HEALTH_SAMPLER_H

#include "record/frame.h"

struct health_sampler;

/* Takes the reading that the first sample counts from. `root`, where proc/ and sys/ are, must
 * outlive the result. Times are ns since the epoch. */
struct health_sampler *health_sampler_create(const char *root, bool by_core, int64_t now);
void health_sampler_destroy(struct health_sampler *sampler);

/* Adds the rows of record/rows_health.h for the time since the sample before. */
void health_sampler_sample(struct health_sampler *sampler, int64_t now,
                           struct frame_writer *writer);

/* Makes the next sample also read what is read only now and then. For the last one. */
void health_sampler_read_all(struct health_sampler *sampler);

/* Whether the node has Lustre mounts whose counters this user may not read. */
bool health_sampler_lacks_lustre(const struct health_sampler *sampler);

/* Whether a counter of an InfiniBand or RoCE port has been saturated, and so not measured. */
bool health_sampler_saturated(const struct health_sampler *sampler);

#endif
