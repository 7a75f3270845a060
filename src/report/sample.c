/* Chooses which ranks or nodes to list when there are too many. */
#include "report/sample.h"

#include "base/memory.h"
#include "base/vec.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

struct entry {
    double value;
    size_t position;
};

static int by_value(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->value != b->value ? COMPARE(a->value, b->value) : COMPARE(a->position, b->position);
}

static bool *mark_extremes(const double *values, size_t count, size_t at_each_end)
{
    struct entry *entries = xcalloc(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){isnan(values[i]) ? -INFINITY : values[i], i};
    vec_sort(entries, count, sizeof *entries, by_value);
    bool *extreme = xcalloc(count, sizeof *extreme);
    for (size_t i = 0; i < at_each_end; i++)
        extreme[entries[i].position] = extreme[entries[count - 1 - i].position] = true;
    free(entries);
    return extreme;
}

size_t *sample_positions(const double *values, size_t count, size_t wanted)
{
    size_t at_each_end = wanted / 4;
    bool *extreme = mark_extremes(values, count, at_each_end);
    size_t others = count - 2 * at_each_end, others_wanted = wanted - 2 * at_each_end;
    size_t *positions = xcalloc(wanted, sizeof *positions);
    size_t chosen = 0, others_seen = 0, others_chosen = 0;
    for (size_t i = 0; i < count && chosen < wanted; i++) {
        bool due = !extreme[i] && others_seen++ * others_wanted >= others_chosen * others;
        others_chosen += due;
        if (extreme[i] || due)
            positions[chosen++] = i;
    }
    free(extreme);
    return positions;
}
