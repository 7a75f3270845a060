/* The analysis of threads, put together. */
#include "analysis/threads/threads.h"

#include "base/memory.h"

#include <stdlib.h>

static void *compute(struct analysis_context *context)
{
    struct threads *threads = xcalloc(1, sizeof *threads);
    if (context->profile->measured_ranks) {
        threads_find_teams(context->profile, threads);
        threads_fit_nodes(context->profile, threads);
    }
    return threads;
}

static void destroy(void *result)
{
    struct threads *threads = result;
    VEC_FOR (node, &threads->nodes)
        free(node->crowd.ranks.items);
    free(threads->nodes.items);
    free(threads->teams.items);
    names_clear(&threads->texts);
    free(threads);
}

const struct threads *threads_of(struct analysis_context *context)
{
    static const struct analysis analysis = {compute, destroy};
    return analysis_get(context, &analysis);
}
