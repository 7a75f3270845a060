/* Simulated annealing by exchanging two vertices. Dense tables price a proposal in a few steps,
 * which only a small graph can afford. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAGES = 50
};

static const double cooling = 0.04; /* the last temperature over the first */

struct swapper {
    const struct cut_graph *graph;
    size_t parts;
    int32_t *part;
    struct members members;
    int32_t *place;   /* of each vertex in members.items */
    int64_t *between; /* vertices by vertices */
    int64_t *pull;    /* vertices by parts */
    int64_t gained;
};

static void move(struct swapper *swapper, int32_t v, int32_t to, int32_t place)
{
    const struct cut_graph *graph = swapper->graph;
    int32_t from = swapper->part[v];
    EDGES_OF (edge, graph, v) {
        int64_t *pull = swapper->pull + graph->to[edge] * swapper->parts;
        pull[from] -= graph->weight[edge];
        pull[to] += graph->weight[edge];
    }
    swapper->part[v] = to;
    swapper->place[v] = place;
    swapper->members.items[place] = v;
}

/* Offers a vertex the place of any member of a neighbour's part. */
static inline void propose(struct swapper *swapper, double allowed_loss, uint64_t bits)
{
    const struct cut_graph *graph = swapper->graph;
    int32_t u = (int32_t)random_scale((uint32_t)bits << 16, graph->vertices);
    uint32_t degree = graph->first[u + 1] - graph->first[u];
    if (!degree)
        return;
    uint32_t edge = graph->first[u] + random_scale((uint32_t)bits & 0xffff0000, degree);
    int32_t a = swapper->part[u], b = swapper->part[graph->to[edge]];
    if (a == b)
        return;
    int32_t place =
        swapper->members.first[b] +
        (int32_t)random_scale((uint32_t)(bits >> 32) << 16, members_count(&swapper->members, b));
    int32_t v = swapper->members.items[place];
    const int64_t *on_u = swapper->pull + u * swapper->parts;
    const int64_t *on_v = swapper->pull + v * swapper->parts;
    int64_t gain =
        on_u[b] - on_u[a] + on_v[a] - on_v[b] - 2 * swapper->between[u * graph->vertices + v];
    if ((double)gain < -allowed_loss)
        return;
    move(swapper, v, a, swapper->place[u]);
    move(swapper, u, b, place);
    swapper->gained += gain;
}

/* Fills the tables, and returns a typical vertex's scale of weights. */
static double prepare(struct swapper *swapper)
{
    const struct cut_graph *graph = swapper->graph;
    double sum = 0;
    for (int32_t v = 0; v < graph->vertices; v++) {
        double squares = 0;
        swapper->place[swapper->members.items[v]] = v;
        EDGES_OF (edge, graph, v) {
            int64_t weight = graph->weight[edge];
            swapper->between[v * graph->vertices + graph->to[edge]] = weight;
            swapper->pull[v * swapper->parts + swapper->part[graph->to[edge]]] += weight;
            squares += (double)weight * (double)weight;
        }
        sum += sqrt(squares);
    }
    return sum / graph->vertices;
}

void refine_swaps(const struct cut_graph *graph, struct parts parts, int64_t proposals, double heat,
                  uint64_t *random, int32_t *part)
{
    size_t count = graph->vertices;
    struct swapper swapper = {
        .graph = graph,
        .parts = parts.count,
        .part = numbers_copy(part, graph->vertices),
        .members = members_of(part, graph->vertices, parts.count),
        .place = xcalloc(count, sizeof *swapper.place),
        .between = xcalloc(count * count, sizeof *swapper.between),
        .pull = xcalloc(count * parts.count, sizeof *swapper.pull),
    };
    double noise[NOISE_LEVELS];
    noise_fill(noise);
    double first = heat * prepare(&swapper);
    int64_t best = 0;
    for (int stage = 0; stage < STAGES; stage++) {
        double temperature = first * pow(cooling, (double)stage / (STAGES - 1));
        for (int64_t i = 0; i < proposals / STAGES; i++) {
            uint64_t bits = random_next(random);
            propose(&swapper, temperature * noise[(bits >> 48) % NOISE_LEVELS], bits);
            if (swapper.gained > best) {
                best = swapper.gained;
                memcpy(part, swapper.part, count * sizeof *part);
            }
        }
    }
    members_clear(&swapper.members);
    free(swapper.part);
    free(swapper.place);
    free(swapper.between);
    free(swapper.pull);
}
