/* Finds waiting in collectives that uneven totals cannot explain: the late rank keeps changing. */
#include "analysis/balance/balance.h"
#include "analysis/waiting/symptoms.h"
#include "analysis/waiting/waiting.h"

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct waiting *waiting = analysis_get(context, &waiting_analysis);
    double mean = waiting->total.rank_seconds / profile->measured_ranks;
    double seconds = waiting->shared_seconds;
    if (!waiting->sites.count || !above_noise(profile, seconds))
        return;
    const struct waiting_site *worst = waiting->sites.items;
    char *site = describe_site(profile, worst->site);
    findings_add(
        findings,
        (struct finding){
            .code = "late-arrivals",
            .section = "waiting",
            .headline = "Waiting in collectives",
            .seconds = seconds,
            .follows = CAUSES_OF_CPU_SHORTAGE " late-sender late-receiver all-to-one",
            .text =
                xformat("Ranks take turns to be late for collectives, most of all for %s.", site),
            .evidence =
                xformat("The average rank waits %s in collectives, of which uneven totals "
                        "of work explain %s. At that site rank %d costs most, and is "
                        "last in %s of the calls.",
                        units_seconds(mean).text, units_seconds(balance->imbalance.seconds).text,
                        worst->ranks.items[0].id, units_percent(worst->ranks.items[0].share).text),
            .next_step = xstrdup("Even out the work of each phase before that call, call it less "
                                 "often, or use its non-blocking form and work meanwhile."),
        });
    free(site);
}

const struct rule rule_late_arrivals = {.check = check};
