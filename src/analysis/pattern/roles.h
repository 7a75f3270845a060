/* Jobs in which a few ranks each serve some of the others, and both kinds talk among themselves. */
#ifndef SONDE_ANALYSIS_PATTERN_ROLES_H
#define SONDE_ANALYSIS_PATTERN_ROLES_H

#include "analysis/pattern/remainder.h"

/* The terms among the clients, among the servers and between the two, yet to be fitted together; or
 * NULL if the ranks have no such roles. */
struct pattern *roles_propose(const struct comm_graph *graph, bool quick, struct budget *budget);

#endif
