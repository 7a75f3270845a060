/* Says first that a job ended itself, since its other findings cover only part of its work. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The site of the rank's MPI_Abort, which returns in some libraries; or INDEX_NONE. */
static uint32_t abort_site(const struct profile *profile, const struct profile_rank *rank)
{
    VEC_FOR (activity, &rank->activities)
        if (activity->site != INDEX_NONE &&
            strcmp(profile_site_call(profile, activity->site)->name, "MPI_Abort") == 0)
            return activity->site;
    return INDEX_NONE;
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    int32_t first = 0, count = 0;
    for (int32_t rank = profile->rank_count; rank-- > 0;) {
        if (profile->ranks[rank].state == RANK_UNFINISHED &&
            abort_site(profile, &profile->ranks[rank]) != INDEX_NONE) {
            first = rank;
            count++;
        }
    }
    if (!count)
        return;
    char *rank = describe_rank(profile, first);
    char *site = describe_site(profile, abort_site(profile, &profile->ranks[first]));
    findings_add(
        findings,
        (struct finding){
            .code = "aborted",
            .section = "unfinished",
            .headline = "Aborted",
            .relevance = FINDING_URGENT,
            .seconds = NAN,
            .text = xformat("The program ended itself: %s called %s.", rank, site),
            .evidence =
                xformat("%d rank%s of %d called it, after %s of work.", count, text_plural(count),
                        profile->rank_count, units_duration(profile->elapsed).text),
            .next_step = xstrdup("Look for that rank's error message in the job's output."),
        });
    free(rank);
    free(site);
}

const struct rule rule_aborted = {.check = check};
