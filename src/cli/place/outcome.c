/* Shows what `sonde place` found. */
#include "cli/place/outcome.h"

#include "analysis/findings/describe.h"
#include "report/placement/comparison_view.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    RANGES_SHOWN = 4
};

static const char *host_of(const struct outcome *outcome, int32_t node)
{
    return outcome->plan.hosts ? outcome->plan.hosts[node] : NULL;
}

static struct quantity load_text(const struct outcome *outcome, double load)
{
    if (isnan(load))
        return (struct quantity){""};
    return outcome->comparison->load_is_memory ? units_binary_bytes(load) : units_seconds(load);
}

static void print_nodes(const struct outcome *outcome, FILE *out)
{
    const struct placement *before = outcome->comparison->before,
                           *after = outcome->comparison->after;
    struct members members = members_of(after->node_of, outcome->plan.ranks, after->node_count);
    render_heading(out, "Nodes", "optimised, and at present");
    struct text_table *table =
        text_table_create("Node|<Host|<Ranks|Off node|at present|Load|at present");
    for (int32_t node = 0; node < after->node_count; node++) {
        static const struct placed_node unused = {.traffic.sent = NAN, .load = NAN};
        const struct placed_node *was = node < before->node_count ? &before->nodes[node] : &unused;
        text_table_cell(table, "%d", node);
        text_table_text(table, outcome->plan.hosts ? host_of(outcome, node) : "");
        render_owned(table, describe_ranks(members.items + members.first[node],
                                           members_count(&members, node), RANGES_SHOWN));
        text_table_text(table, units_bytes(after->nodes[node].traffic.sent).text);
        text_table_text(table, units_bytes(was->traffic.sent).text);
        text_table_text(table, load_text(outcome, after->nodes[node].load).text);
        text_table_text(table, load_text(outcome, was->load).text);
    }
    text_table_finish(table, out);
    members_clear(&members);
}

static void print_binding(const struct outcome *outcome, FILE *out)
{
    const struct node_topology *topology = outcome->plan.topologies[0];
    const struct binding *binding = outcome->plan.binding;
    if (topology->numas < 2 && topology->sockets < 2)
        return;
    render_heading(out, "Within the nodes", NULL);
    struct text_table *table =
        text_table_create("<Ranks on the cores|Between NUMA domains|Highest load");
    for (int chosen = 0; chosen < 2; chosen++) {
        const struct numa_figures *figures = chosen ? &binding->chosen : &binding->ascending;
        text_table_text(table, chosen ? "optimised" : "ascending");
        text_table_text(table, units_bytes(figures->crossing_bytes).text);
        text_table_text(table, load_text(outcome, figures->max_load).text);
    }
    text_table_note(table, "%d socket%s, %d NUMA domain%s and %d cores a node", topology->sockets,
                    text_plural(topology->sockets), topology->numas, text_plural(topology->numas),
                    topology->cores);
    text_table_finish(table, out);
}

static void print_shapes(const struct outcome *outcome, bool same_nodes, FILE *out)
{
    render_heading(out, same_nodes ? "Shapes on the same nodes" : "Shapes with the same ranks",
                   same_nodes ? "an estimate: neighbouring ranks merge" : "on more nodes");
    struct text_table *table =
        text_table_create("Ranks x threads|Ranks|Nodes|Between ranks|Off node, SMP|optimised");
    VEC_FOR (shape, &outcome->shapes) {
        const struct shape_traffic *traffic = same_nodes ? &shape->same_nodes : &shape->same_ranks;
        text_table_cell(table, "%d x %d", shape->per_node, shape->threads);
        text_table_cell(table, "%d", traffic->ranks);
        text_table_cell(table, "%d", traffic->nodes);
        text_table_text(table, units_bytes(traffic->bytes).text);
        text_table_text(table, units_bytes(traffic->smp_bytes).text);
        text_table_text(table, units_bytes(traffic->placed_bytes).text);
    }
    text_table_finish(table, out);
}

/* Commands are never wrapped, so that they can be pasted. */
static void print_launch(const struct outcome *outcome, FILE *out)
{
    if (outcome->text.commands.count) {
        char *file = text_safe(outcome->plan.file);
        fprintf(out, outcome->file_made ? "\nTo use %s\n" : "\nTo use it, saved as %s\n", file);
        free(file);
    }
    VEC_FOR (command, &outcome->text.commands) {
        char *line = text_safe(command->line);
        fprintf(out, "  # %s\n  %s\n", command->launcher, line);
        free(line);
    }
    if (outcome->text.warnings.count)
        fputc('\n', out);
    VEC_FOR (warning, &outcome->text.warnings)
        text_paragraph(out, "Warning: ", "%s", *warning);
}

