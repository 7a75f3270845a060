/* Which file was at which address of a process, and when. It outlives the process. */
#ifndef SONDE_AGENT_SAMPLER_CODE_MAP_H
#define SONDE_AGENT_SAMPLER_CODE_MAP_H

#include "agent/sampler/image.h"
#include "base/vec.h"

struct code_mapping {
    int64_t time; /* on CLOCK_MONOTONIC; 0 for one that was found in /proc */
    uint64_t address, length, offset;
    struct image *image;
};

/* A zeroed map is empty; release `list.items` with free(). */
struct code_map {
    VEC(struct code_mapping) list; /* by time */
};

void code_map_add(struct code_map *map, struct code_mapping mapping);

/* Replaces the map with what /proc shows, unless the process is gone. */
void code_map_read(struct code_map *map, struct images *images, int pid);

/* Forgets what later mappings have replaced. Call it when all earlier samples have been placed. */
void code_map_prune(struct code_map *map);

/* NULL if nothing is known there. `offset` gets the place within the file. */
struct image *code_map_find(const struct code_map *map, uint64_t address, int64_t time,
                            uint64_t *offset);

#endif
