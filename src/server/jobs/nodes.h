/* Nodes, gathered from the streams of their own service and of the jobs on them. */
#ifndef SONDE_SERVER_JOBS_NODES_H
#define SONDE_SERVER_JOBS_NODES_H

#include "server/access/access.h"
#include "server/jobs/catalog.h"
#include "server/jobs/counters.h"

/* Each recording on a node measures the whole node too. Node counters are ratios, so adding several
 * gives their mean. They count only without the service, since any user can send one. */
struct node_sums {
    struct sample service, recordings;
    struct sample jobs; /* those that the caller may see */
};

void node_sums_add(struct node_sums *sums, const struct caller *caller, const struct job *job,
                   const struct sample *sample);

/* A total is given as a rate, over `jobs.span`. */
double node_sums_value(const struct node_sums *sums, const struct counter *counter);
void node_sums_clear(struct node_sums *sums);

enum node_state {
    NODE_BUSY,
    NODE_IDLE,
    NODE_SILENT,
    NODE_STATES,
};

extern const char *const node_state_names[]; /* ends with NULL */

struct node {
    const char *host;
    enum node_state state;
    bool service;
    int64_t seen; /* the time of its last frame; 0 if only a scheduler names it */
    int32_t cpus;
    int64_t memory_bytes;
    json_t *jobs; /* those that the caller may see, or NULL */
    size_t other_jobs;
    struct node_sums sums;
};

/* A zeroed set is empty. */
struct nodes {
    struct names hosts;
    VEC(struct node) list;
};

/* As they are now. It takes the catalog's lock. */
void nodes_gather_live(struct nodes *nodes, const struct caller *caller, struct catalog *catalog);

/* From jobs, and nodes' own, that history_narrow has cut to `range`. */
void nodes_gather_range(struct nodes *nodes, const struct caller *caller, const job_list *jobs,
                        struct span range);
void nodes_clear(struct nodes *nodes);

#endif
