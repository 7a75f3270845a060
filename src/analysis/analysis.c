/* Computes each analysis of a profile once. */
#include "analysis/analysis.h"

#include "base/memory.h"

#include <stdlib.h>

struct analysis_context *analysis_create(const struct profile *profile,
                                         const struct settings *settings)
{
    struct analysis_context *context = xcalloc(1, sizeof *context);
    context->profile = profile;
    context->settings = settings;
    return context;
}

void analysis_destroy(struct analysis_context *context)
{
    if (!context)
        return;
    /* Last first, since a result may point into those that it was computed from. */
    for (size_t i = context->results.count; i-- > 0;) {
        const struct analysis_result *kept = &context->results.items[i];
        if (kept->result)
            kept->analysis->destroy(kept->result);
    }
    free(context->results.items);
    free(context);
}

const void *analysis_get(struct analysis_context *context, const struct analysis *analysis)
{
    VEC_FOR (kept, &context->results) {
        if (kept->analysis == analysis)
            return kept->result;
    }
    void *result = analysis->compute(context);
    VEC_PUSH(&context->results, (struct analysis_result){analysis, result});
    return result;
}
