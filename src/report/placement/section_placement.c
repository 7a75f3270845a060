/* How the ranks sat on their nodes, beside other placements. */
#include "analysis/placement/advice.h"
#include "base/memory.h"
#include "report/placement/comparison_view.h"
#include "report/render.h"
#include "report/sample.h"

#include <stdlib.h>

enum {
    MOST_NODES = 256,
    MOST_RANKS = 4096,
    MATRIX_SIDE = 32,
};

static const struct placement_advice *advice_of(struct report *report)
{
    return analysis_get(report->analysis, &placement_analysis);
}

static const char *missing(struct report *report)
{
    return advice_of(report)->missing;
}

static void print_text(struct report *report, FILE *out)
{
    const struct comparison *comparison = advice_of(report)->comparison;
    render_heading(out, "Placement", "bytes between ranks, after a quick search");
    comparison_print(comparison, out);
    if (comparison->already_good)
        return;
    char *command = placement_command(report->profile);
    text_paragraph(out, "  ", "For a longer search and the launcher's file: %s", command);
    free(command);
}

/* Bytes in both directions between bins of neighbouring nodes, without those within a node. */
static void put_matrix(const struct place_traffic *traffic, const struct placement *row,
                       json_t *object)
{
    int32_t width = (row->node_count + MATRIX_SIDE - 1) / MATRIX_SIDE;
    int32_t side = (row->node_count + width - 1) / width;
    double *bytes = xcalloc((size_t)side * side, sizeof *bytes);
    const struct cut_graph *graph = traffic->cut;
    for (int32_t rank = 0; rank < graph->vertices; rank++) {
        EDGES_OF (edge, graph, rank) {
            int32_t a = row->node_of[rank], b = row->node_of[graph->to[edge]];
            if (a < b || (a > b && a / width != b / width))
                bytes[a / width * side + b / width] += (double)graph->weight[edge] / traffic->scale;
        }
    }
    json_t *matrix = json_put_object(object, "matrix");
    json_put_integer(matrix, "nodes_a_bin", width);
    json_t *rows = json_put_array(matrix, "bytes");
    for (int32_t a = 0; a < side; a++) {
        json_t *cells = json_array();
        for (int32_t b = 0; b < side; b++)
            json_array_append_new(cells, json_out_number(bytes[a * side + b]));
        json_array_append_new(rows, cells);
    }
    free(bytes);
}

static json_t *node_rows(struct report *report, const struct placement *row, const size_t *nodes,
                         size_t count)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rows,
                              comparison_node_json(row, (int32_t)nodes[i],
                                                   report->profile->nodes.items[nodes[i]].host));
    return rows;
}

/* A corner of the grid with at most `most` cells, the last axis varying fastest. */
static void put_grid(const struct comparison *comparison, const struct pattern_grid *grid,
                     int32_t most, json_t *object)
{
    int32_t shown[GRID_MAX_AXES] = {0}, cells = grid->cells;
    for (int axis = 0; axis < grid->axes; axis++)
        shown[axis] = grid->dims[axis];
    while (cells > most) {
        int longest = 0;
        for (int axis = 1; axis < grid->axes; axis++)
            longest = shown[axis] > shown[longest] ? axis : longest;
        shown[longest] = (shown[longest] + 1) / 2;
        cells = 1;
        for (int axis = 0; axis < grid->axes; axis++)
            cells *= shown[axis];
    }
    json_object_set_new(object, "dims", json_of_numbers(grid->dims, grid->axes));
    json_object_set_new(object, "shown", json_of_numbers(shown, grid->axes));
    json_t *ranks = json_put_array(object, "ranks");
    json_t *before = json_put_array(object, "before"), *after = json_put_array(object, "after");
    for (int32_t cell = 0; cell < grid->cells; cell++) {
        int32_t at[GRID_MAX_AXES], rank = grid->rank_at[cell];
        grid_coordinates(grid, cell, at);
        bool inside = true;
        for (int axis = 0; axis < grid->axes; axis++)
            inside &= at[axis] < shown[axis];
        if (!inside)
            continue;
        json_array_append_new(ranks, json_integer(rank));
        json_array_append_new(before, json_integer(comparison->before->node_of[rank]));
        json_array_append_new(after, json_integer(comparison->after->node_of[rank]));
    }
}

static void put_json(struct report *report, json_t *document)
{
    const struct placement_advice *advice = advice_of(report);
    const struct comparison *comparison = advice->comparison;
    json_t *object = json_put_object(document, "placement");
    comparison_put(comparison, object);
    json_put_number(object, "estimated_seconds", advice->seconds);
    json_put_owned(object, "command", placement_command(report->profile));

    size_t count = comparison->before->node_count;
    double *sent = xcalloc(count, sizeof *sent);
    for (size_t node = 0; node < count; node++)
        sent[node] = comparison->before->nodes[node].traffic.sent;
    size_t shown = report_limit(report, "placement.nodes", count, MOST_NODES);
    size_t *nodes = sample_positions(sent, count, shown);
    int32_t ranks = (int32_t)report_limit(report, "placement.ranks", comparison->ranks, MOST_RANKS);
    for (int after = 0; after < 2; after++) {
        const struct placement *row = after ? comparison->after : comparison->before;
        json_t *state = json_put_object(object, after ? "after" : "before");
        json_object_set_new(state, "nodes", node_rows(report, row, nodes, shown));
        json_object_set_new(state, "node_of_rank", json_of_numbers(row->node_of, ranks));
        put_matrix(advice->traffic, row, state);
    }
    free(nodes);
    free(sent);

    const struct pattern_term *term =
        pattern_main_grid(analysis_get(report->analysis, &pattern_analysis));
    if (term)
        put_grid(comparison, term->grid, ranks, json_put_object(object, "grid"));
    else
        json_put_null(object, "grid");
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    json_t *object = json_object();
    comparison_put(advice_of(report)->comparison, object);
    render_csv(csv,
               "name node_count on_node_share on_node_bytes off_node_bytes busiest_node "
               "busiest_node_bytes node_pairs max_load mean_load",
               json_incref(json_object_get(object, "placements")));
    json_decref(object);
}

const struct section section_placement = {
    .name = "placement",
    .order = 1170,
    .missing = missing,
    .text = print_text,
    .json = put_json,
    .early = true,
    .csv = write_csv,
};
