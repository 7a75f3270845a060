/* The best partition of a tiny graph, by dynamic programming over sets of vertices. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"

#include <stdlib.h>

struct subset {
    int64_t inside; /* the weight among its vertices */
    int64_t best;   /* the most weight within parts, if it fills the first few parts */
    uint32_t last;  /* the last of those parts */
    int32_t size;
};

static void weigh(const struct cut_graph *graph, struct subset *sets, uint32_t all)
{
    for (uint32_t set = 1; set <= all; set++) {
        const struct subset *rest = &sets[set & (set - 1)];
        sets[set] = (struct subset){.inside = rest->inside, .best = -1, .size = rest->size + 1};
        EDGES_OF (edge, graph, __builtin_ctz(set)) {
            if (set >> graph->to[edge] & 1)
                sets[set].inside += graph->weight[edge];
        }
    }
}

static void choose_last(struct subset *sets, uint32_t set, int32_t size)
{
    for (uint32_t last = set; last; last = (last - 1) & set) {
        if (sets[last].size == size && sets[set ^ last].best + sets[last].inside > sets[set].best) {
            sets[set].best = sets[set ^ last].best + sets[last].inside;
            sets[set].last = last;
        }
    }
}

void start_exactly(const struct cut_graph *graph, struct parts parts, int32_t *part)
{
    uint32_t all = (1U << graph->vertices) - 1;
    struct subset *sets = xcalloc((size_t)all + 1, sizeof *sets);
    weigh(graph, sets, all);
    for (int32_t p = 0, filled = 0; p < parts.count; p++) {
        filled += parts.sizes[p];
        for (uint32_t set = 1; parts.sizes[p] && set <= all; set++) {
            if (sets[set].size == filled)
                choose_last(sets, set, parts.sizes[p]);
        }
    }
    for (int32_t p = parts.count - 1; p >= 0; p--) {
        uint32_t last = parts.sizes[p] ? sets[all].last : 0;
        all ^= last;
        for (; last; last &= last - 1)
            part[__builtin_ctz(last)] = p;
    }
    free(sets);
}
