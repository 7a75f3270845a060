/* The open pairs as an undirected graph, in which subsets and grids can be looked for. */
#ifndef SONDE_ANALYSIS_PATTERN_LINKS_H
#define SONDE_ANALYSIS_PATTERN_LINKS_H

#include "analysis/pattern/remainder.h"

struct link {
    int32_t peer;
    float weight;
};

/* Each link is listed at both its ends: those of rank r are first[r] to first[r + 1] - 1. */
struct links {
    int32_t ranks;
    size_t count;
    uint32_t *first;
    struct link *items;
};

#define LINKS_FOR(each, links, rank)                                                               \
    for (struct link *each = (links)->items + (links)->first[rank];                                \
         each < (links)->items + (links)->first[(rank) + 1]; each++)

static inline int32_t links_degree(const struct links *links, int32_t rank)
{
    return (int32_t)(links->first[rank + 1] - links->first[rank]);
}

/* Hubs, which have far more peers than other ranks, are left without links by the first two. */
enum link_choice {
    LINKS_ONE_WAY,
    LINKS_MUTUAL,
    LINKS_WITH_HUBS, /* one way */
};

/* The pairs with more than `level` open bytes. */
struct links links_above(const struct remainder *left, double level, enum link_choice choice,
                         struct budget *budget);

/* Whether ranks have few enough links to be a stencil's. */
bool links_are_sparse(const struct links *links);

/* Each drops the links that close a triangle of two better ones: heavier, or between ranks with
 * more of their peers in common. */
struct links links_without_lighter(const struct links *links, struct budget *budget);
struct links links_without_farther(const struct links *links, struct budget *budget);
void links_clear(struct links *links);

/* Connected sets of two or more ranks, in order of their lowest. */
struct components {
    int32_t ranks;
    int32_t *of; /* by rank; -1 for none */
    VEC(int32_t) sizes;
};

struct components links_components(const struct links *links);

/* Marks the ranks of the largest that has not been taken yet. False when none is left. */
bool components_take_largest(struct components *components, bool *chosen);
void components_clear(struct components *components);

#endif
