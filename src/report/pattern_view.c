/* A communication pattern as text, JSON and Graphviz. */
#include "report/pattern_view.h"

#include "analysis/pattern/describe.h"
#include "analysis/pattern/library/library.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>

enum {
    PRINTED_PAIRS = 5
};

/* 100% is kept for what is exact. */
static struct quantity explained_text(double share)
{
    return share < 1 && share > 0.999 ? (struct quantity){">99.9%"} : units_percent(share);
}

/* Of the observed bytes; or of the model's, where missing links make those more. */
static double share_of(const struct pattern *pattern, const struct pattern_term *term)
{
    double model = 0;
    VEC_FOR (other, &pattern->terms)
        model += other->bytes;
    return term->bytes / fmax(model, pattern->bytes);
}

static void add_pair_bytes(struct text_table *table, const struct pattern_term *term)
{
    double least = term->scale, most = term->scale;
    VEC_FOR (direction, &term->directions) {
        least = fmin(least, direction->scale);
        most = fmax(most, direction->scale);
    }
    if (most > 1.01 * least)
        text_table_cell(table, "%s to %s", units_bytes(least).text, units_bytes(most).text);
    else
        text_table_text(table, units_bytes(term->scale).text);
}

static void print_terms(const struct pattern *pattern, FILE *out)
{
    struct text_table *table = text_table_create("Share|Bytes|?A pair|<Term|?<Calls");
    VEC_FOR (term, &pattern->terms) {
        text_table_text(table, units_percent(share_of(pattern, term)).text);
        text_table_text(table, units_bytes(term->bytes).text);
        add_pair_bytes(table, term);
        render_owned(table, pattern_term_shape(term, pattern->ranks));
        text_table_text(table, term->operations ? term->operations : "");
    }
    text_table_finish(table, out);
}

static void print_residual(const struct pattern *pattern, FILE *out)
{
    const struct pattern_residual *residual = &pattern->residual;
    char *irregular = pattern_residual_text(pattern);
    text_paragraph(out, "  ", "Explained: %s of %s between %s ranks; the residual is %s.%s%s",
                   explained_text(pattern->explained).text, units_bytes(pattern->bytes).text,
                   units_exact((uint64_t)pattern->ranks).text, units_bytes(residual->bytes).text,
                   irregular ? " " : "", irregular ? irregular : "");
    free(irregular);
    if (pattern->pair_bytes > 0 && pattern->pair_bytes < pattern->bytes)
        text_paragraph(
            out, "  ", "Without collectives, which count as the pairs that they join: %s of %s.",
            explained_text(pattern->pairs_explained).text, units_bytes(pattern->pair_bytes).text);
    if (residual->top_count)
        fputs("\n  Largest residuals\n", out);
    struct text_table *table = text_table_create("From|To|Observed|Model");
    for (size_t i = 0; i < residual->top_count && i < PRINTED_PAIRS; i++) {
        text_table_cell(table, "%d", residual->top[i].from);
        text_table_cell(table, "%d", residual->top[i].to);
        text_table_text(table, units_bytes(residual->top[i].observed).text);
        text_table_text(table, units_bytes(residual->top[i].model).text);
    }
    text_table_finish(table, out);
}

void pattern_view_text(const struct pattern *pattern, FILE *out)
{
    char *meaning = pattern_meaning(pattern);
    text_paragraph(out, "  ", "%s", meaning);
    free(meaning);
    if (pattern->bytes == 0)
        return;
    if (pattern->terms.count) {
        fputc('\n', out);
        print_terms(pattern, out);
    }
    fputc('\n', out);
    print_residual(pattern, out);
}

/* Whole numbers are written without a fraction. */
static void put_amount(json_t *object, const char *key, double amount)
{
    if (amount >= 0 && amount < 0x1p63 && amount == floor(amount))
        json_put_count(object, key, (uint64_t)amount);
    else
        json_put_number(object, key, amount);
}

