/* Reports the slow phases of I/O: as a stalled node, unless every one of several was slow. */
#include "analysis/findings/findings.h"
#include "analysis/io/slow.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

/* Shared file systems always vary a little. */
static const double least_share = 0.05;

static const char *next_step(const struct io_slow_phase *phase, bool everywhere)
{
    if (phase->other_writer)
        return "Find what else writes on that node, or ask the scheduler for whole nodes.";
    if (everywhere)
        return "Ask the cluster's staff what loaded the file system at that time.";
    return "See that node's health with --node. If it stalls in other runs too, exclude it and "
           "tell the cluster's staff.";
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct io_totals *totals = analysis_get(context, &io_totals_analysis);
    if (!totals || totals->seconds.max < least_share * totals->elapsed)
        return;
    const struct io_slow *slow = analysis_get(context, &io_slow_analysis);
    if (!slow->phases.count || slow->lost_seconds < least_share * totals->elapsed)
        return;
    const struct io_slow_phase *worst = slow->phases.items;
    bool everywhere = profile->nodes.count > 1 && worst->nodes.count == profile->nodes.count;
    size_t others = slow->phases.count - 1;
    char *text = io_slow_describe(profile, worst);
    char *more = others ? xformat(" The report lists %zu more slow phase%s.", others,
                                  text_plural((double)others))
                        : xstrdup("");
    const char *moved =
        worst->evidence.count ? health_metrics[worst->evidence.items->metric].title : NULL;
    findings_add(findings,
                 (struct finding){
                     .code = everywhere ? "slow-io-phase" : "stalled-node",
                     .section = "io",
                     .seconds = slow->lost_seconds,
                     .text = moved ? xformat("%s It came with a rise in %s.%s", text, moved, more)
                                   : xformat("%s%s", text, more),
                     .evidence = io_slow_describe_evidence(profile, worst),
                     .next_step = xstrdup(next_step(worst, everywhere)),
                     .headline = "Slowed by I/O",
                 });
    free(text);
    free(more);
}

const struct rule rule_stalled_node = {.check = check};
