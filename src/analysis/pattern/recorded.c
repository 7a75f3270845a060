/* Terms for the collectives that were recorded as such, and so need no search. */
#include "analysis/pattern/recorded.h"

#include "analysis/pattern/grid.h"
#include "base/buffer.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_ROOTS = 3 /* a group with more of them gets one term for all */
};

/* How a group lies among the ranks. Groups that lie alike share their terms. */
struct lie {
    unsigned spans; /* of the main grid, or 0 */
    int32_t stride; /* else between its ranks, if it is a slice of all the ranks in order; or 0 */
};

/* The collectives of one shape, on groups that lie alike. */
struct family {
    VEC(const struct graph_collective *) calls;
};

static unsigned spans_on(const struct pattern_grid *grid, const struct graph_group *group)
{
    int32_t first[GRID_MAX_AXES], other[GRID_MAX_AXES], size = 1;
    unsigned spans = 0;
    for (int32_t i = 0; i < group->size; i++) {
        int32_t cell = grid->cell_of[group->members[i]];
        if (cell < 0)
            return 0;
        grid_coordinates(grid, cell, i ? other : first);
        for (int axis = 0; i && axis < grid->axes; axis++)
            spans |= (unsigned)(first[axis] != other[axis]) << axis;
    }
    for (int axis = 0; axis < grid->axes; axis++)
        size *= spans >> axis & 1 ? grid->dims[axis] : 1;
    return size == group->size ? spans : 0;
}

static struct lie lie_of(const struct graph_group *group, const struct pattern_grid *grid,
                         int32_t ranks)
{
    if (group->size == ranks)
        return (struct lie){.stride = 1};
    unsigned spans = grid ? spans_on(grid, group) : 0;
    if (spans || group->size < 2)
        return (struct lie){.spans = spans};
    int64_t stride = group->members[1] - group->members[0];
    for (int32_t i = 2; i < group->size; i++)
        if (group->members[i] - group->members[i - 1] != stride)
            return (struct lie){0};
    bool tiles = stride > 0 && ranks % (stride * group->size) == 0 &&
                 group->members[0] % (stride * group->size) < stride;
    return (struct lie){.stride = tiles ? (int32_t)stride : 0};
}

static char *list_operations(const struct graph_collective *const *calls, size_t count)
{
    struct buffer list = {0};
    struct index seen = {0};
    for (size_t i = 0; i < count; i++) {
        bool added;
        index_add(&seen, 0, hash_text(calls[i]->operation), &added);
        if (added)
            buffer_printf(&list, "%s%s", i ? ", " : "", calls[i]->operation);
    }
    index_clear(&seen);
    return buffer_take(&list);
}

static struct pattern_term sum_calls(const struct graph_collective *const *calls, size_t count)
{
    static const enum pattern_kind kinds[] = {[SHAPE_FROM_ROOT] = PATTERN_BROADCAST,
                                              [SHAPE_TO_ROOT] = PATTERN_REDUCE,
                                              [SHAPE_ALL_TO_ALL] = PATTERN_MANY_TO_MANY,
                                              [SHAPE_PREFIX] = PATTERN_SCAN};
    struct pattern_term term = {.kind = kinds[calls[0]->shape]};
    for (size_t i = 0; i < count; i++) {
        bool new_group = !i || calls[i]->group != calls[i - 1]->group;
        bool new_pairs = new_group || calls[i]->root != calls[i - 1]->root;
        term.bytes += calls[i]->scale * calls[i]->pairs;
        term.pairs += new_pairs ? calls[i]->pairs : 0;
        term.groups += new_group;
        term.roots += new_pairs && calls[i]->root >= 0;
    }
    term.root = term.roots == 1 ? calls[0]->root : PEER_NONE;
    term.scale = term.bytes / term.pairs;
    return term;
}

struct recorder {
    struct pattern *pattern;
    const struct comm_graph *graph;
    struct pattern_grid *main_grid, *everybody;
    struct lie *lies; /* by group */
};