static json_t *integers(const int32_t *values, int32_t count)
{
    json_t *array = json_array();
    for (int32_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(values[i]));
    return array;
}

static void put_grid(json_t *object, const struct pattern_term *term, int32_t ranks,
                     size_t most_members)
{
    const struct pattern_grid *grid = term->grid;
    bool is_collective = term->operations || term->roots || term->kind == PATTERN_MANY_TO_MANY;
    if (term->kind != PATTERN_TREE && term->kind != PATTERN_BISECTION &&
        (!is_collective || pattern_slice_name(term))) {
        json_object_set_new(object, "dims", integers(grid->dims, grid->axes));
        json_t *periodic = json_put_array(object, "periodic");
        for (int axis = 0; axis < grid->axes; axis++)
            json_array_append_new(periodic, json_boolean(term->periodic[axis]));
    }
    bool plain = grid->in_order && grid->cells == ranks;
    json_put_integer(object, "member_count", grid->cells);
    json_put_bool(object, "rank_order", plain);
    if (plain || (size_t)grid->cells > most_members)
        json_put_null(object, "members");
    else
        json_object_set_new(object, "members", integers(grid->rank_at, grid->cells));
}

static void put_groups(json_t *object, const struct pattern_term *term)
{
    json_put_integer(object, "groups", term->groups);
    json_put_integer(object, "group_size", term->group_size);
    json_put_text(object, "slice", pattern_slice_name(term));
    if (!term->grid || !pattern_slice_name(term))
        return;
    json_t *axes = json_put_array(object, "axes");
    for (int axis = 0; axis < term->grid->axes; axis++)
        if (term->spans >> axis & 1)
            json_array_append_new(axes, json_integer(axis));
}

static void put_directions(json_t *object, const struct pattern_term *term)
{
    int length = term->kind == PATTERN_TREE        ? 2
                 : term->kind == PATTERN_BUTTERFLY ? 1
                 : term->kind == PATTERN_BISECTION ? term->cuts.axes
                                                   : term->grid->axes;
    json_t *array = json_put_array(object, "directions");
    VEC_FOR (direction, &term->directions) {
        json_t *item = json_push_object(array);
        json_object_set_new(item, "offset", integers(direction->offset, length));
        put_amount(item, "scale", direction->scale);
        put_amount(item, "pairs", direction->pairs);
    }
}

static void put_widths(json_t *object, const struct pattern_term *term)
{
    json_t *axes = json_put_array(object, "widths");
    for (int axis = 0; axis < term->grid->axes; axis++) {
        json_t *widths = json_array();
        for (int32_t i = 0; i < term->grid->dims[axis]; i++)
            json_array_append_new(widths, json_real(term->widths[axis][i]));
        json_array_append_new(axes, widths);
    }
}

static void put_shape(json_t *object, const struct pattern_term *term)
{
    static const char *const trees[] = {"binomial", "binomial-high", "heap"};
    int32_t corner[GRID_MAX_AXES];
    if (term->kind == PATTERN_SWEEP && sweep_corner(term, corner))
        json_object_set_new(object, "corner", integers(corner, term->grid->axes));
    if (term->kind == PATTERN_STENCIL)
        json_put_count(object, "neighbours", term->directions.count);
    if (term->widths[0])
        put_widths(object, term);
    if (term->kind == PATTERN_TREE)
        json_put_text(object, "tree", trees[term->tree]);
    if (term->arity)
        json_put_integer(object, term->kind == PATTERN_TREE ? "arity" : "element", term->arity);
    if (term->directions.count &&
        (term->kind == PATTERN_BUTTERFLY || !(term->groups || term->kind == PATTERN_TRANSPOSE)))
        put_directions(object, term);
}

