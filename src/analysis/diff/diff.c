/* Matches two runs' figures by name. */
#include "analysis/diff/diff.h"

#include "analysis/findings/caution.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/verdict.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const struct diff_part *const diff_parts[];

void diff_put(struct diff_table *table, const char *name, enum diff_unit unit, double value)
{
    uint32_t number = names_add(&table->names, name);
    if (number >= table->rows.count)
        VEC_PUSH(&table->rows,
                 (struct diff_row){.name = table->names.texts.items[number], .unit = unit});
    table->rows.items[number].values[table->side] += value;
}

double diff_percent(const struct diff_row *row)
{
    return row->values[DIFF_BEFORE] > 0 ? 100 * row->change / row->values[DIFF_BEFORE] : NAN;
}

static double size_of(const struct diff_row *row)
{
    if (!isnan(row->change))
        return fabs(row->change);
    return fmax(0, fmax(row->values[DIFF_BEFORE], row->values[DIFF_AFTER]));
}

static int largest_first(const void *left, const void *right)
{
    const struct diff_row *a = left, *b = right;
    int order = COMPARE(a->unit, b->unit);
    if (!order)
        order = COMPARE(size_of(b), size_of(a));
    return order ? order : strcmp(a->name, b->name);
}

static int compare_tables(const void *left, const void *right)
{
    const struct diff_table *a = left, *b = right;
    int order = COMPARE(a->part->order, b->part->order);
    return order ? order : strcmp(a->part->name, b->part->name);
}

static void finish_table(struct diff_table *table)
{
    VEC_FOR (row, &table->rows) {
        for (int side = 0; side < DIFF_SIDES; side++)
            if (!table->measured[side])
                row->values[side] = NAN;
        row->change = row->values[DIFF_AFTER] - row->values[DIFF_BEFORE];
    }
    if (table->part->ranked)
        vec_sort(table->rows.items, table->rows.count, sizeof(struct diff_row), largest_first);
}

/* A change that is a small part of the whole explains nothing. */
static const struct diff_row *largest_change(const struct diff *diff)
{
    const struct diff_row *largest = NULL;
    double direction = diff->elapsed.change < 0 ? -1 : 1;
    double most = fabs(diff->elapsed.change) / 5;
    VEC_FOR (table, &diff->tables) {
        VEC_FOR (row, &table->rows) {
            if (table->part->explains && row->unit == DIFF_SECONDS &&
                direction * row->change > most) {
                most = direction * row->change;
                largest = row;
            }
        }
    }
    return largest;
}

struct diff *diff_create(void)
{
    struct diff *diff = xcalloc(1, sizeof *diff);
    diff->elapsed = (struct diff_row){"Elapsed", DIFF_SECONDS};
    for (const struct diff_part *const *part = diff_parts; *part; part++)
        VEC_PUSH(&diff->tables, (struct diff_table){.part = *part});
    vec_sort(diff->tables.items, diff->tables.count, sizeof(struct diff_table), compare_tables);
    return diff;
}

static struct diff_run keep_run(struct names *texts, struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    const struct verdict *verdict = analysis_get(context, &verdict_analysis);
    const struct findings *findings = analysis_get(context, &findings_analysis);
    char *caution = caution_of(context);
    struct diff_run run = {
        .name = names_keep(texts, profile->name),
        .verdict = names_keep(texts, verdict->headline),
        .command = profile->step ? names_keep(texts, profile->step->command) : NULL,
        .program = profile->step ? names_keep(texts, basename(profile->step->executable)) : NULL,
        .caution = caution ? names_keep(texts, caution) : NULL,
        .ranks = profile->rank_count,
        .nodes = profile->nodes.count,
        .complete = profile->complete,
    };
    free(caution);
    VEC_FOR (finding, &findings->list)
        VEC_PUSH(&run.findings, (struct diff_finding){names_keep(texts, finding->code),
                                                      names_keep(texts, finding->text)});
    return run;
}

void diff_add_run(struct diff *diff, enum diff_side side, struct analysis_context *run)
{
    bool recorded = run->profile->measured_ranks > 0;
    findings_prepare(run);
    /* From the last, so that the first, which waits for sync time, finds it ready. */
    for (size_t i = diff->tables.count; i-- > 0;) {
        struct diff_table *table = &diff->tables.items[i];
        table->side = side;
        table->measured[side] = recorded && table->part->collect(run, table);
        if (table->measured[side] && table->part->note)
            table->notes[side] = table->part->note(run);
    }
    diff->elapsed.values[side] = recorded ? run->profile->elapsed : NAN;
    diff->runs[side] = keep_run(&diff->texts, run);
}

static void add_cautions(struct diff *diff)
{
    const char *first = diff->runs[DIFF_BEFORE].program, *second = diff->runs[DIFF_AFTER].program;
    if (first && second && strcmp(first, second) != 0)
        VEC_PUSH(
            &diff->cautions,
            xformat("The runs are of different programs: A of %s, and B of %s.", first, second));
    for (int side = 0; side < DIFF_SIDES; side++)
        if (diff->runs[side].caution)
            VEC_PUSH(&diff->cautions,
                     xformat("Run %s. %s", diff_letter(side), diff->runs[side].caution));
}

void diff_finish(struct diff *diff)
{
    double first = diff->elapsed.values[DIFF_BEFORE], second = diff->elapsed.values[DIFF_AFTER];
    diff->elapsed.change = second - first;
    diff->percent = diff_percent(&diff->elapsed);
    diff->speedup = second > 0 ? first / second : NAN;
    double ranks_before = diff->runs[DIFF_BEFORE].ranks, ranks_after = diff->runs[DIFF_AFTER].ranks;
    diff->scaling = ranks_before != ranks_after ? diff->speedup * ranks_before / ranks_after : NAN;

    enum diff_side slower = diff->elapsed.change > 0 ? DIFF_AFTER : DIFF_BEFORE;
    VEC_FOR (table, &diff->tables) {
        finish_table(table);
        const void *slow = table->notes[slower], *fast = table->notes[!slower];
        char *sentence = slow && fast ? table->part->explain(diff, slow, fast) : NULL;
        if (sentence)
            VEC_PUSH(&diff->explanations, sentence);
    }
    diff->largest = largest_change(diff);
    add_cautions(diff);
}

void diff_destroy(struct diff *diff)
{
    if (!diff)
        return;
    VEC_FOR (table, &diff->tables) {
        for (int side = 0; side < DIFF_SIDES; side++)
            if (table->notes[side])
                table->part->forget(table->notes[side]);
        free(table->rows.items);
        names_clear(&table->names);
    }
    VEC_FOR (sentence, &diff->explanations)
        free(*sentence);
    free(diff->explanations.items);
    VEC_FOR (sentence, &diff->cautions)
        free(*sentence);
    free(diff->cautions.items);
    free(diff->tables.items);
    for (int side = 0; side < DIFF_SIDES; side++)
        free(diff->runs[side].findings.items);
    names_clear(&diff->texts);
    free(diff);
}
