/* What the rules on oversubscription and on bad binding share. */
#include "analysis/threads/crowds.h"

#include "analysis/findings/describe.h"
#include "analysis/threads/threads.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_RANGES = 4
};

static bool is_overfull(const struct node_threads *node)
{
    return node->busy_threads > node->cpus;
}

void crowds_report(struct analysis_context *context, struct findings *findings, bool overfull,
                   struct finding finding, const char *next_step)
{
    const struct threads *threads = threads_of(context);
    const struct node_threads *worst = NULL;
    size_t affected = 0;
    VEC_FOR (node, &threads->nodes) {
        if (!node->crowd.threads || !node->cpus || is_overfull(node) != overfull)
            continue;
        affected++;
        if (!worst || node->crowd.saving > worst->crowd.saving)
            worst = node;
    }
    if (!worst)
        return;
    const struct crowd *crowd = &worst->crowd;
    char *ranks = describe_ranks(crowd->ranks.items, crowd->ranks.count, MOST_RANGES);
    finding.section = "threads";
    finding.seconds = fmin(crowd->saving, threads->most_lost);
    finding.text = xformat(
        "%d busy threads of rank%s %s share CPU%s %s on %s, where the job may "
        "use %d.",
        crowd->threads, crowd->ranks.count > 1 ? "s" : "", ranks, crowd->cpu_count > 1 ? "s" : "",
        crowd->cpus, context->profile->nodes.items[worst - threads->nodes.items].host, worst->cpus);
    finding.evidence =
        xformat("Each waited for a CPU for %s on average. Nodes affected: %zu of %zu.",
                units_seconds(crowd->waited).text, affected, threads->nodes.count);
    finding.next_step = xstrdup(next_step);
    findings_add(findings, finding);
    free(ranks);
}
