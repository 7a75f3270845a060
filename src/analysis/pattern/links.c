/* The open pairs as an undirected graph, in which subsets and grids can be looked for. */
#include "analysis/pattern/links.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NEIGHBOURS = 124 /* a box of radius 2 in three dimensions */
};

static const float HEAVIER = 1.5F;
static const float NEARER = 1.05F;

static struct links links_create(int32_t ranks, size_t room)
{
    return (struct links){.ranks = ranks,
                          .first = xcalloc((size_t)ranks + 2, sizeof(uint32_t)),
                          .items = xcalloc(room + 1, sizeof(struct link))};
}

void links_clear(struct links *links)
{
    free(links->first);
    free(links->items);
    *links = (struct links){0};
}

/* By pair: the weight of its link if it stands for one, else 0. Counts each rank's links. */
static float *weigh_pairs(const struct remainder *left, double level, bool mutual, int32_t *degrees)
{
    const struct comm_graph *graph = left->graph;
    float *weights = xcalloc(graph->pairs + 1, sizeof *weights);
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            double there = remainder_at(left, pair);
            if (there <= level)
                continue;
            int32_t peer = graph->peer[pair];
            double back = remainder_between(left, peer, rank);
            if (back > level ? peer < rank : mutual)
                continue;
            weights[pair] = (float)fmax(fmax(there, back), 1e-30);
            degrees[rank]++;
            degrees[peer]++;
        }
    }
    return weights;
}

static int32_t hub_degree(const int32_t *degrees, int32_t ranks)
{
    double *values = xcalloc((size_t)ranks, sizeof *values);
    size_t count = 0;
    for (int32_t rank = 0; rank < ranks; rank++)
        if (degrees[rank])
            values[count++] = degrees[rank];
    int32_t usual = (int32_t)values_median(values, count);
    free(values);
    return 3 * usual + 4;
}

/* Without `items`, counts into first[rank + 2]; with them, fills from first[rank + 1] on. */
static void place_links(const struct comm_graph *graph, const float *weights,
                        const int32_t *degrees, int32_t hub, uint32_t *first, struct link *items)
{
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            int32_t peer = graph->peer[pair];
            if (weights[pair] == 0 || degrees[rank] > hub || degrees[peer] > hub)
                continue;
            if (items) {
                items[first[rank + 1]++] = (struct link){peer, weights[pair]};
                items[first[peer + 1]++] = (struct link){rank, weights[pair]};
            } else {
                first[rank + 2]++;
                first[peer + 2]++;
            }
        }
    }
}

struct links links_above(const struct remainder *left, double level, enum link_choice choice,
                         struct budget *budget)
{
    const struct comm_graph *graph = left->graph;
    int32_t *degrees = xcalloc((size_t)graph->ranks, sizeof *degrees);
    float *weights = weigh_pairs(left, level, choice == LINKS_MUTUAL, degrees);
    int32_t hub = choice == LINKS_WITH_HUBS ? INT32_MAX : hub_degree(degrees, graph->ranks);

    struct links links = links_create(graph->ranks, 0);
    place_links(graph, weights, degrees, hub, links.first, NULL);
    for (int32_t rank = 0; rank < graph->ranks; rank++)
        links.first[rank + 2] += links.first[rank + 1];
    links.count = links.first[graph->ranks + 1];
    links.items = xrealloc(links.items, links.count + 1, sizeof *links.items);
    place_links(graph, weights, degrees, hub, links.first, links.items);
    free(weights);
    free(degrees);
    budget->work -= (double)graph->pairs + graph->ranks + 2 * (double)links.count;
    return links;
}

bool links_are_sparse(const struct links *links)
{
    size_t linked = 0;
    for (int32_t rank = 0; rank < links->ranks; rank++)
        linked += links_degree(links, rank) > 0;
    bool complete = linked > 32 && 10 * links->count > 8 * linked * linked;
    return !complete && links->count <= MOST_NEIGHBOURS * linked;
}