static void add_term(struct recorder *recorder, const struct graph_collective *const *calls,
                     size_t count)
{
    const struct graph_group *group = &recorder->graph->groups.items[calls[0]->group];
    struct lie lie = recorder->lies[calls[0]->group];
    struct pattern_term term = sum_calls(calls, count);
    int32_t groups = term.groups;
    if (lie.spans) {
        term.grid = grid_share(recorder->main_grid);
        term.spans = lie.spans;
    } else if (lie.stride && (groups > 1 || group->size == recorder->graph->ranks)) {
        term_slice(&term, recorder->everybody, recorder->graph->ranks, lie.stride, group->size);
    } else if (groups == 1) {
        int32_t *rank_at = xcalloc((size_t)group->size, sizeof *rank_at);
        memcpy(rank_at, group->members, (size_t)group->size * sizeof *rank_at);
        term.grid = grid_create(recorder->graph->ranks, 1, &group->size, rank_at);
        term.spans = 1;
    }
    term.groups = groups;
    term.group_size = group->size;
    term.operations = list_operations(calls, count);
    VEC_PUSH(&recorder->pattern->terms, term);
}

static int compare_calls(const void *left, const void *right)
{
    const struct graph_collective *a = *(const struct graph_collective *const *)left;
    const struct graph_collective *b = *(const struct graph_collective *const *)right;
    if (a->group != b->group)
        return COMPARE(a->group, b->group);
    return a->root != b->root ? COMPARE(a->root, b->root) : strcmp(a->operation, b->operation);
}

static void add_family(struct recorder *recorder, struct family *family)
{
    const struct graph_collective **calls = family->calls.items;
    size_t count = family->calls.count;
    vec_sort((void *)calls, count, sizeof(const struct graph_collective *), compare_calls);
    struct pattern_term all = sum_calls(calls, count);
    bool by_root = all.groups == 1 && all.roots <= NAMED_ROOTS;
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && (!by_root || calls[end]->root == calls[start]->root))
            end++;
        add_term(recorder, calls + start, end - start);
    }
}

/* The graph's collectives, with one group for communicators that order the same members
 * differently. The caller frees the array alone. */
static struct graph_collective *calls_by_members(const struct comm_graph *graph)
{
    uint32_t *same = xcalloc(graph->groups.count, sizeof *same);
    VEC(uint32_t) firsts = {0};
    struct index sets = {0};
    for (uint32_t i = 0; i < graph->groups.count; i++) {
        const struct graph_group *group = &graph->groups.items[i];
        uint64_t hash = 0;
        for (int32_t member = 0; member < group->size; member++)
            hash += hash_mix((uint64_t)group->members[member] + 1);
        uint32_t set = index_add(&sets, hash, (uint64_t)group->size, NULL);
        if (set >= firsts.count)
            VEC_PUSH(&firsts, i);
        same[i] = firsts.items[set];
    }
    struct graph_collective *calls = xcalloc(graph->collectives.count, sizeof *calls);
    for (size_t i = 0; i < graph->collectives.count; i++) {
        calls[i] = graph->collectives.items[i];
        calls[i].group = same[calls[i].group];
    }
    index_clear(&sets);
    free(firsts.items);
    free(same);
    return calls;
}

void pattern_add_recorded(struct pattern *pattern, const struct comm_graph *graph)
{
    if (!graph->collectives.count)
        return;
    const struct pattern_term *main_term = pattern_main_grid(pattern);
    struct recorder recorder = {pattern, graph, main_term ? main_term->grid : NULL,
                                grid_of_ranks(graph->ranks, NULL),
                                xcalloc(graph->groups.count, sizeof *recorder.lies)};
    for (size_t i = 0; i < graph->groups.count; i++)
        recorder.lies[i] = lie_of(&graph->groups.items[i], recorder.main_grid, graph->ranks);

    VEC(struct family) families = {0};
    struct index keys = {0};
    struct graph_collective *calls = calls_by_members(graph);
    for (const struct graph_collective *call = calls; call < calls + graph->collectives.count;
         call++) {
        pattern->bytes += call->bytes;
        pattern->residual.bytes += call->deviation;
        if (call->scale == 0)
            continue;
        struct lie lie = recorder.lies[call->group];
        uint64_t size = (uint64_t)graph->groups.items[call->group].size;
        uint32_t id = index_add(&keys, size << 32 | call->shape,
                                (uint64_t)lie.stride << 32 | lie.spans, NULL);
        VEC_EXTEND(&families, id + 1);
        VEC_PUSH(&families.items[id].calls, call);
    }
    VEC_FOR (family, &families) {
        add_family(&recorder, family);
        free((void *)family->calls.items);
    }
    index_clear(&keys);
    free(calls);
    free(families.items);
    free(recorder.lies);
    grid_release(recorder.everybody);
}
