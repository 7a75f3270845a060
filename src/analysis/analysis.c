/* Computes each analysis of a profile once. */
#include "analysis/analysis.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/progress.h"
#include "base/side_thread.h"

#include <errno.h>
#include <stdlib.h>

struct analysis_aside {
    struct analysis_context context;
    struct analysis_result kept;
    pthread_t thread;
};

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
    if (context->aside)
        analysis_get(context, context->aside->kept.analysis);
    /* Last first, since a result may point into those that it was computed from. */
    for (size_t i = context->results.count; i-- > 0;) {
        const struct analysis_result *kept = &context->results.items[i];
        if (kept->result)
            kept->analysis->destroy(kept->result);
    }
    free(context->results.items);
    free(context);
}

static const struct analysis_result *find_result(const struct analysis_context *context,
                                                 const struct analysis *analysis)
{
    VEC_FOR (kept, &context->results) {
        if (kept->analysis == analysis)
            return kept;
    }
    return NULL;
}

static void *compute_aside(void *argument)
{
    struct analysis_aside *aside = argument;
    aside->kept.result = aside->kept.analysis->compute(&aside->context);
    return NULL;
}

void analysis_start(struct analysis_context *context, const struct analysis *analysis)
{
    if (context->aside || find_result(context, analysis) || side_thread_cpus() < 2)
        return;
    struct analysis_aside *aside = xcalloc(1, sizeof *aside);
    *aside = (struct analysis_aside){{context->profile, context->settings}, {analysis}};
    if (side_thread_start(&aside->thread, compute_aside, aside))
        context->aside = aside;
    else
        free(aside);
}

static void *await_aside(struct analysis_context *context)
{
    struct progress progress = progress_begin("Analysing the run", 0);
    for (;; progress_update(&progress, 0)) {
        int64_t until = nanoseconds_on(CLOCK_REALTIME) + SECOND / 10;
        const struct timespec limit = {until / SECOND, until % SECOND};
        if (pthread_timedjoin_np(context->aside->thread, NULL, &limit) != ETIMEDOUT)
            break;
    }
    progress_end(&progress);
    void *result = context->aside->kept.result;
    free(context->aside);
    context->aside = NULL;
    return result;
}

const void *analysis_get(struct analysis_context *context, const struct analysis *analysis)
{
    const struct analysis_result *kept = find_result(context, analysis);
    if (kept)
        return kept->result;
    bool started = context->aside && context->aside->kept.analysis == analysis;
    void *result = started ? await_aside(context) : analysis->compute(context);
    VEC_PUSH(&context->results, (struct analysis_result){analysis, result});
    return result;
}
