/* The io section's slow phases, each with what node health says of it. */
#include "analysis/io/slow.h"
#include "report/io/io_report.h"

#include <stdlib.h>

enum {
    MOST_IN_TEXT = 3
};

static void push_evidence(json_t *rows, const struct io_evidence *evidence)
{
    json_t *row = json_push_object(rows);
    json_put_text(row, "metric", health_metrics[evidence->metric].name);
    json_put_number(row, "during", evidence->during);
    json_put_number(row, "otherwise", evidence->otherwise);
    json_put_number(row, "correlation", evidence->correlation);
    json_put_integer(row, "samples_during", evidence->samples_during);
    json_put_integer(row, "samples_otherwise", evidence->samples_otherwise);
    json_put_text(row, "strength", evidence_strength_name(evidence->strength));
}

void io_put_slow(struct report *report, json_t *io)
{
    const struct io_slow *slow = analysis_get(report->analysis, &io_slow_analysis);
    json_t *rows = json_put_array(io, "slow_phases");
    VEC_FOR (phase, &slow->phases) {
        json_t *row = json_push_object(rows);
        json_put_number(row, "from_seconds", phase->from);
        json_put_number(row, "to_seconds", phase->to);
        json_put_number(row, "lost_seconds", phase->lost_seconds);
        json_put_number(row, "slowdown", phase->slowdown);
        json_t *hosts = json_put_array(row, "hosts");
        VEC_FOR (node, &phase->nodes)
            json_array_append_new(hosts, json_out_text(report->profile->nodes.items[*node].host));
        json_put_number(row, "job_bytes_written", phase->job_bytes);
        json_put_number(row, "node_bytes_written", phase->node_bytes);
        json_put_bool(row, "competing_writer", phase->other_writer);
        json_put_null(row, "evidence");
        json_t *items = phase->has_health ? json_put_array(row, "evidence") : NULL;
        VEC_FOR (evidence, &phase->evidence)
            push_evidence(items, evidence);
    }
}

void io_print_slow(struct report *report, FILE *out)
{
    const struct io_slow *slow = analysis_get(report->analysis, &io_slow_analysis);
    size_t shown = report_limit(report, "io.slow_phases", slow->phases.count, MOST_IN_TEXT);
    if (shown)
        render_heading(out, "Slow I/O", "against the same requests elsewhere in this run");
    for (size_t i = 0; i < shown; i++) {
        char *what = io_slow_describe(report->profile, &slow->phases.items[i]);
        char *evidence = io_slow_describe_evidence(report->profile, &slow->phases.items[i]);
        text_paragraph(out, "  - ", "%s %s", what, evidence);
        free(what);
        free(evidence);
    }
    if (shown < slow->phases.count)
        fprintf(out, "  and %zu more: --all shows them\n", slow->phases.count - shown);
}
