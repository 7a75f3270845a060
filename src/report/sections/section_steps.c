/* The run's steps, of which a report shows one. */
#include "report/render.h"

enum {
    MOST_IN_TEXT = 12,
    MOST_IN_JSON = 1000,
};

static const char *const kind_names[] = {
    [STEP_MPI] = "mpi",
    [STEP_LAUNCHED] = "launched",
    [STEP_PLAIN] = "plain",
};

static void print_text(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    if (profile->steps.count < 2 && !report->options.section)
        return;
    render_heading(out, "Steps", "--step N reports on another");
    struct text_table *table = text_table_create("Step|Ranks|Time|<Kind|<Command|");
    size_t shown = report_limit(report, "steps", profile->steps.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_step *step = &profile->steps.items[i];
        text_table_cell(table, "%u", step->number);
        text_table_cell(table, "%d", step->ranks);
        text_table_text(table, units_duration(step->seconds).text);
        text_table_text(table, kind_names[step->kind]);
        text_table_text(table, *step->command ? step->command : step->executable);
        text_table_text(table, step == profile->step ? "(shown)" : "");
    }
    render_rest(table, shown, profile->steps.count);
    text_table_finish(table, out);
}

/* The shell or launcher around a launch is a step too, but not one worth a line of the summary. */
static void print_summary(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    size_t others = 0;
    VEC_FOR (step, &profile->steps)
        others += step != profile->step && step->kind != STEP_PLAIN;
    if (others)
        fprintf(out, "This is step %u of %zu, the longest; the report's --step N shows another.\n",
                profile->step->number, profile->steps.count);
}

static json_t *rows_of(struct report *report)
{
    const struct profile *profile = report->profile;
    json_t *rows = json_array();
    size_t shown = report_limit(report, "steps", profile->steps.count, MOST_IN_JSON);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_step *step = &profile->steps.items[i];
        json_t *row = json_push_object(rows);
        json_put_count(row, "step", step->number);
        json_put_text(row, "kind", kind_names[step->kind]);
        json_put_bool(row, "selected", step == profile->step);
        json_put_integer(row, "ranks", step->ranks);
        json_put_number(row, "started", (double)step->started / 1e9);
        json_put_number(row, "seconds", step->seconds);
        json_put_known(row, "executable", step->executable);
        json_put_known(row, "command", step->command);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "steps", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "step kind selected ranks started seconds executable command", rows_of(report));
}

const struct section section_steps = {
    .name = "steps",
    .order = 1700,
    .text = print_text,
    .summary = print_summary,
    .json = put_json,
    .csv = write_csv,
};
