/* A second level: decides which parts share a group, such as the nodes under one switch. */
#include "analysis/placement/partition/partition.h"
#include "base/memory.h"
#include "base/vec.h"

#include <stdlib.h>

struct seat {
    int32_t size, group, part;
};

static int by_size_and_group(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    if (a->size != b->size)
        return COMPARE(a->size, b->size);
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->part, b->part);
}

/* Sets the new `number` of `count` parts of one size, whose seats are sorted by group. */
static void reseat(const struct cut_graph *quotient, const struct seat *seats, int32_t count,
                   enum effort effort, int32_t *scratch, int32_t *number)
{
    int32_t *old = xcalloc(count, sizeof *old), *sizes = xcalloc(count, sizeof *sizes);
    int32_t groups = 0;
    for (int32_t i = 0; i < count; i++) {
        old[i] = seats[i].part;
        groups += i == 0 || seats[i].group != seats[i - 1].group;
        sizes[groups - 1]++;
    }
    struct cut_graph *among = cut_graph_among(quotient, old, count, scratch);
    int32_t *group = xcalloc(count, sizeof *group);
    partition(among, (struct parts){groups, sizes}, &(struct partition_options){.effort = effort},
              group);
    struct members members = members_of(group, count, groups);
    for (int32_t i = 0; i < count; i++)
        number[old[members.items[i]]] = old[i];
    members_clear(&members);
    cut_graph_destroy(among);
    free(group);
    free(sizes);
    free(old);
}

/* The weight between groups of parts. */
static int64_t group_cut(const struct cut_graph *graph, const int32_t *part,
                         const int32_t *group_of)
{
    int32_t *group = xcalloc(graph->vertices, sizeof *group);
    for (int32_t v = 0; v < graph->vertices; v++)
        group[v] = group_of[part[v]];
    int64_t cut = cut_graph_cut(graph, group);
    free(group);
    return cut;
}

void partition_regroup(const struct cut_graph *graph, struct parts parts, const int32_t *group_of,
                       enum effort effort, int32_t *part)
{
    struct cut_graph *quotient = cut_graph_contract(graph, part, parts.count);
    struct seat *seats = xcalloc(parts.count, sizeof *seats);
    for (int32_t p = 0; p < parts.count; p++)
        seats[p] = (struct seat){parts.sizes[p], group_of[p], p};
    vec_sort(seats, parts.count, sizeof *seats, by_size_and_group);

    int32_t *number = xcalloc(parts.count, sizeof *number);
    int32_t *scratch = xcalloc(parts.count, sizeof *scratch);
    for (int32_t from = 0, to = 0; from < parts.count; from = to) {
        while (to < parts.count && seats[to].size == seats[from].size)
            to++;
        /* Only the commonest size is worth a full search. */
        reseat(quotient, seats + from, to - from,
               2 * (to - from) > parts.count ? effort : EFFORT_QUICK, scratch, number);
    }
    if (group_cut(quotient, number, group_of) < cut_graph_cut(quotient, group_of)) {
        for (int32_t v = 0; v < graph->vertices; v++)
            part[v] = number[part[v]];
    }
    free(scratch);
    free(number);
    free(seats);
    cut_graph_destroy(quotient);
}
