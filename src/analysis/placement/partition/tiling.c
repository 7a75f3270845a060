/* Tilings of a grid. All axes but one are cut into bands, which makes columns; a walk goes up one
 * column and down the next, and each part takes the next stretch of it. Where a box divides the
 * grid this gives those boxes, and where none does it gives nearly such boxes of exact sizes. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"
#include "base/vec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    AXES = LATTICE_MAX_AXES
};

struct tiling {
    int along;           /* the axis of the columns */
    int32_t bands[AXES]; /* 1 for that axis */
    bool whole;          /* it gives equal boxes */
    double estimate;     /* of its cut */
    size_t number;
};

struct tiler {
    const struct cut_graph *graph;
    const struct lattice *lattice;
    int32_t dims[AXES], strides[AXES]; /* padded with axes of 1 */
    int32_t size;                      /* of the largest part */
    int32_t *cell_of;                  /* by vertex, or -1 */
    double inner[AXES];                /* the mean weight through a plane across the axis */
    double wrap[AXES];                 /* and between its two ends */
    VEC(struct tiling) tilings;
};

static void weigh_edge(struct tiler *tiler, int32_t a, int32_t b, double weight)
{
    for (int axis = tiler->lattice->axes - 1; axis >= 0; axis--) {
        int32_t length = tiler->dims[axis], apart = abs(a % length - b % length);
        a /= length;
        b /= length;
        if (2 * apart > length)
            tiler->wrap[axis] += weight;
        else if (apart)
            tiler->inner[axis] += weight * apart / (length - 1);
    }
}

static void survey(struct tiler *tiler)
{
    const struct cut_graph *graph = tiler->graph;
    int32_t cells = 1;
    for (int axis = AXES - 1; axis >= 0; axis--) {
        tiler->dims[axis] = axis < tiler->lattice->axes ? tiler->lattice->dims[axis] : 1;
        tiler->strides[axis] = cells;
        cells *= tiler->dims[axis];
    }
    memset(tiler->cell_of, -1, graph->vertices * sizeof *tiler->cell_of);
    for (int32_t cell = 0; cell < cells; cell++) {
        if (tiler->lattice->vertex_at[cell] >= 0)
            tiler->cell_of[tiler->lattice->vertex_at[cell]] = cell;
    }
    for (int32_t v = 0; v < graph->vertices; v++) {
        EDGES_OF (edge, graph, v) {
            int32_t other = tiler->cell_of[graph->to[edge]];
            if (tiler->cell_of[v] >= 0 && tiler->cell_of[v] < other)
                weigh_edge(tiler, tiler->cell_of[v], other, (double)graph->weight[edge]);
        }
    }
}

static double slicing_cost(const struct tiler *tiler, int axis, double slices)
{
    return slices > 1 ? (slices - 1) * tiler->inner[axis] + tiler->wrap[axis] : 0;
}

static void add_tiling(struct tiler *tiler, struct tiling tiling, double area)
{
    double length = tiler->size / area, slices = tiler->dims[tiling.along] / length;
    tiling.whole &= length == floor(length) && slices == floor(slices);
    tiling.estimate += slicing_cost(tiler, tiling.along, slices);
    tiling.number = tiler->tilings.count;
    VEC_PUSH(&tiler->tilings, tiling);
}

/* For each width of a band, tries the numbers of bands just below and above it. */
static void list_tilings(struct tiler *tiler, struct tiling tiling, int axis, double area)
{
    if (axis == AXES) {
        add_tiling(tiler, tiling, area);
        return;
    }
    int32_t length = axis == tiling.along ? 1 : tiler->dims[axis], previous = length + 1;
    for (int32_t width = 1; width <= length; width++) {
        for (int32_t bands = (length + width - 1) / width; bands >= length / width; bands--) {
            double wider = area * length / bands;
            if (bands >= previous || wider > tiler->size + 1e-6)
                continue;
            struct tiling next = tiling;
            next.bands[axis] = previous = bands;
            next.whole &= length % bands == 0;
            next.estimate += slicing_cost(tiler, axis, bands);
            list_tilings(tiler, next, axis + 1, wider);
        }
    }
}