void outcome_print(const struct outcome *outcome, FILE *out)
{
    fprintf(out, "%d rank%s, and %s between them\n", outcome->plan.ranks,
            text_plural(outcome->plan.ranks), units_bytes(outcome->comparison->bytes).text);
    comparison_print(outcome->comparison, out);
    if (outcome->by_node)
        print_nodes(outcome, out);
    print_binding(outcome, out);
    if (outcome->shapes.count) {
        print_shapes(outcome, true, out);
        print_shapes(outcome, false, out);
    }
    print_launch(outcome, out);
}

static void put_nodes(const struct outcome *outcome, json_t *document)
{
    const struct comparison *comparison = outcome->comparison;
    json_t *rows = json_object_get(document, "placements");
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct placement *row = &comparison->rows.items[i];
        json_t *nodes = json_put_array(json_array_get(rows, i), "nodes");
        for (int32_t node = 0; node < row->node_count; node++) {
            const char *host = row == comparison->after ? host_of(outcome, node) : NULL;
            json_array_append_new(nodes, comparison_node_json(row, node, host));
        }
    }
}

static void put_numa(json_t *object, const struct numa_figures *figures)
{
    json_put_number(object, "between_numa_bytes", figures->crossing_bytes);
    json_put_number(object, "max_numa_load", figures->max_load);
}

static void put_binding(const struct launch_plan *plan, json_t *document)
{
    if (plan->topologies[0]->assumed) {
        json_put_null(document, "binding");
        return;
    }
    json_t *binding = json_put_object(document, "binding");
    put_numa(json_put_object(binding, "ascending"), &plan->binding->ascending);
    put_numa(json_put_object(binding, "optimised"), &plan->binding->chosen);
    json_t *ranks = json_put_array(binding, "ranks");
    for (int32_t rank = 0; rank < plan->ranks; rank++) {
        const struct node_cpu *cpu = plan->topologies[plan->placement->node_of[rank]]->cpus.items +
                                     plan->binding->spans[rank].first;
        json_t *row = json_push_object(ranks);
        struct buffer cpus = {0};
        launch_cpus(plan, rank, ",", &cpus);
        json_put_integer(row, "socket", cpu->socket);
        json_put_integer(row, "numa", cpu->numa);
        json_put_integer(row, "core", cpu->core);
        json_put_owned(row, "cpus", buffer_take(&cpus));
    }
}

static void put_shape(json_t *object, const struct shape_traffic *traffic)
{
    json_put_integer(object, "ranks", traffic->ranks);
    json_put_integer(object, "nodes", traffic->nodes);
    json_put_number(object, "bytes", traffic->bytes);
    json_put_number(object, "smp_off_node_bytes", traffic->smp_bytes);
    json_put_number(object, "off_node_bytes", traffic->placed_bytes);
}

json_t *outcome_json(const struct outcome *outcome)
{
    const struct launch_plan *plan = &outcome->plan;
    json_t *document = json_out_document();
    comparison_put(outcome->comparison, document);
    put_nodes(outcome, document);
    json_put_integer(document, "threads", plan->threads);
    json_object_set_new(document, "order",
                        json_of_numbers(plan->binding->order.items, plan->ranks));
    json_object_set_new(document, "node_of_rank",
                        json_of_numbers(plan->placement->node_of, plan->ranks));
    put_binding(plan, document);
    json_t *servers = json_put_array(document, "io_ranks");
    VEC_FOR (range, outcome->servers) {
        for (uint32_t rank = range->first; rank <= range->last; rank++)
            json_array_append_new(servers, json_integer(rank));
    }
    json_put_null(document, "shapes");
    json_t *shapes = outcome->shapes.count ? json_put_array(document, "shapes") : NULL;
    VEC_FOR (shape, &outcome->shapes) {
        json_t *row = json_push_object(shapes);
        json_put_integer(row, "per_node", shape->per_node);
        json_put_integer(row, "threads", shape->threads);
        put_shape(json_put_object(row, "same_nodes"), &shape->same_nodes);
        put_shape(json_put_object(row, "same_ranks"), &shape->same_ranks);
    }
    json_t *warnings = json_put_array(document, "warnings");
    VEC_FOR (warning, &outcome->text.warnings)
        json_array_append_new(warnings, json_out_text(*warning));
    return document;
}
