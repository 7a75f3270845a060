/* The agent as a service: sends the node's own samples, and those of every job on it.
 *
 * It may run as root. It takes no connections, opens no segment and no user's path, and runs no
 * program. */
#ifndef SONDE_AGENT_NODE_NODE_SERVICE_H
#define SONDE_AGENT_NODE_NODE_SERVICE_H

#include "agent/loop.h"
#include "base/settings.h"

struct node_service;

/* `say` gets a line for the log when delivery stops or resumes. */
struct node_service *node_service_create(struct loop *loop, const struct settings *settings,
                                         void (*say)(const char *), struct error *err);

/* Call after each loop_wait. Does what is due, and returns the deadline for the next wait. */
int64_t node_service_advance(struct node_service *service);

/* Sends the last frames, or spools them. */
void node_service_destroy(struct node_service *service, const char *reason);

#endif
