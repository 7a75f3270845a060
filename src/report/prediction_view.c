/* A prediction at scale, as text and as JSON. */
#include "report/prediction_view.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>

static double step_seconds(const struct prediction *prediction, double seconds)
{
    return prediction->iterations ? seconds / prediction->iterations : NAN;
}

static double computation_of(const struct prediction_row *row)
{
    return row->parts[PART_COMPUTATION] + row->parts[PART_KERNELS] + row->parts[PART_COPIES];
}

static bool is_within(const struct prediction_score *score)
{
    return score->seconds >= score->predicted.low && score->seconds <= score->predicted.high;
}

static double mean_error(const struct prediction *prediction)
{
    double sum = 0;
    VEC_FOR (check, &prediction->checks)
        sum += fabs(check->error);
    return sum / (double)prediction->checks.count;
}

static char *limit_text(const struct prediction *prediction)
{
    struct buffer text = {0};
    struct quantity least = units_percent(prediction->least_efficiency);
    if (prediction->pays_until)
        buffer_printf(&text,
                      "Scaling stops paying after %s ranks: at twice that, efficiency is "
                      "below %s.",
                      units_exact((uint64_t)prediction->pays_until).text, least.text);
    else
        buffer_printf(&text, "Efficiency stays above %s up to %s ranks.", least.text,
                      units_exact(LIMIT_RANKS).text);
    if (prediction->surely_until != prediction->pays_until)
        buffer_printf(&text, " At the high end of the range, scaling stops paying after %s ranks.",
                      units_exact((uint64_t)prediction->surely_until).text);
    if (prediction->fastest)
        buffer_printf(&text, " Beyond %s ranks the run gets no quicker.",
                      units_exact((uint64_t)prediction->fastest).text);
    return buffer_take(&text);
}

static void put_row(json_t *object, const struct prediction *prediction,
                    const struct prediction_row *row)
{
    json_put_integer(object, "ranks", row->ranks);
    json_put_integer(object, "nodes", row->nodes);
    json_put_integer(object, "per_node", row->per_node);
    json_t *dims = row->axes ? json_array() : json_null();
    for (int axis = 0; axis < row->axes; axis++)
        json_array_append_new(dims, json_integer(row->dims[axis]));
    json_object_set_new(object, "dims", dims);
    json_put_number(object, "seconds", row->seconds);
    json_put_number(object, "low_seconds", row->low);
    json_put_number(object, "high_seconds", row->high);
    json_put_number(object, "step_seconds", step_seconds(prediction, row->seconds));
    json_put_number(object, "efficiency", row->efficiency);
    json_t *parts = json_put_object(object, "components");
    for (enum part part = 0; part < PARTS; part++)
        json_put_number(parts, part_name(part), row->parts[part]);
    json_t *algorithms = json_put_object(object, "algorithms");
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
        if (row->algorithms[kind])
            json_put_text(algorithms, collective_name(kind), algorithm_name(row->algorithms[kind]));
}

static json_t *push_score(json_t *list, const struct prediction_score *score)
{
    json_t *object = json_push_object(list);
    json_put_text(object, "run", score->name);
    json_put_integer(object, "ranks", score->predicted.ranks);
    json_put_integer(object, "nodes", score->predicted.nodes);
    json_put_number(object, "measured_seconds", score->seconds);
    json_put_number(object, "measured_computation_seconds", score->computation);
    json_put_number(object, "step_factor", score->step_factor);
    json_put_number(object, "error", score->error);
    return object;
}

static void put_sentences(json_t *document, const char *key, const sentences *list)
{
    json_t *array = json_put_array(document, key);
    VEC_FOR (sentence, list)
        json_array_append_new(array, json_out_text(*sentence));
}

json_t *prediction_view_json(const struct prediction *prediction)
{
    json_t *document = json_out_document();
    json_put_text(document, "scaling", prediction->strong ? "strong" : "weak");
    json_put_natural(document, "iterations",
                     prediction->iterations ? (int64_t)prediction->iterations : -1);
    json_put_integer(document, "reference_ranks", prediction->reference);
    json_t *list = json_put_array(document, "predictions");
    VEC_FOR (row, &prediction->rows)
        put_row(json_push_object(list), prediction, row);

    json_t *limit = json_put_object(document, "limit");
    json_put_number(limit, "efficiency", prediction->least_efficiency);
    json_put_natural(limit, "ranks", prediction->pays_until ? prediction->pays_until : -1);
    json_put_natural(limit, "least_ranks",
                     prediction->surely_until ? prediction->surely_until : -1);
    json_put_natural(limit, "fastest_ranks", prediction->fastest ? prediction->fastest : -1);
    json_put_owned(limit, "text", limit_text(prediction));

    list = json_put_array(document, "inputs");
    VEC_FOR (input, &prediction->inputs)
        push_score(list, input);
    list = json_put_array(document, "checks");
    VEC_FOR (check, &prediction->checks) {
        json_t *object = push_score(list, check);
        put_row(object, prediction, &check->predicted);
        json_object_set_new(object, "within_range",
                            isnan(check->predicted.low) ? json_null()
                                                        : json_boolean(is_within(check)));
    }
    json_put_number(document, "mean_error", mean_error(prediction));
    put_sentences(document, "unreliable_because", &prediction->unreliable);
    put_sentences(document, "warnings", &prediction->warnings);
    put_sentences(document, "assumptions", &prediction->assumptions);
    return document;
}