/* `merits` follows links->items, and `around` has the merit of each link of the near end. */
static bool is_bypassed(const struct links *links, const float *merits, const float *around,
                        int32_t far_end, float bar)
{
    LINKS_FOR (onward, links, far_end)
        if (merits[onward - links->items] > bar && around[onward->peer] > bar)
            return true;
    return false;
}

static struct links thin(const struct links *links, const float *merits, float margin,
                         struct budget *budget)
{
    struct links kept = links_create(links->ranks, links->count);
    float *around = xcalloc((size_t)links->ranks, sizeof *around);
    for (int32_t rank = 0; rank < links->ranks; rank++) {
        float best = 0;
        LINKS_FOR (link, links, rank) {
            around[link->peer] = merits[link - links->items];
            best = fmaxf(best, around[link->peer]);
        }
        LINKS_FOR (link, links, rank) {
            float bar = margin * around[link->peer];
            if (best <= bar || !is_bypassed(links, merits, around, link->peer, bar))
                kept.items[kept.count++] = *link;
        }
        LINKS_FOR (link, links, rank)
            around[link->peer] = 0;
        kept.first[rank + 1] = (uint32_t)kept.count;
        budget->work -= links_degree(links, rank) * (1 + links_degree(links, rank) / 16.0);
    }
    free(around);
    return kept;
}

struct links links_without_lighter(const struct links *links, struct budget *budget)
{
    float *merits = xcalloc(links->count + 1, sizeof *merits);
    for (size_t i = 0; i < links->count; i++)
        merits[i] = links->items[i].weight;
    struct links kept = thin(links, merits, HEAVIER, budget);
    free(merits);
    return kept;
}

/* The merit is the cosine between two ranks' neighbourhoods. In a box stencil it is a product over
 * the axes, so a diagonal has less than its faces even at the boundary. */
struct links links_without_farther(const struct links *links, struct budget *budget)
{
    float *merits = xcalloc(links->count + 1, sizeof *merits);
    int32_t *beside = xcalloc((size_t)links->ranks, sizeof *beside); /* which rank, plus 1 */
    for (int32_t rank = 0; rank < links->ranks; rank++) {
        float size = (float)links_degree(links, rank) + 1;
        LINKS_FOR (link, links, rank)
            beside[link->peer] = rank + 1;
        LINKS_FOR (link, links, rank) {
            int32_t common = 2;
            LINKS_FOR (onward, links, link->peer)
                common += beside[onward->peer] == rank + 1;
            merits[link - links->items] =
                (float)common / sqrtf(size * ((float)links_degree(links, link->peer) + 1));
        }
        budget->work -= size * size / 16;
    }
    struct links kept = thin(links, merits, NEARER, budget);
    free(beside);
    free(merits);
    return kept;
}

struct components links_components(const struct links *links)
{
    size_t ranks = (size_t)links->ranks;
    struct components components = {links->ranks, xcalloc(ranks, sizeof *components.of)};
    int32_t *queue = xcalloc(ranks, sizeof *queue);
    memset(components.of, -1, ranks * sizeof *components.of);
    for (int32_t rank = 0; rank < links->ranks; rank++) {
        if (components.of[rank] >= 0 || !links_degree(links, rank))
            continue;
        int32_t id = (int32_t)components.sizes.count, size = 1;
        queue[0] = rank;
        components.of[rank] = id;
        for (int32_t at = 0; at < size; at++) {
            LINKS_FOR (link, links, queue[at]) {
                if (components.of[link->peer] < 0) {
                    components.of[link->peer] = id;
                    queue[size++] = link->peer;
                }
            }
        }
        VEC_PUSH(&components.sizes, size);
    }
    free(queue);
    return components;
}

bool components_take_largest(struct components *components, bool *chosen)
{
    int32_t *largest = NULL;
    VEC_FOR (size, &components->sizes)
        if (*size > (largest ? *largest : 0))
            largest = size;
    if (!largest)
        return false;
    *largest = 0;
    for (int32_t rank = 0; rank < components->ranks; rank++)
        chosen[rank] = components->of[rank] == largest - components->sizes.items;
    return true;
}

void components_clear(struct components *components)
{
    free(components->of);
    free(components->sizes.items);
    *components = (struct components){0};
}
