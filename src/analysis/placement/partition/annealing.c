/* Lets the parts' boundaries relax as those of a foam do. Single vertices move; a part that is too
 * large builds up pressure, and the sizes are held ever more firmly as the graph cools. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Each is a multiple of the moving vertex's own scale, so that light and heavy areas of one graph
 * cool together. */
static const double final_heat = 0.05;
static const double first_stiffness = 0.1, final_stiffness = 0.6;
static const double pressure_rate = 0.01;

struct foam {
    const struct cut_graph *graph;
    int32_t *part;
    float *scale;    /* by vertex: the root of the sum of its squared weights */
    int32_t *excess; /* by part */
    double *pressure;
    double noise[NOISE_LEVELS];
};

void noise_fill(double noise[NOISE_LEVELS])
{
    for (int i = 0; i < NOISE_LEVELS; i++)
        noise[i] = -log((i + 0.5) / NOISE_LEVELS);
}

static void sweep(struct foam *foam, double heat, double stiffness, uint64_t *random)
{
    const struct cut_graph *graph = foam->graph;
    int32_t *part = foam->part;
    uint64_t state = *random;
    for (int32_t v = 0; v < graph->vertices; v++) {
        uint32_t degree = graph->first[v + 1] - graph->first[v];
        if (!degree)
            continue;
        uint64_t bits = random_next(&state);
        int32_t from = part[v];
        int32_t to = part[graph->to[graph->first[v] + random_scale((uint32_t)bits, degree)]];
        if (to == from)
            continue;
        double resistance = stiffness * (foam->excess[to] - foam->excess[from] + 1) +
                            foam->pressure[to] - foam->pressure[from];
        double needed = resistance - heat * foam->noise[(bits >> 32) % NOISE_LEVELS];
        if ((double)cut_graph_gain(graph, part, v, to) > needed * foam->scale[v]) {
            part[v] = to;
            foam->excess[from]--;
            foam->excess[to]++;
        }
    }
    *random = state;
}

void refine_annealing(const struct cut_graph *graph, struct parts parts, int sweeps, double heat,
                      uint64_t *random, struct progress *progress, int32_t *part)
{
    struct foam foam = {
        .graph = graph,
        .part = part,
        .scale = xcalloc(graph->vertices, sizeof *foam.scale),
        .excess = xcalloc(parts.count, sizeof *foam.excess),
        .pressure = xcalloc(parts.count, sizeof *foam.pressure),
    };
    noise_fill(foam.noise);
    for (int32_t v = 0; v < graph->vertices; v++) {
        double squares = 0;
        EDGES_OF (edge, graph, v)
            squares += (double)graph->weight[edge] * (double)graph->weight[edge];
        foam.scale[v] = (float)sqrt(squares);
    }
    for (int i = 1; i <= sweeps; i++) {
        step_show(progress, "Annealing the placement", i, sweeps);
        double done = (double)i / sweeps;
        sweep(&foam, heat + (final_heat - heat) * done,
              first_stiffness + (final_stiffness - first_stiffness) * pow(done, 4), random);
        for (int32_t p = 0; p < parts.count; p++)
            foam.pressure[p] += pressure_rate * foam.excess[p];
    }
    free(foam.scale);
    free(foam.excess);
    free(foam.pressure);
    restore_sizes(graph, parts, part);
}
