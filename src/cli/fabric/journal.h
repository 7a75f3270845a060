/* What `sonde fabric watch` prints: changes, and findings as they begin and end. In JSON, a line
 * for each sweep. */
#ifndef SONDE_CLI_FABRIC_JOURNAL_H
#define SONDE_CLI_FABRIC_JOURNAL_H

#include "fabric/counters.h"

struct journal;

struct journal *journal_create(bool json);
void journal_destroy(struct journal *journal);

/* Notes what differs, for the next sweep's entry. `before` is NULL at the start. */
void journal_topology(struct journal *journal, const struct fabric *before,
                      const struct fabric *after);

/* Returns whether the sweep hints at a change of topology: a link went down, or a port stopped or
 * started answering. */
bool journal_sweep(struct journal *journal, const struct fabric *fabric,
                   const struct fabric_sweep *sweep);

#endif
