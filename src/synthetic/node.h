/* One node of a made-up run, as the programs that fill its file see it. Private to this folder. */
#ifndef SONDE_SYNTHETIC_NODE_H
#define SONDE_SYNTHETIC_NODE_H

#include "base/hash.h"
#include "record/frame.h"
#include "record/rows.h"
#include "record/rows_mpi.h"
#include "synthetic/synthetic.h"

#include <math.h>
#include <stdio.h>

#define STUCK_SECONDS 0.5 /* before a killed run ends */

enum {
    FACES = 6,
    SCALAR_BYTES = 8
};

struct node {
    const struct synthetic *run;
    int32_t number, first, count;
    int32_t extents[3];
    uint64_t draws;
    char host[32];
    struct frame_writer *writer;
    FILE *file;
};

/* Each writes all of a node's frames. */
int solver_write(struct node *node, struct error *err);
int dynamics_write(struct node *node, struct error *err);

/* Seconds count from the run's start. */
int node_write_frame(struct node *node, double seconds, struct error *err);
void node_describe(struct node *node, int32_t interval_seconds);
void node_add_process(struct node *node, int32_t rank, bool ended);
void node_add_comms(struct node *node, int32_t rank);

/* Also counts the calls in the size bucket of `message_bytes`, unless that is 0. */
void node_add_call(struct node *node, struct call_row row, uint64_t message_bytes);

/* What a rank of a killed run is left in: all but the last are in a call at `site`. */
void node_add_stuck(struct node *node, int32_t rank, uint32_t site);

int32_t node_neighbour(const struct node *node, int32_t rank, int face);

/* The share of an iteration for which `rank` waits for the late one. */
double node_wait(const struct node *node, int32_t rank, int64_t iteration);

static inline uint64_t ns_of(double seconds)
{
    return (uint64_t)llround(seconds * 1e9);
}

static inline int64_t clock_at(const struct node *node, double seconds)
{
    double ahead = node->number * (node->run->clock_offset + node->run->clock_drift * seconds);
    return SYNTHETIC_START + llround((seconds + ahead) * 1e9);
}

static inline uint32_t process_of(const struct node *node, int32_t rank)
{
    return (uint32_t)(rank - node->first + 1);
}

static inline int32_t pid_of(const struct node *node, int32_t rank)
{
    return 1000 + rank - node->first;
}

/* From 0 to 1, and the same in every run. */
static inline double node_random(struct node *node)
{
    return (double)(hash_mix(++node->draws) >> 11) * 0x1p-53;
}

/* `value`, give or take `share` of it. */
static inline uint64_t node_about(struct node *node, double value, double share)
{
    return (uint64_t)(value * (1 + share * (2 * node_random(node) - 1)));
}

/* The level that comes nearest to keeping as many instances as a probe does at this age. */
uint32_t node_level(double seconds, double collectives_a_second);

#endif
