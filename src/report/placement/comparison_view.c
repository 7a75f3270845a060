/* A comparison of placements as text and JSON. */
#include "report/placement/comparison_view.h"

#include "base/buffer.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *label_of(const struct placement *row)
{
    if (row->file)
        return row->file;
    return row->cray_method == 1 ? "SMP" : row->cray_method < 0 ? "as run" : row->name;
}

static struct quantity load_text(const struct comparison *comparison, double load)
{
    return comparison->load_is_memory ? units_binary_bytes(load) : units_seconds(load);
}

static void add_row(const struct comparison *comparison, const struct placement *row,
                    struct text_table *table)
{
    bool loaded = !isnan(row->max_load);
    text_table_text(table, label_of(row));
    text_table_cell(table, "%d", row->node_count);
    text_table_text(table, units_percent(row->on_node_bytes / comparison->bytes).text);
    text_table_text(table, units_bytes(row->off_node_bytes).text);
    text_table_text(table, units_bytes(row->nodes[row->busiest].traffic.sent).text);
    text_table_text(table,
                    isnan(row->off_group_bytes) ? "" : units_bytes(row->off_group_bytes).text);
    text_table_text(table, units_exact(row->node_pairs).text);
    text_table_text(table, loaded ? load_text(comparison, row->max_load).text : "");
    text_table_text(table, loaded ? units_percent(1 - row->mean_load / row->max_load).text : "");
}

static void describe_change(const char *what, double before, double after, struct buffer *text)
{
    if (before > 0 && fabs(after / before - 1) >= 5e-4)
        buffer_printf(text, "%s %s by %s.", what, after < before ? "fall" : "rise",
                      units_percent(fabs(after / before - 1)).text);
}

static void print_verdict(const struct comparison *comparison, FILE *out)
{
    const struct placement *before = comparison->before, *after = comparison->after;
    struct buffer text = {0};
    if (comparison->already_good) {
        buffer_printf(
            &text, "The present placement (%s) is already as good as any that was found%s.",
            label_of(before), after->off_node_bytes < before->off_node_bytes ? ", within 1%" : "");
    } else {
        buffer_printf(&text,
                      "Optimised (%s) against the present placement (%s):", comparison->method,
                      label_of(before));
        size_t length = text.length;
        describe_change(" Off-node bytes", before->off_node_bytes, after->off_node_bytes, &text);
        describe_change(" Bytes between switches", before->off_group_bytes, after->off_group_bytes,
                        &text);
        if (strstr(comparison->method, "balancing"))
            describe_change(" Loads at their highest", before->max_load, after->max_load, &text);
        if (text.length == length)
            buffer_printf(&text, " the same traffic.");
    }
    for (const struct placement *row = comparison->rows.items; row != after; row++) {
        bool dealt = row->cray_method == 0 || row->cray_method == 2;
        if (dealt && row->off_node_bytes <= after->off_node_bytes &&
            row->off_node_bytes < before->off_node_bytes) {
            buffer_printf(&text,
                          " The %s order sends no more, and needs no file (on a Cray, "
                          "MPICH_RANK_REORDER_METHOD=%d).",
                          row->name, row->cray_method);
            break;
        }
    }
    if (comparison->collective_bytes > 0)
        buffer_printf(&text, " Collectives on sub-communicators are counted (%s).",
                      units_bytes(comparison->collective_bytes).text);
    if (comparison->world_bytes > comparison->bytes / 100)
        buffer_printf(&text,
                      " Collectives on all ranks (%s) are left out: no placement avoids them.",
                      units_bytes(comparison->world_bytes).text);
    render_note(out, buffer_text(&text));
    free(text.data);
}

void comparison_print(const struct comparison *comparison, FILE *out)
{
    struct buffer headings = {0};
    buffer_printf(&headings,
                  "<Placement|Nodes|On node|Off node|Busiest node|Off switch|Node pairs|"
                  "%s|?Imb.%%",
                  comparison->load_is_memory ? "Most memory" : "Most compute");
    struct text_table *table = text_table_create(buffer_text(&headings));
    VEC_FOR (row, &comparison->rows)
        add_row(comparison, row, table);
    text_table_finish(table, out);
    free(headings.data);
    print_verdict(comparison, out);
}

static void put_row(const struct comparison *comparison, const struct placement *row,
                    json_t *object)
{
    json_put_text(object, "name", row->name);
    json_put_text(object, "file", row->file);
    json_put_natural(object, "cray_method", row->cray_method);
    json_put_integer(object, "node_count", row->node_count);
    json_put_number(object, "on_node_share", row->on_node_bytes / comparison->bytes);
    json_put_number(object, "on_node_bytes", row->on_node_bytes);
    json_put_number(object, "off_node_bytes", row->off_node_bytes);
    json_put_integer(object, "busiest_node", row->busiest);
    json_put_number(object, "busiest_node_bytes", row->nodes[row->busiest].traffic.sent);
    json_put_number(object, "off_switch_bytes", row->off_group_bytes);
    json_put_integer(object, "node_pairs", row->node_pairs);
    json_put_number(object, "max_load", row->max_load);
    json_put_number(object, "mean_load", row->mean_load);
}

void comparison_put(const struct comparison *comparison, json_t *object)
{
    json_put_integer(object, "ranks", comparison->ranks);
    json_put_number(object, "bytes", comparison->bytes);
    json_put_number(object, "collective_bytes", comparison->collective_bytes);
    json_put_number(object, "world_collective_bytes", comparison->world_bytes);
    json_put_text(object, "load",
                  isnan(comparison->after->max_load) ? NULL
                  : comparison->load_is_memory       ? "memory_bytes"
                                                     : "computation_seconds");
    json_put_text(object, "present", comparison->before->name);
    json_put_text(object, "method", comparison->method);
    json_put_bool(object, "already_good", comparison->already_good);
    json_t *rows = json_put_array(object, "placements");
    VEC_FOR (row, &comparison->rows)
        put_row(comparison, row, json_push_object(rows));
}

json_t *comparison_node_json(const struct placement *row, int32_t node, const char *host)
{
    const struct placed_node *own = &row->nodes[node];
    json_t *object = json_object();
    json_put_integer(object, "node", node);
    json_put_text(object, "host", host);
    json_put_integer(object, "rank_count", own->ranks);
    json_put_number(object, "on_node_bytes", own->traffic.on_node);
    json_put_number(object, "bytes_sent", own->traffic.sent);
    json_put_number(object, "bytes_received", own->traffic.received);
    json_put_number(object, "load", own->load);
    return object;
}

json_t *json_of_numbers(const int32_t *numbers, int32_t count)
{
    json_t *array = json_array();
    for (int32_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(numbers[i]));
    return array;
}
