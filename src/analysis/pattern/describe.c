/* A pattern in words. */
#include "analysis/pattern/describe.h"

#include "analysis/pattern/library/library.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

static const double MINOR_SHARE = 0.1;
static const double FEW_PAIRS = 8;

const char *pattern_kind_name(enum pattern_kind kind)
{
    static const char *const names[PATTERN_KINDS] = {
        [PATTERN_STENCIL] = "stencil",
        [PATTERN_SWEEP] = "sweep",
        [PATTERN_BROADCAST] = "broadcast",
        [PATTERN_REDUCE] = "reduce",
        [PATTERN_MANY_TO_MANY] = "many-to-many",
        [PATTERN_RING] = "ring",
        [PATTERN_SHIFT] = "shift",
        [PATTERN_BUTTERFLY] = "butterfly",
        [PATTERN_TRANSPOSE] = "transpose",
        [PATTERN_TREE] = "tree",
        [PATTERN_SCAN] = "scan",
        [PATTERN_BISECTION] = "bisection",
    };
    return names[kind];
}

static bool has_one_scale(const struct pattern_term *term)
{
    VEC_FOR (direction, &term->directions)
        if (direction->scale != term->directions.items[0].scale)
            return false;
    return !term->widths[0] && !term->cuts.by_contact;
}

void pattern_term_sum(struct pattern_term *term)
{
    term->bytes = term->pairs = 0;
    VEC_FOR (direction, &term->directions) {
        term->bytes += direction->scale * direction->pairs;
        term->pairs += direction->pairs;
    }
    term->scale = has_one_scale(term) ? term->directions.items[0].scale : term->bytes / term->pairs;
}

const char *pattern_slice_name(const struct pattern_term *term)
{
    if (!term->grid || !term->spans || term->spans == (1U << term->grid->axes) - 1 ||
        (!term->operations && (!term->grid->in_order || term->roots)))
        return NULL;
    int axes = __builtin_popcount(term->spans);
    if (axes > 1)
        return axes == 2 ? "plane" : "block";
    return term->spans == 1U << (term->grid->axes - 1) ? "row" : "column";
}

/* Starts the next of a list of parameters. */
static struct buffer *next(struct buffer *list)
{
    buffer_printf(list, "%s", list->length ? ", " : "");
    return list;
}

static void put_dims(struct buffer *out, const struct pattern_grid *grid)
{
    for (int axis = 0; axis < grid->axes; axis++)
        buffer_printf(out, "%s%d", axis ? "x" : "", grid->dims[axis]);
}

static int periodic_axes(const struct pattern_term *term)
{
    int count = 0;
    for (int axis = 0; axis < term->grid->axes; axis++)
        count += term->periodic[axis];
    return count;
}

static void put_boundaries(struct buffer *out, const struct pattern_term *term)
{
    int periodic = periodic_axes(term);
    if (periodic == 0 || periodic == term->grid->axes) {
        buffer_printf(out, "%s", periodic ? "periodic" : "open");
        return;
    }
    for (int axis = 0; axis < term->grid->axes; axis++)
        buffer_printf(out, "%s%s", axis ? "/" : "", term->periodic[axis] ? "periodic" : "open");
}

static void put_grid(struct buffer *list, const struct pattern_term *term)
{
    put_dims(next(list), term->grid);
    int32_t corner[GRID_MAX_AXES];
    if (term->kind == PATTERN_STENCIL || periodic_axes(term))
        put_boundaries(next(list), term);
    if (term->kind == PATTERN_STENCIL) {
        buffer_printf(next(list), "%zu neighbours", term->directions.count);
    } else if (sweep_corner(term, corner)) {
        buffer_printf(next(list), "from corner ");
        for (int axis = 0; axis < term->grid->axes; axis++)
            buffer_printf(list, "%s%d", axis ? "," : "", corner[axis]);
    }
    if (term->widths[0])
        buffer_printf(next(list), "uneven blocks");
}

static void put_groups(struct buffer *list, const struct pattern_term *term)
{
    const char *slice = pattern_slice_name(term);
    if (!slice) {
        if (term->groups > 1)
            buffer_printf(next(list), "%d groups of %d", term->groups, term->group_size);
        return;
    }
    if (term->groups * term->group_size == term->grid->cells)
        buffer_printf(next(list), "each %s of ", slice);
    else
        buffer_printf(next(list), "%d %s%s of ", term->groups, slice, text_plural(term->groups));
    put_dims(list, term->grid);
    if (term->grid->axes == 2 || slice[0] == 'r')
        return;
    buffer_printf(list, " along ax%cs", term->spans & (term->spans - 1) ? 'e' : 'i');
    for (int axis = 0, listed = 0; axis < term->grid->axes; axis++)
        if (term->spans >> axis & 1)
            buffer_printf(list, "%s%d", listed++ ? " and " : " ", axis);
}

