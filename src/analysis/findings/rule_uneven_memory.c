/* Finds a rank that needs far more memory than the others, and so limits the whole job's size. */
#include "analysis/balance/balance.h"
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

/* Beside the mean of the other ranks. A first rank often holds some megabytes more. */
static const double least_ratio = 1.5, least_excess = 100e6;

static char *evidence_for(const struct profile *profile, const struct balance *balance)
{
    const struct spread *peak = &balance->job.peak_resident_bytes;
    uint32_t id = profile->ranks[peak->max_rank].node;
    const struct profile_node *node = &profile->nodes.items[id];
    if (node->memory_bytes <= 0)
        return xformat("Rank %d needs least, %s.", peak->min_rank,
                       units_binary_bytes(peak->min).text);
    return xformat("Rank %d needs least, %s. The peaks of the ranks on %s add up to %s of its %s.",
                   peak->min_rank, units_binary_bytes(peak->min).text, node->host,
                   units_binary_bytes(balance->nodes.items[id].peak_resident_bytes.sum).text,
                   units_binary_bytes((double)node->memory_bytes).text);
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct spread *peak = &balance->job.peak_resident_bytes;
    if (peak->ranks < 2)
        return;
    double others = (peak->sum - peak->max) / (peak->ranks - 1);
    if (peak->max < least_ratio * others || peak->max - others < least_excess)
        return;
    char *largest = describe_rank(profile, peak->max_rank);
    findings_add(findings,
                 (struct finding){
                     .code = "uneven-memory",
                     .section = "usage",
                     .seconds = NAN,
                     .relevance = FINDING_ALWAYS,
                     .text = xformat("Memory is uneven: %s peaks at %s, and the others at %s on "
                                     "average.",
                                     largest, units_binary_bytes(peak->max).text,
                                     units_binary_bytes(others).text),
                     .evidence = evidence_for(profile, balance),
                     .next_step = xformat("Spread the data that rank %d holds alone, or put fewer "
                                          "ranks on its node: it will run out first as the "
                                          "problem grows.",
                                          peak->max_rank),
                 });
    free(largest);
}

const struct rule rule_uneven_memory = {.check = check};
