/* The parts of the recording that could not be read. */
#include "report/render.h"

enum {
    MOST_IN_TEXT = 10,
    MOST_IN_JSON = 200,
};

static void print_text(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    if (!profile->problems.count)
        return;
    render_heading(out, "Damage to the recording", "everything readable is counted");
    size_t shown = report_limit(report, "damage", profile->problems.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++)
        text_wrap(out, "  - ", profile->problems.items[i], TEXT_COLUMNS);
    if (shown < profile->problems.count)
        fprintf(out, "  ... and %zu more; --all shows them\n", profile->problems.count - shown);
}

static void print_summary(struct report *report, FILE *out)
{
    size_t count = report->profile->problems.count;
    if (count)
        fprintf(out, "The recording is damaged in %zu place%s.\n", count,
                text_plural((double)count));
}

static void put_json(struct report *report, json_t *document)
{
    const struct profile *profile = report->profile;
    json_t *problems = json_put_array(document, "damage");
    size_t shown = report_limit(report, "damage", profile->problems.count, MOST_IN_JSON);
    for (size_t i = 0; i < shown; i++)
        json_array_append_new(problems, json_out_text(profile->problems.items[i]));
}

static void add_gaps(struct report *report)
{
    size_t count = report->profile->problems.count;
    if (count)
        report_gap(report, "damaged data", "the recording is damaged in %zu place%s; the first: %s",
                   count, text_plural((double)count), report->profile->problems.items[0]);
}

const struct section section_damage = {
    .name = "damage",
    .order = 350,
    .gaps = add_gaps,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
};
