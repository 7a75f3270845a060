/* Finds ranks that compute for longer than the others, who then wait for them. */
#include "analysis/balance/balance.h"
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

/* Equal work differs by a few percent from scheduling and caches alone. */
static const double noise = 0.05;

/* The site where the other ranks spend the most time beyond what `rank` does, or INDEX_NONE. */
static uint32_t waiting_site(const struct profile *profile, const struct balance *balance,
                             int32_t rank)
{
    uint32_t found = INDEX_NONE;
    double longest = 0;
    VEC_FOR (row, &balance->sites) {
        const struct rank_site *own = profile_rank_site(&profile->ranks[rank], row->id);
        double excess = row->seconds.mean - (own ? seconds_of(own->totals.ns) : 0);
        if (excess > longest && profile_site_call(profile, row->id)->family != FAMILY_STARTUP) {
            longest = excess;
            found = row->id;
        }
    }
    return found;
}

static char *evidence_for(const struct profile *profile, const struct balance *balance)
{
    const struct spread *computation = &balance->job.computation;
    struct buffer text = {0};
    buffer_printf(&text, "Load balance is %s; rank %d computes least, for %s.",
                  units_percent(balance->efficiency.load_balance).text, computation->min_rank,
                  units_seconds(computation->min).text);
    uint32_t site = waiting_site(profile, balance, computation->max_rank);
    if (site != INDEX_NONE) {
        char *name = describe_site(profile, site);
        buffer_printf(&text, " The others wait most in %s.", name);
        free(name);
    }
    return buffer_take(&text);
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct spread *computation = &balance->job.computation;
    if (!profile_communicates(profile) || !(balance->efficiency.load_balance < 1 - noise))
        return;

    char *busiest = describe_rank(profile, computation->max_rank);
    findings_add(
        findings,
        (struct finding){
            .code = "uneven-computation",
            .section = "time",
            .seconds = balance->imbalance.seconds,
            .text = xformat("Computation is uneven: %s computes for %s, against a mean of %s.",
                            busiest, units_seconds(computation->max).text,
                            units_seconds(computation->mean).text),
            .evidence = evidence_for(profile, balance),
            .next_step = xformat("Move work from rank %d to the others. The report's --by rank "
                                 "shows every rank's share.",
                                 computation->max_rank),
        });
    free(busiest);
}

const struct rule rule_uneven_computation = {.check = check};
