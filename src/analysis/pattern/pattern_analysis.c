/* The graph and the pattern of a profile, as analyses. */
#include "analysis/pattern/pattern.h"

static void *compute_graph(struct analysis_context *context)
{
    return comm_graph_from_profile(context->profile);
}

static void destroy_graph(void *graph)
{
    comm_graph_destroy(graph);
}

static void *compute_pattern(struct analysis_context *context)
{
    struct pattern_options options = {.quick = true};
    return pattern_find(analysis_get(context, &comm_graph_analysis), &options);
}

static void destroy_pattern(void *pattern)
{
    pattern_destroy(pattern);
}

const struct analysis comm_graph_analysis = {compute_graph, destroy_graph};
const struct analysis pattern_analysis = {compute_pattern, destroy_pattern};