static void add_seconds(struct text_table *table, double seconds)
{
    text_table_text(table, isnan(seconds) ? "" : units_seconds(seconds).text);
}

static void add_count(struct text_table *table, int32_t count)
{
    text_table_text(table, units_exact((uint64_t)count).text);
}

static void add_error(struct text_table *table, double error)
{
    if (isfinite(error))
        text_table_cell(table, "%+.1f%%", 100 * error);
    else
        text_table_text(table, "");
}

static void print_times(const struct prediction *prediction, FILE *out)
{
    struct text_table *table =
        text_table_create("Ranks|Nodes|?<Grid|Time|Low|High|?A step|Efficiency");
    VEC_FOR (row, &prediction->rows) {
        struct buffer dims = {0};
        for (int axis = 0; axis < row->axes; axis++)
            buffer_printf(&dims, "%s%d", axis ? "x" : "", row->dims[axis]);
        add_count(table, row->ranks);
        add_count(table, row->nodes);
        render_owned(table, buffer_take(&dims));
        add_seconds(table, row->seconds);
        add_seconds(table, row->low);
        add_seconds(table, row->high);
        add_seconds(table, step_seconds(prediction, row->seconds));
        text_table_text(table, units_percent(row->efficiency).text);
    }
    text_table_finish(table, out);
    char *limit = limit_text(prediction);
    if (prediction->rows.count)
        render_note(out, limit);
    free(limit);
}

static void print_parts(const struct prediction *prediction, FILE *out)
{
    bool used[PARTS] = {0};
    VEC_FOR (row, &prediction->rows)
        for (enum part part = 0; part < PARTS; part++)
            used[part] |= row->parts[part] > 0;
    if (prediction->rows.count)
        render_heading(out, "Components", NULL);
    struct text_table *table =
        text_table_create("Ranks|Computation|Kernels|Copies|Halo|Collectives|Waiting|Other");
    VEC_FOR (row, &prediction->rows) {
        add_count(table, row->ranks);
        for (enum part part = 0; part < PARTS; part++)
            add_seconds(table, used[part] ? row->parts[part] : NAN);
    }
    text_table_finish(table, out);
}

static void print_checks(const struct prediction *prediction, FILE *out)
{
    if (!prediction->checks.count)
        return;
    render_heading(out, "Against real runs", NULL);
    struct text_table *table =
        text_table_create("<Run|Ranks|Measured|Predicted|Error|<In range|?Computation|?Its error");
    VEC_FOR (check, &prediction->checks) {
        text_table_text(table, check->name);
        add_count(table, check->predicted.ranks);
        add_seconds(table, check->seconds);
        add_seconds(table, check->predicted.seconds);
        add_error(table, check->error);
        text_table_text(table, isnan(check->predicted.low) ? "" : is_within(check) ? "yes" : "no");
        add_seconds(table, check->computation);
        add_error(table, computation_of(&check->predicted) / check->computation - 1);
    }
    if (prediction->checks.count > 1)
        text_table_note(table, "Mean error: %s", units_percent(mean_error(prediction)).text);
    text_table_finish(table, out);
}

static void print_sentences(const char *title, const sentences *list, FILE *out)
{
    if (list->count)
        render_heading(out, title, NULL);
    VEC_FOR (sentence, list)
        text_wrap(out, "  - ", *sentence, TEXT_COLUMNS);
}

void prediction_view_text(const struct prediction *prediction, FILE *out)
{
    if (prediction->unreliable.count) {
        fputs("Do not rely on this prediction\n", out);
        VEC_FOR (sentence, &prediction->unreliable)
            text_wrap(out, "  - ", *sentence, TEXT_COLUMNS);
        fputc('\n', out);
    }
    struct buffer title = {0};
    buffer_printf(&title, "%s scaling", prediction->strong ? "Strong" : "Weak");
    VEC_FOR (input, &prediction->inputs)
        buffer_printf(&title, "%s %s (%d rank%s, %s)",
                      input == prediction->inputs.items ? ", from" : " and", input->name,
                      input->predicted.ranks, text_plural(input->predicted.ranks),
                      units_seconds(input->seconds).text);
    text_paragraph(out, "", "%s%s", buffer_text(&title),
                   prediction->warnings.count ? ". Uncertain: see the warnings." : "");
    free(title.data);
    print_times(prediction, out);
    print_checks(prediction, out);
    print_sentences("Warnings", &prediction->warnings, out);
    print_parts(prediction, out);
    print_sentences("Assumptions", &prediction->assumptions, out);
}