static int most_promising_first(const void *left, const void *right)
{
    const struct tiling *a = left, *b = right;
    return a->estimate != b->estimate ? COMPARE(a->estimate, b->estimate)
                                      : COMPARE(a->number, b->number);
}

struct walk {
    const struct tiler *tiler;
    const struct tiling *tiling;
    int axes[AXES]; /* `along` first */
    int32_t low[AXES], high[AXES];
    bool backward[AXES];
    int32_t *next;
};

static void walk_cells(struct walk *walk, int depth, int32_t cell)
{
    int axis = walk->axes[depth];
    for (int32_t i = walk->low[axis]; i < walk->high[axis]; i++) {
        bool down = depth == 0 && walk->backward[axis];
        int32_t here = cell + (down ? walk->high[axis] - 1 - i : i) * walk->tiler->strides[axis];
        if (depth + 1 < walk->tiler->lattice->axes)
            walk_cells(walk, depth + 1, here);
        else if (walk->tiler->lattice->vertex_at[here] >= 0)
            *walk->next++ = walk->tiler->lattice->vertex_at[here];
    }
}

static void walk_columns(struct walk *walk, int depth)
{
    if (depth == walk->tiler->lattice->axes) {
        walk_cells(walk, 0, 0);
        walk->backward[walk->axes[0]] ^= true;
        return;
    }
    int axis = walk->axes[depth];
    int64_t bands = walk->tiling->bands[axis], length = walk->tiler->dims[axis];
    for (int64_t i = 0; i < bands; i++) {
        int64_t band = walk->backward[axis] ? bands - 1 - i : i;
        walk->low[axis] = (int32_t)(band * length / bands);
        walk->high[axis] = (int32_t)((band + 1) * length / bands);
        walk_columns(walk, depth + 1);
    }
    walk->backward[axis] ^= true;
}

static void lay_out(const struct tiler *tiler, const struct tiling *tiling, int32_t *order)
{
    struct walk walk = {.tiler = tiler, .tiling = tiling, .axes = {tiling->along}, .next = order};
    for (int axis = 0, depth = 1; axis < AXES; axis++) {
        if (axis != tiling->along)
            walk.axes[depth++] = axis;
    }
    walk.high[tiling->along] = tiler->dims[tiling->along];
    walk_columns(&walk, 1);
    for (int32_t v = 0; v < tiler->graph->vertices; v++) {
        if (tiler->cell_of[v] < 0)
            *walk.next++ = v;
    }
}

bool start_by_tiling(const struct cut_graph *graph, struct parts parts,
                     const struct lattice *lattice, int most, int32_t *part)
{
    size_t count = graph->vertices;
    struct tiler tiler = {graph, lattice, .cell_of = xcalloc(count, sizeof *tiler.cell_of)};
    for (int32_t p = 0; p < parts.count; p++) {
        if (parts.sizes[p] > tiler.size)
            tiler.size = parts.sizes[p];
    }
    survey(&tiler);
    for (int along = 0; along < lattice->axes; along++)
        list_tilings(&tiler, (struct tiling){.along = along, .whole = true}, 0, 1);
    vec_sort(tiler.tilings.items, tiler.tilings.count, sizeof(struct tiling), most_promising_first);

    /* The estimate flatters ragged tilings, so whole ones do not compete with them for a trial. */
    int32_t *order = xcalloc(count, sizeof *order), *trial = xcalloc(count, sizeof *trial);
    int tried[2] = {0};
    int64_t best = INT64_MAX;
    bool whole = false;
    VEC_FOR (tiling, &tiler.tilings) {
        /* Whole boxes are the same along any axis. */
        if ((tiling->whole && tiling->along) || tried[tiling->whole]++ >= most)
            continue;
        lay_out(&tiler, tiling, order);
        partition_in_order(parts, order, trial);
        int64_t cut = cut_graph_cut(graph, trial);
        if (cut < best || (cut == best && tiling->whole && !whole)) {
            best = cut;
            whole = tiling->whole;
            memcpy(part, trial, count * sizeof *part);
        }
    }
    free(order);
    free(trial);
    free(tiler.cell_of);
    free(tiler.tilings.items);
    return whole;
}
