/* A program's communication as a short sum of known patterns. */
#include "analysis/pattern/pattern.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct pattern *pattern_find(const struct comm_graph *graph, const struct pattern_options *options)
{
    (void)options;
    struct pattern *pattern = xcalloc(1, sizeof *pattern);
    pattern->ranks = graph->ranks;
    pattern->explained = pattern->pairs_explained = NAN;
    return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
    free(pattern);
}

const struct pattern_term *pattern_main_grid(const struct pattern *pattern)
{
    VEC_FOR (term, &pattern->terms)
        if (term->kind == PATTERN_STENCIL || term->kind == PATTERN_SWEEP)
            return term;
    return NULL;
}
