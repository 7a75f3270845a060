/* How the program communicates, as a sum of known patterns. */
#include "analysis/pattern/describe.h"
#include "report/pattern_view.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    LISTED_MEMBERS = 16384
};

static const struct pattern *pattern_for(struct report *report)
{
    return analysis_get(report->analysis, &pattern_analysis);
}

static const char *missing(struct report *report)
{
    const char *why = report_needs_mpi(report);
    if (!why && pattern_for(report)->bytes == 0)
        return "no data moved between different ranks";
    return why;
}

static void print_text(struct report *report, FILE *out)
{
    render_heading(out, "Communication pattern", NULL);
    pattern_view_text(pattern_for(report), out);
}

static json_t *object_of(struct report *report, size_t most_members)
{
    json_t *object = json_object();
    pattern_view_json(pattern_for(report), most_members, object);
    return object;
}

static void put_json(struct report *report, json_t *document)
{
    const struct pattern *pattern = pattern_for(report);
    size_t longest = 0;
    VEC_FOR (term, &pattern->terms) {
        const struct pattern_grid *grid = term->grid;
        if (grid && !(grid->in_order && grid->cells == pattern->ranks) &&
            (size_t)grid->cells > longest)
            longest = (size_t)grid->cells;
    }
    size_t most = report_limit(report, "pattern.members", longest, LISTED_MEMBERS);
    json_object_set_new(document, "pattern", object_of(report, most));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    json_t *object = object_of(report, 0);
    render_csv(csv, "kind text bytes share scale pairs calls",
               json_incref(json_object_get(object, "terms")));
    json_decref(object);
}

const struct section section_pattern = {
    .name = "pattern",
    .order = 1120,
    .missing = missing,
    .text = print_text,
    .json = put_json,
    .early = true,
    .csv = write_csv,
};
