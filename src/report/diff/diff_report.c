/* What the formats of a difference share: its sentence and its JSON document. */
#include "report/diff/diff_report.h"

#include "analysis/findings/findings.h"
#include "analysis/findings/verdict.h"
#include "base/buffer.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const struct diff_format *const diff_formats[];

const struct diff_format *diff_format_find(const char *name, struct error *err)
{
    for (const struct diff_format *const *format = diff_formats; *format; format++)
        if (strcmp((*format)->name, name) == 0)
            return *format;
    struct buffer names = {0};
    for (const struct diff_format *const *format = diff_formats; *format; format++)
        buffer_printf(&names, "%s%s", names.length ? ", " : "", (*format)->name);
    error_set(err, "unknown format \"%s\": choose one of %s", name, buffer_text(&names));
    free(names.data);
    return NULL;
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
                      diff->runs[DIFF_BEFORE]->profile->rank_count,
                      diff->runs[DIFF_AFTER]->profile->rank_count, diff->speedup,
                      units_percent(diff->scaling).text);
    return buffer_take(&text);
}

static void put_run(json_t *object, struct analysis_context *run)
{
    const struct profile *profile = run->profile;
    const struct verdict *verdict = analysis_get(run, &verdict_analysis);
    const struct findings *findings = analysis_get(run, &findings_analysis);
    json_put_text(object, "name", profile->name);
    json_put_text(object, "command", profile->step ? profile->step->command : NULL);
    json_put_integer(object, "ranks", profile->rank_count);
    json_put_count(object, "nodes", profile->nodes.count);
    json_put_bool(object, "complete", profile->complete);
    json_put_text(object, "verdict", verdict->headline);
    json_t *codes = json_put_array(object, "findings");
    VEC_FOR (finding, &findings->list)
        json_array_append_new(codes, json_out_text(finding->code));
}

static void put_row(json_t *object, const struct diff_row *row)
{
    static const char *const units[] = {"seconds", "bytes", "count", "fraction"};
    json_put_text(object, "name", row->name);
    json_put_text(object, "unit", units[row->unit]);
    json_put_number(object, "before", row->values[DIFF_BEFORE]);
    json_put_number(object, "after", row->values[DIFF_AFTER]);
    json_put_number(object, "change", row->change);
    json_put_number(object, "percent", diff_percent(row));
}

json_t *diff_document(const struct diff *diff)
{
    json_t *document = json_out_document();
    put_run(json_put_object(document, "before"), diff->runs[DIFF_BEFORE]);
    put_run(json_put_object(document, "after"), diff->runs[DIFF_AFTER]);
    json_put_owned(document, "text", diff_sentence(diff));
    put_row(json_put_object(document, "elapsed"), &diff->elapsed);
    json_put_number(document, "speedup", diff->speedup);
    json_put_number(document, "scaling_efficiency", diff->scaling);
    json_put_text(document, "largest_change", diff->largest ? diff->largest->name : NULL);
    json_t *explanations = json_put_array(document, "explanations");
    VEC_FOR (sentence, &diff->explanations)
        json_array_append_new(explanations, json_out_text(*sentence));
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
