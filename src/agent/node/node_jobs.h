/* Sorts the node's processes into schedulers' jobs, and sends each job's use of the node. */
#ifndef SONDE_AGENT_NODE_NODE_JOBS_H
#define SONDE_AGENT_NODE_NODE_JOBS_H

#include "agent/recording.h"

struct node_jobs;

/* `node` is the node's own recording, with its courier, and must outlive the result. */
struct node_jobs *node_jobs_create(struct recording *node);

/* Call each interval. */
void node_jobs_sample(struct node_jobs *jobs);

/* Ends the streams of the jobs that are still running. */
void node_jobs_destroy(struct node_jobs *jobs, const char *reason);

#endif
