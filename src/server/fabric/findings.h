/* Runs a fabric's rules, and keeps what they find as JSON, with the job to blame.
 *
 * A finding's `text` names no job, so that anyone may read it. */
#ifndef SONDE_SERVER_FABRIC_FINDINGS_H
#define SONDE_SERVER_FABRIC_FINDINGS_H

#include "fabric/rules.h"
#include "server/fabric/archive.h"
#include "server/jobs/catalog.h"

struct findings_keeper;

struct findings_keeper *findings_keeper_create(const struct fabric_thresholds *thresholds);
void findings_keeper_destroy(struct findings_keeper *keeper);

/* Each gives a new array, and is told what stood `before`, which may be NULL. A new topology says
 * nothing about congestion, so that stays as it was on the links that are left. */
json_t *findings_of_topology(struct findings_keeper *keeper, int64_t time,
                             const struct fabric *fabric, const json_t *before);
json_t *findings_of_usage(struct findings_keeper *keeper, struct catalog *catalog,
                          struct store *store, const struct fabric *fabric,
                          const struct fabric_usage *usage, struct span span, const json_t *before);

/* Whether they name the same links and jobs, whatever their figures. */
bool findings_alike(const json_t *a, const json_t *b);

#endif
