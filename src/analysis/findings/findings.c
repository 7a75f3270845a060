/* Runs the rules, drops what is too small to matter, and ranks the rest. */
#include "analysis/findings/findings.h"

#include "analysis/findings/causes.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double least_share = 0.01;

extern const struct rule *const finding_rules[];

static void finding_clear(struct finding *finding)
{
    free(finding->text);
    free(finding->evidence);
    free(finding->next_step);
}

void findings_add(struct findings *findings, struct finding finding)
{
    bool costly = finding.seconds > 0 && finding.seconds >= findings->threshold;
    if (costly || finding.relevance != FINDING_IF_COSTLY)
        VEC_PUSH(&findings->list, finding);
    else
        finding_clear(&finding);
}

static double weight_of(const struct finding *finding)
{
    return isnan(finding->seconds) ? -1 : finding->seconds;
}

static int most_important_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = COMPARE(b->relevance == FINDING_URGENT, a->relevance == FINDING_URGENT);
    if (!order)
        order = COMPARE(weight_of(b), weight_of(a));
    if (!order)
        order = COMPARE(a->depth, b->depth);
    if (!order)
        order = strcmp(a->code, b->code);
    return order ? order : strcmp(a->text, b->text);
}

/* Start-up is part of the run that a user waits for, but not of a region or a time range. */
static double run_seconds(const struct profile *profile)
{
    const struct profile_options *options = &profile->options;
    bool whole = !options->region && options->from == 0 && options->to == 0;
    return whole ? fmax(profile->step->seconds, profile->elapsed) : profile->elapsed;
}

struct findings *findings_from(struct analysis_context *context, const struct rule *const *rules)
{
    struct findings *findings = xcalloc(1, sizeof *findings);
    if (!context->profile->measured_ranks)
        return findings;
    findings->threshold = least_share * run_seconds(context->profile);
    for (; *rules; rules++)
        (*rules)->check(context, findings);
    findings_link_causes(findings);
    vec_sort(findings->list.items, findings->list.count, sizeof(struct finding),
             most_important_first);
    return findings;
}

void findings_destroy(struct findings *findings)
{
    if (!findings)
        return;
    VEC_FOR (finding, &findings->list)
        finding_clear(finding);
    free(findings->list.items);
    free(findings);
}

static void *compute(struct analysis_context *context)
{
    findings_prepare(context);
    return findings_from(context, finding_rules);
}

static void destroy(void *result)
{
    findings_destroy(result);
}

const struct analysis findings_analysis = {.compute = compute, .destroy = destroy};