static const char *tree_way(const struct pattern_term *term)
{
    int32_t first = term->directions.items[0].offset[0];
    if (first != term->directions.items[term->directions.count - 1].offset[0])
        return "both ways";
    return first > 0 ? "from the root" : "to the root";
}

static void put_shape(struct buffer *list, const struct pattern_term *term)
{
    if (term->root >= 0)
        buffer_printf(next(list), "root %d", term->root);
    else if (term->roots > term->groups)
        buffer_printf(next(list), "%d roots", term->roots);
    switch (term->kind) {
    case PATTERN_STENCIL:
    case PATTERN_SWEEP:
        put_grid(list, term);
        break;
    case PATTERN_RING:
    case PATTERN_SHIFT:
        /* A ring in a numbering of its own has no forward or backward. */
        if (term->kind == PATTERN_RING && !term->grid->in_order)
            break;
        buffer_printf(next(list), "by %+d%s", term->directions.items[0].offset[0],
                      term->directions.count > 1 ? " and back" : "");
        break;
    case PATTERN_TRANSPOSE:
        put_dims(next(list), term->grid);
        break;
    case PATTERN_TREE:
        if (term->tree == TREE_HEAP)
            buffer_printf(next(list), "%d children, %s", term->arity, tree_way(term));
        else
            buffer_printf(next(list), "binomial, %s", tree_way(term));
        break;
    case PATTERN_BISECTION:
        buffer_printf(next(list), "%d-D, %d blocks, %zu directions", term->cuts.axes,
                      term->grid->cells, term->directions.count);
        break;
    default:
        put_groups(list, term);
    }
    /* Any members make a group, but the other kinds depend on their order. */
    bool grouped = term->operations || term->roots || term->kind == PATTERN_MANY_TO_MANY;
    if (!grouped && !term->grid->in_order)
        buffer_printf(next(list), "renumbered");
}

static void put_members(struct buffer *list, const struct pattern_grid *grid, int32_t ranks)
{
    if (!grid || grid->cells == ranks)
        return;
    int32_t low = ranks, high = 0;
    for (int32_t cell = 0; cell < grid->cells; cell++) {
        low = grid->rank_at[cell] < low ? grid->rank_at[cell] : low;
        high = grid->rank_at[cell] > high ? grid->rank_at[cell] : high;
    }
    if (high - low + 1 == grid->cells)
        buffer_printf(next(list), "ranks %d-%d", low, high);
    else
        buffer_printf(next(list), "%d of %d ranks", grid->cells, ranks);
}

char *pattern_term_shape(const struct pattern_term *term, int32_t ranks)
{
    struct buffer text = {0}, list = {0};
    put_shape(&list, term);
    put_members(&list, term->grid, ranks);
    buffer_printf(&text, "%s", pattern_kind_name(term->kind));
    if (list.length)
        buffer_printf(&text, "(%s)", buffer_text(&list));
    free(list.data);
    return buffer_take(&text);
}

char *pattern_term_text(const struct pattern_term *term, int32_t ranks)
{
    char *shape = pattern_term_shape(term, ranks);
    if (!has_one_scale(term))
        return shape;
    char *text = xformat("%s * %s", units_bytes(term->scale).text, shape);
    free(shape);
    return text;
}

static bool has_too_few_pairs(const struct pattern *pattern)
{
    double pairs = pattern->residual.pairs;
    return pattern->unstructured && pairs > 0 && pairs <= FEW_PAIRS;
}

char *pattern_expression(const struct pattern *pattern)
{
    struct buffer text = {0};
    VEC_FOR (term, &pattern->terms) {
        char *part = pattern_term_text(term, pattern->ranks);
        buffer_printf(&text, "%s%s", text.length ? " + " : "", part);
        free(part);
    }
    if (has_too_few_pairs(pattern))
        buffer_printf(&text, "%sa few pairs", text.length ? " + " : "");
    else if (pattern->unstructured)
        buffer_printf(&text, "%sunstructured", text.length ? " + " : "");
    else if (!text.length)
        buffer_printf(&text, "%s", pattern->bytes > 0 ? "uneven collectives" : "no traffic");
    return buffer_take(&text);
}

static void put_grid_meaning(struct buffer *out, const struct pattern_term *term, int32_t ranks)
{
    const struct pattern_grid *grid = term->grid;
    int periodic = periodic_axes(term);
    if (grid->axes == 1) {
        buffer_printf(out, "%d ranks form a %s", grid->cells, periodic ? "ring" : "chain");
    } else {
        if (grid->cells < ranks)
            buffer_printf(out, "%d of the ", grid->cells);
        buffer_printf(out, "ranks form a grid of ");
        put_dims(out, grid);
        if (periodic)
            buffer_printf(out, " that wraps around%s", periodic < grid->axes ? " in part" : "");
    }
    if (term->kind == PATTERN_SWEEP)
        buffer_printf(out, " and pass data across it from one %s",
                      grid->axes > 1 ? "corner" : "end");
    else
        buffer_printf(out, " and exchange data with their neighbours in %zu directions",
                      term->directions.count);
}

