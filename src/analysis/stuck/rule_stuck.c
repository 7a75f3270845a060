/* Puts a stuck job before all other findings. */
#include "analysis/findings/findings.h"
#include "analysis/stuck/stuck.h"
#include "base/memory.h"

static const char *headline_of(const struct stuck *stuck)
{
    if (stuck->died)
        return stuck->culprits.count > 1 ? "Ranks died" : "A rank died";
    if (stuck->kind == STUCK_DEADLOCK)
        return "Deadlocked";
    return stuck->kind == STUCK_STALLED ? "Stalled" : "Stuck";
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct stuck *stuck = analysis_get(context, &stuck_analysis);
    if (stuck->kind == STUCK_NOT)
        return;
    bool cycle = stuck->kind == STUCK_DEADLOCK;
    findings_add(findings, (struct finding){
                               .code = cycle ? "deadlock" : "stuck",
                               .section = "stuck",
                               .headline = headline_of(stuck),
                               .relevance = FINDING_URGENT,
                               .seconds = stuck->seconds,
                               .text = xstrdup(stuck->text),
                               .evidence = xstrdup(stuck->evidence),
                               .next_step = xstrdup(stuck->next_step),
                           });
}

const struct rule rule_stuck = {.check = check};
