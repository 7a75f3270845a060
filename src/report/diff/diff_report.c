/* What the formats of a difference share: its sentence and its JSON document. */
#include "report/diff/diff_report.h"

#include "base/buffer.h"
#include "report/render.h"

#include <math.h>
#include <string.h>

extern const struct diff_format *const diff_formats[];

const struct diff_format *diff_format_find(const char *name)
{
    const struct diff_format *const *format = diff_formats;
    while (*format && strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}

char *diff_sentence(const struct diff *diff)
{
    struct buffer text = {0};
    double change = diff->elapsed.change;
    if (isnan(diff->percent))
        buffer_printf(&text, "The times cannot be compared: a run has no recorded time.");
    else if (change == 0)
        buffer_printf(&text, "Both runs took the same time.");
    else
        buffer_printf(&text, "B is %s %s than A (%+.1f%%).", units_seconds(fabs(change)).text,
                      change > 0 ? "slower" : "faster", diff->percent);
    if (diff->largest)
        buffer_printf(&text, " The largest change is in %s: %s %s a rank.", diff->largest->name,
                      units_seconds(fabs(diff->largest->change)).text,
                      diff->largest->change > 0 ? "more" : "less");
    if (!isnan(diff->scaling))
        buffer_printf(&text,
                      " From %d to %d ranks the speed-up is %.2f: a scaling efficiency of %s, if "
                      "the problem is the same.",
                      diff->runs[DIFF_BEFORE].ranks, diff->runs[DIFF_AFTER].ranks, diff->speedup,
                      units_percent(diff->scaling).text);
    return buffer_take(&text);
}

static void put_run(json_t *object, const struct diff_run *run)
{
    json_put_text(object, "name", run->name);
    json_put_text(object, "command", run->command);
    json_put_integer(object, "ranks", run->ranks);
    json_put_count(object, "nodes", run->nodes);
    json_put_bool(object, "complete", run->complete);
    json_put_text(object, "verdict", run->verdict);
    json_t *codes = json_put_array(object, "findings");
    VEC_FOR (finding, &run->findings)
        json_array_append_new(codes, json_out_text(finding->code));
}

static void put_row(json_t *object, const struct diff_row *row)
{
    static const char *const units[] = {"seconds", "bytes", "bytes", "count", "fraction"};
    json_put_text(object, "name", row->name);
    json_put_text(object, "unit", units[row->unit]);
    json_put_bool(object, "memory", row->unit == DIFF_MEMORY);
    json_put_number(object, "before", row->values[DIFF_BEFORE]);
    json_put_number(object, "after", row->values[DIFF_AFTER]);
    json_put_number(object, "change", row->change);
    json_put_number(object, "percent", diff_percent(row));
}

json_t *diff_document(const struct diff *diff)
{
    json_t *document = json_out_document();
    put_run(json_put_object(document, "before"), &diff->runs[DIFF_BEFORE]);
    put_run(json_put_object(document, "after"), &diff->runs[DIFF_AFTER]);
    json_put_owned(document, "text", diff_sentence(diff));
    put_row(json_put_object(document, "elapsed"), &diff->elapsed);
    json_put_number(document, "speedup", diff->speedup);
    json_put_number(document, "scaling_efficiency", diff->scaling);
    json_put_text(document, "largest_change", diff->largest ? diff->largest->name : NULL);
    json_t *explanations = json_put_array(document, "explanations");
    VEC_FOR (sentence, &diff->explanations)
        json_array_append_new(explanations, json_out_text(*sentence));
    json_t *cautions = json_put_array(document, "cautions");
    VEC_FOR (sentence, &diff->cautions)
        json_array_append_new(cautions, json_out_text(*sentence));
    json_t *titles = json_put_object(document, "tables");
    VEC_FOR (table, &diff->tables) {
        json_put_text(titles, table->part->name, table->part->title);
        if (!table->measured[DIFF_BEFORE] && !table->measured[DIFF_AFTER]) {
            json_put_null(document, table->part->name);
            continue;
        }
        json_t *rows = json_put_array(document, table->part->name);
        VEC_FOR (row, &table->rows)
            put_row(json_push_object(rows), row);
    }
    return document;
}