static void put_rooted_meaning(struct buffer *out, const struct pattern_term *term)
{
    char *root =
        term->root >= 0 ? xformat("rank %d", term->root) : xformat("each of %d roots", term->roots);
    buffer_printf(out, "%s %s %d other ranks", root,
                  term->kind == PATTERN_BROADCAST ? "sends data to" : "collects data from",
                  term->group_size - 1);
    free(root);
}

static void put_meaning(struct buffer *out, const struct pattern_term *term, int32_t ranks)
{
    const char *slice = pattern_slice_name(term);
    switch (term->kind) {
    case PATTERN_STENCIL:
    case PATTERN_SWEEP:
        put_grid_meaning(out, term, ranks);
        return;
    case PATTERN_BROADCAST:
    case PATTERN_REDUCE:
        put_rooted_meaning(out, term);
        return;
    case PATTERN_RING:
    case PATTERN_SHIFT:
        buffer_printf(out, "ranks pass data round a circle, %d at a step",
                      abs(term->directions.items[0].offset[0]));
        return;
    case PATTERN_TRANSPOSE:
        buffer_printf(out, "ranks send to their mirror images across a grid's diagonal");
        return;
    case PATTERN_TREE:
        buffer_printf(out, "data moves along a tree rooted at rank %d", term->root);
        return;
    case PATTERN_BISECTION:
        buffer_printf(out,
                      "ranks own the blocks of a %s that is cut in two again and again, and "
                      "exchange data with those that they touch",
                      term->cuts.axes == 2 ? "rectangle" : "box");
        return;
    case PATTERN_BUTTERFLY:
        buffer_printf(out, "ranks exchange data in pairs at doubling distances");
        break;
    case PATTERN_SCAN:
        buffer_printf(out, "each rank's data reaches every later rank");
        break;
    default:
        buffer_printf(out, "each rank's data reaches every other rank");
    }
    if (slice)
        buffer_printf(out, " within a %s of the grid", slice);
    else if (term->groups > 1)
        buffer_printf(out, " within groups of %d", term->group_size);
    else if (term->group_size < ranks)
        buffer_printf(out, " within a group of %d", term->group_size);
}

/* The largest term, and then the largest among the pairs or else the next if it matters. */
char *pattern_meaning(const struct pattern *pattern)
{
    const struct pattern_term *first = pattern->terms.count ? pattern->terms.items : NULL;
    const struct pattern_term *second = NULL;
    if (!first && has_too_few_pairs(pattern))
        return xstrdup("Too few pairs of ranks exchange data to show a pattern.");
    if (!first)
        return xstrdup(pattern->unstructured
                           ? "The traffic is unstructured: no known pattern fits it."
                       : pattern->bytes > 0 ? "Only a few ranks give data to the collectives."
                                            : "No data moves between different ranks.");
    for (size_t i = pattern->terms.count - 1; i > 0; i--)
        if (first->operations ? !first[i].operations
                              : first[i].bytes > MINOR_SHARE * pattern->bytes)
            second = &first[i];

    struct buffer text = {0};
    if (has_too_few_pairs(pattern))
        buffer_printf(&text, "too few pairs exchange messages to show a pattern; besides, ");
    else if (pattern->unstructured)
        buffer_printf(&text, "most point-to-point traffic fits no known pattern; besides, ");
    put_meaning(&text, first, pattern->ranks);
    if (second && !pattern->unstructured) {
        buffer_printf(&text, "; also, ");
        put_meaning(&text, second, pattern->ranks);
    }
    if (pattern->ambiguous)
        buffer_printf(&text, "; but %d ranks are too few to tell one shape from another",
                      pattern->ranks);
    buffer_printf(&text, ".");
    if (text.data[0] >= 'a')
        text.data[0] -= 'a' - 'A';
    return buffer_take(&text);
}

char *pattern_residual_text(const struct pattern *pattern)
{
    const struct pattern_residual *residual = &pattern->residual;
    if (residual->pairs == 0)
        return NULL;
    return xformat("%s pair%s in no term. Degree: %.1f peers a sender, %d at most. Locality: %s of "
                   "their bytes go to a rank within %d, and half within %d.",
                   units_count(residual->pairs).text, residual->pairs == 1 ? " is" : "s are",
                   residual->mean_degree, residual->max_degree,
                   units_percent(residual->locality).text, pattern_near_distance(pattern->ranks),
                   residual->median_distance);
}
