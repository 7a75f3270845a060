/* Finds hosts whose ranks all take longer over the same work. */
#include "analysis/waiting/slow_node.h"
#include "analysis/waiting/symptoms.h"

static char *evidence_for(const struct profile *profile, const struct slow_node *slow)
{
    struct buffer text = {0};
    buffer_printf(&text,
                  "Every rank on %s computes for longer than every rank on %s, with as many "
                  "calls and bytes.",
                  profile->nodes.items[slow->nodes.items[0]].host,
                  profile->nodes.items[slow->typical].host);
    if (slow->functions_alike)
        buffer_printf(&text, " Its functions take the same shares of the time.");
    if (slow->short_of_cpu)
        buffer_printf(&text, " Its ranks each waited %s for a core, against %s.",
                      units_seconds(slow->run_queue).text,
                      units_seconds(slow->typical_run_queue).text);
    if (!slow->functions_alike && !slow->short_of_cpu)
        buffer_printf(&text, " Work that is heavier on just these ranks would look the same.");
    return buffer_take(&text);
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct slow_node *slow = analysis_get(context, &slow_node_analysis);
    if (!slow->nodes.count)
        return;
    char *hosts = slow_node_hosts(profile, slow);
    bool one = slow->nodes.count == 1;
    findings_add(
        findings,
        (struct finding){
            .code = "slow-node",
            .section = "waiting",
            .headline = "Held up by a slow node",
            .seconds = slow->seconds,
            .follows = slow->short_of_cpu ? CAUSES_OF_CPU_SHORTAGE : "stalled-node gpu-throttled",
            .text = xformat("%s %s slow: %s %.2f times as long over the same work.", hosts,
                            one ? "is" : "are", one ? "its ranks take" : "their ranks take up to",
                            slow->slowdown),
            .evidence = evidence_for(profile, slow),
            .next_step = xformat("Run again without it (with Slurm, --exclude=%s). If that helps, "
                                 "ask the cluster's staff to look for %s.",
                                 hosts,
                                 slow->short_of_cpu ? "other processes on its cores"
                                                    : "a throttled CPU or failing memory"),
        });
    free(hosts);
}

const struct rule rule_slow_node = {.check = check};
