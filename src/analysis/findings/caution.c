/* Whether a run's times can be taken as they stand. */
#include "analysis/findings/caution.h"

#include "analysis/balance/balance.h"
#include "analysis/findings/findings.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

/* A wait for CPUs matters from this many seconds, and this share of a rank's time. */
static const double least_wait = 1, least_wait_share = 0.15;

static bool job_crowds_itself(struct analysis_context *context)
{
    const struct findings *findings = analysis_get(context, &findings_analysis);
    VEC_FOR (finding, &findings->list)
        if (strcmp(finding->code, "oversubscription") == 0 ||
            strcmp(finding->code, "bad-binding") == 0)
            return true;
    return false;
}

char *caution_of(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    struct spread waited = {0};
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        if (profile_has_rank(profile, rank))
            spread_add(&waited, rank, profile->ranks[rank].run_queue_seconds);
    if (!waited.ranks || waited.mean < least_wait)
        return NULL;
    /* The wait is a sum over threads, so it is set against their CPU time as well. */
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct balance_group *job = &balance->job;
    double whole = fmax(job->elapsed.mean + job->startup.mean, waited.mean + job->cpu.mean);
    if (waited.mean < least_wait_share * whole || job_crowds_itself(context))
        return NULL;
    return xformat(
        "The average rank waited %s for a CPU, and had one for %s. Other work or a CPU "
        "quota may have held it back, which lengthens its times and can mislead the findings.",
        units_seconds(waited.mean).text, units_seconds(job->cpu.mean).text);
}
