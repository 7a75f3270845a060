/* Matches two runs' figures by name. */
#include "analysis/diff/diff.h"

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

static struct diff_table make_table(const struct diff *diff, const struct diff_part *part)
{
    struct diff_table table = {.part = part};
    for (table.side = DIFF_BEFORE; table.side < DIFF_SIDES; table.side++) {
        struct analysis_context *run = diff->runs[table.side];
        table.measured[table.side] = run->profile->measured_ranks && part->collect(run, &table);
    }
    VEC_FOR (row, &table.rows) {
        for (int side = 0; side < DIFF_SIDES; side++)
            if (!table.measured[side])
                row->values[side] = NAN;
        row->change = row->values[DIFF_AFTER] - row->values[DIFF_BEFORE];
    }
    if (part->ranked)
        vec_sort(table.rows.items, table.rows.count, sizeof(struct diff_row), largest_first);
    return table;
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

static double elapsed_of(const struct profile *profile)
{
    return profile->measured_ranks ? profile->elapsed : NAN;
}

struct diff *diff_create(struct analysis_context *before, struct analysis_context *after)
{
    struct diff *diff = xcalloc(1, sizeof *diff);
    diff->runs[DIFF_BEFORE] = before;
    diff->runs[DIFF_AFTER] = after;
    double first = elapsed_of(before->profile), second = elapsed_of(after->profile);
    diff->elapsed = (struct diff_row){"Elapsed", DIFF_SECONDS, {first, second}, second - first};
    diff->percent = diff_percent(&diff->elapsed);
    diff->speedup = second > 0 ? first / second : NAN;
    double ranks_before = before->profile->rank_count, ranks_after = after->profile->rank_count;
    diff->scaling = ranks_before != ranks_after ? diff->speedup * ranks_before / ranks_after : NAN;

    for (const struct diff_part *const *part = diff_parts; *part; part++)
        VEC_PUSH(&diff->tables, make_table(diff, *part));
    vec_sort(diff->tables.items, diff->tables.count, sizeof(struct diff_table), compare_tables);
    diff->largest = largest_change(diff);
    VEC_FOR (table, &diff->tables) {
        char *sentence = table->part->explain ? table->part->explain(diff) : NULL;
        if (sentence)
            VEC_PUSH(&diff->explanations, sentence);
    }
    return diff;
}

void diff_destroy(struct diff *diff)
{
    if (!diff)
        return;
    VEC_FOR (table, &diff->tables) {
        free(table->rows.items);
        names_clear(&table->names);
    }
    VEC_FOR (sentence, &diff->explanations)
        free(*sentence);
    free(diff->explanations.items);
    free(diff->tables.items);
    free(diff);
}
