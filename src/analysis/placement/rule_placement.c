/* Finds traffic that another placement on the same nodes would keep off the network. */
#include "analysis/findings/findings.h"
#include "analysis/placement/advice.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

/* Less than this share of the off-node bytes is not worth another launch line. */
static const double least_gain = 0.05;

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct placement_advice *advice = analysis_get(context, &placement_analysis);
    if (advice->missing)
        return;
    const struct placement *before = advice->comparison->before, *after = advice->comparison->after;
    double gain = 1 - after->off_node_bytes / before->off_node_bytes;
    if (!(gain >= least_gain))
        return;

    char *command = placement_command(profile);
    findings_add(
        findings,
        (struct finding){
            .code = "placement",
            .section = "placement",
            .seconds = advice->seconds,
            .text = xformat("Another rank placement would send %s less between nodes: %s instead "
                            "of %s. Now %s sends most, %s.",
                            units_percent(gain).text, units_bytes(after->off_node_bytes).text,
                            units_bytes(before->off_node_bytes).text,
                            profile->nodes.items[before->busiest].host,
                            units_bytes(before->nodes[before->busiest].traffic.sent).text),
            .evidence =
                xformat("%s of the bytes stay on a node, and %s could. The time is an "
                        "estimate from the time spent exchanging them; only a run can tell.",
                        units_percent(before->on_node_bytes / advice->traffic->bytes).text,
                        units_percent(after->on_node_bytes / advice->traffic->bytes).text),
            .next_step = xformat("Run: %s", command),
        });
    free(command);
}

const struct rule rule_placement = {.check = check};
