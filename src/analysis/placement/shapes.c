/* The ranks x threads shapes of a node that are worth trying. */
#include "analysis/placement/shapes.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SHAPES = 8
};

struct blocks {
    int32_t count;
    int32_t *of; /* by rank */
};

/* Blocks of `size` ranks that belong together. */
static struct blocks gather_blocks(const struct place_traffic *traffic,
                                   const struct pattern *pattern, int32_t size)
{
    int32_t ranks = traffic->graph->ranks, count = (ranks + size - 1) / size;
    int32_t *sizes = xcalloc(count, sizeof *sizes), *of = xcalloc(ranks, sizeof *of);
    for (int32_t i = 0; i < count; i++)
        sizes[i] = size;
    const char *method;
    place_solve(&(struct place_request){.traffic = traffic,
                                        .pattern = pattern,
                                        .nodes = {count, sizes},
                                        .effort = EFFORT_QUICK},
                of, &method, NULL);
    free(sizes);
    return (struct blocks){count, of};
}

static double blocks_cut(const struct place_traffic *traffic, const struct pattern *pattern,
                         int32_t size)
{
    struct blocks blocks = gather_blocks(traffic, pattern, size);
    double bytes = place_traffic_off_node(traffic, blocks.of, blocks.count);
    free(blocks.of);
    return bytes;
}

/* Makes each block of `merged` ranks one rank, numbered in the order of its lowest. */
static struct shape_traffic traffic_of(const struct place_traffic *traffic,
                                       const struct pattern *pattern, int32_t merged,
                                       int32_t per_node)
{
    struct blocks blocks = gather_blocks(traffic, pattern, merged);
    struct shape_traffic shape = {
        .ranks = blocks.count,
        .nodes = (blocks.count + per_node - 1) / per_node,
        .bytes = place_traffic_off_node(traffic, blocks.of, blocks.count),
    };
    int32_t *number = xcalloc(blocks.count, sizeof *number), numbered = 0;
    for (int32_t rank = 0; rank < traffic->graph->ranks; rank++) {
        int32_t *own = &number[blocks.of[rank]];
        *own = *own ? *own : ++numbered;
        blocks.of[rank] = (*own - 1) / per_node;
    }
    shape.smp_bytes = place_traffic_off_node(traffic, blocks.of, shape.nodes);
    shape.placed_bytes = fmin(shape.smp_bytes, blocks_cut(traffic, pattern, merged * per_node));
    free(number);
    free(blocks.of);
    return shape;
}

shape_list shapes_list(const struct place_traffic *traffic, const struct pattern *pattern,
                       int32_t per_node, int32_t threads, int32_t numa_cores)
{
    shape_list shapes = {0};
    struct progress progress = progress_begin("Shapes tried", 0);
    for (int32_t factor = 1; factor <= per_node && shapes.count < MOST_SHAPES; factor++) {
        int64_t wider = (int64_t)threads * factor;
        bool straddles = numa_cores && numa_cores % wider && wider % numa_cores;
        if (per_node % factor || wider > INT32_MAX || (factor > 1 && straddles))
            continue;
        progress_update(&progress, shapes.count);
        VEC_PUSH(&shapes, (struct shape){per_node / factor, (int32_t)wider,
                                         traffic_of(traffic, pattern, 1, per_node / factor),
                                         traffic_of(traffic, pattern, factor, per_node / factor)});
    }
    progress_end(&progress);
    return shapes;
}
