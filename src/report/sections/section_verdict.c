/* The run in one sentence, and a caution if its times cannot be taken as they stand. */
#include "analysis/balance/balance.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/verdict.h"
#include "base/memory.h"
#include "base/units.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A wait for CPUs matters from this many seconds, and this share of a rank's time. */
static const double least_wait = 1, least_wait_share = 0.15;

static bool job_crowds_itself(struct report *report)
{
    const struct findings *findings = analysis_get(report->analysis, &findings_analysis);
    VEC_FOR (finding, &findings->list)
        if (strcmp(finding->code, "oversubscription") == 0 ||
            strcmp(finding->code, "bad-binding") == 0)
            return true;
    return false;
}

/* A rank that is kept from its CPU looks like a late sender, or like one with more work. Returns a
 * text to free, or NULL. */
static char *caution_of(struct report *report)
{
    const struct profile *profile = report->profile;
    struct spread waited = {0};
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        if (profile_has_rank(profile, rank))
            spread_add(&waited, rank, profile->ranks[rank].run_queue_seconds);
    if (!waited.ranks || waited.mean < least_wait)
        return NULL;
    /* The wait is a sum over threads, so it is set against their CPU time as well. */
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct balance_group *job = &balance->job;
    double whole = fmax(job->elapsed.mean + job->startup.mean, waited.mean + job->cpu.mean);
    if (waited.mean < least_wait_share * whole || job_crowds_itself(report))
        return NULL;
    return xformat(
        "The average rank waited %s for a CPU, and had one for %s. Other work or a CPU "
        "quota may have held it back, which lengthens its times and can mislead the findings.",
        units_seconds(waited.mean).text, units_seconds(job->cpu.mean).text);
}

static void print_summary(struct report *report, FILE *out)
{
    const struct verdict *verdict = analysis_get(report->analysis, &verdict_analysis);
    const struct findings *findings = analysis_get(report->analysis, &findings_analysis);
    char *caution = caution_of(report);
    if (caution)
        text_paragraph(out, "", "Caution: %s", caution);
    free(caution);
    bool findings_follow = !report->options.section || report_asks_for(report, "findings");
    bool repeated_below = findings_follow && findings->list.count &&
                          strcmp(findings->list.items[0].text, verdict->text) == 0;
    text_paragraph(out, "", "%s.%s%s", verdict->headline, repeated_below ? "" : " ",
                   repeated_below ? "" : verdict->text);
}

static void print_text(struct report *report, FILE *out)
{
    fputc('\n', out);
    print_summary(report, out);
}

static void put_json(struct report *report, json_t *document)
{
    const struct verdict *verdict = analysis_get(report->analysis, &verdict_analysis);
    json_t *object = json_put_object(document, "verdict");
    json_put_text(object, "code", verdict->code);
    json_put_text(object, "headline", verdict->headline);
    json_put_text(object, "text", verdict->text);
    char *caution = caution_of(report);
    json_put_text(object, "caution", caution);
    free(caution);
}

const struct section section_verdict = {
    .name = "verdict",
    .order = 100,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
};