static void put_term(json_t *object, const struct pattern *pattern, const struct pattern_term *term,
                     size_t most_members)
{
    json_put_text(object, "kind", pattern_kind_name(term->kind));
    json_put_owned(object, "text", pattern_term_text(term, pattern->ranks));
    put_amount(object, "bytes", term->bytes);
    json_put_number(object, "share", share_of(pattern, term));
    put_amount(object, "scale", term->scale);
    put_amount(object, "pairs", term->pairs);
    json_put_text(object, "calls", term->operations);
    if (term->roots || term->root >= 0)
        json_put_natural(object, "root", term->root);
    if (term->groups)
        put_groups(object, term);
    if (term->grid) {
        put_grid(object, term, pattern->ranks, most_members);
        put_shape(object, term);
    }
}

static void put_residual(json_t *object, const struct pattern_residual *residual)
{
    bool any = residual->pairs > 0;
    put_amount(object, "pairs", residual->pairs);
    json_put_number(object, "mean_degree", residual->mean_degree);
    json_put_natural(object, "max_degree", any ? residual->max_degree : -1);
    json_put_natural(object, "median_distance", any ? residual->median_distance : -1);
    json_put_number(object, "locality", residual->locality);
    json_t *largest = json_put_array(object, "largest");
    for (size_t i = 0; i < residual->top_count; i++) {
        json_t *pair = json_push_object(largest);
        json_put_integer(pair, "src", residual->top[i].from);
        json_put_integer(pair, "dst", residual->top[i].to);
        put_amount(pair, "observed", residual->top[i].observed);
        put_amount(pair, "model", residual->top[i].model);
    }
}

void pattern_view_json(const struct pattern *pattern, size_t most_members, json_t *object)
{
    json_put_integer(object, "ranks", pattern->ranks);
    json_put_owned(object, "expression", pattern_expression(pattern));
    json_put_owned(object, "meaning", pattern_meaning(pattern));
    json_put_number(object, "explained", pattern->explained);
    put_amount(object, "bytes", pattern->bytes);
    put_amount(object, "residual_bytes", pattern->residual.bytes);
    json_put_number(object, "point_to_point_explained", pattern->pairs_explained);
    put_amount(object, "point_to_point_bytes", pattern->pair_bytes);
    json_put_bool(object, "unstructured", pattern->unstructured);
    json_put_bool(object, "ambiguous", pattern->ambiguous);
    json_put_bool(object, "timed_out", pattern->timed_out);
    json_t *terms = json_put_array(object, "terms");
    VEC_FOR (term, &pattern->terms)
        put_term(json_push_object(terms), pattern, term, most_members);
    put_residual(json_put_object(object, "residual"), &pattern->residual);
}

/* Labels hold only the library's own words and numbers, so they need no escaping. */
void pattern_view_dot(const struct pattern *pattern, FILE *out)
{
    fputs("digraph search {\n  rankdir=LR;\n  node [shape=box, color=gray50];\n"
          "  edge [color=gray50, fontsize=10];\n",
          out);
    for (size_t i = 0; i < pattern->nodes.count; i++) {
        const struct pattern_node *node = &pattern->nodes.items[i];
        const char *style = node->chosen ? ", color=blue, penwidth=2" : "";
        fprintf(out, "  n%zu [label=\"%.0f B left\"%s];\n", i, node->residual_bytes, style);
        if (node->term)
            fprintf(out, "  n%u -> n%zu [label=\"%s\"%s];\n", node->parent, i, node->term, style);
    }
    fputs("}\n", out);
}

void pattern_view_coordinates(const struct pattern *pattern, FILE *out)
{
    const struct pattern_grid *grid = pattern_main_grid(pattern)->grid;
    fputs("rank", out);
    for (int axis = 0; axis < grid->axes; axis++)
        fprintf(out, ",axis%d", axis);
    for (int32_t rank = 0; rank < pattern->ranks; rank++) {
        int32_t coordinates[GRID_MAX_AXES];
        if (grid->cell_of[rank] < 0)
            continue;
        grid_coordinates(grid, grid->cell_of[rank], coordinates);
        fprintf(out, "\n%d", rank);
        for (int axis = 0; axis < grid->axes; axis++)
            fprintf(out, ",%d", coordinates[axis]);
    }
    fputc('\n', out);
}
