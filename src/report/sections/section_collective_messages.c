/* The messages inside collectives, rank by rank, and the algorithms that they show. */
#include "analysis/internals/algorithm.h"
#include "base/buffer.h"
#include "profile/tally.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    MOST_IN_GRID = 16, /* ranks */
    MOST_WITH_BYTES = 8,
    MOST_IN_JSON = 10000,
};

static const char *missing(struct report *report)
{
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    return profile_internals(report->profile)->calls.count
               ? NULL
               : "none were recorded; with Open MPI, --collective-messages does that";
}

static struct inner_pair total_of(const struct inner_call *call)
{
    struct inner_pair total = {0};
    VEC_FOR (pair, &call->pairs) {
        total.messages += pair->messages;
        total.bytes += pair->bytes;
    }
    return total;
}

static void print_grid(const struct inner_call *call, int32_t ranks, FILE *out)
{
    bool in_bytes = ranks <= MOST_WITH_BYTES && total_of(call).bytes;
    int32_t shown = ranks < MOST_IN_GRID ? ranks : MOST_IN_GRID;
    struct buffer text = {0};
    buffer_printf(&text, "Inside %s", call->name);
    render_heading(out, buffer_text(&text),
                   in_bytes ? "bytes from each row to each column" : "x: row sends to column");
    text.length = 0;
    buffer_printf(&text, "Rank");
    for (int32_t to = 0; to < shown; to++)
        buffer_printf(&text, "|%d", to);
    struct text_table *table = text_table_create(buffer_text(&text));
    for (int32_t from = 0; from < shown; from++) {
        text_table_cell(table, "%d", from);
        for (int32_t to = 0; to < shown; to++) {
            const struct inner_pair *pair = TALLY_FIND(&call->pairs, (uint32_t)from, to);
            text_table_text(table, !pair      ? "."
                                   : in_bytes ? units_bytes((double)pair->bytes).text
                                              : "x");
        }
    }
    if (shown < ranks)
        text_table_note(table, "... and %d more ranks; --format csv lists every pair",
                        ranks - shown);
    text_table_finish(table, out);
    free(text.data);
}

/* The whole report has room for one grid: that of the call which sends most. */
static void print_text(struct report *report, FILE *out)
{
    const struct profile_internals *internals = profile_internals(report->profile);
    int32_t ranks = report->profile->rank_count;
    const struct inner_call *largest = internals->calls.items;
    render_heading(out, "Messages inside collectives", NULL);
    struct text_table *table =
        text_table_create("<Call|Messages|Bytes|Pairs|<Algorithm, by its shape");
    VEC_FOR (call, &internals->calls) {
        struct inner_pair total = total_of(call);
        const char *algorithm = algorithm_of(call, ranks);
        text_table_text(table, call->name);
        text_table_text(table, units_count((double)total.messages).text);
        text_table_text(table, units_bytes((double)total.bytes).text);
        text_table_text(table, units_count((double)call->pairs.count).text);
        text_table_text(table, algorithm ? algorithm : "mixed or unknown");
        if (total.bytes > total_of(largest).bytes)
            largest = call;
    }
    text_table_finish(table, out);
    VEC_FOR (call, &internals->calls) {
        if (call == largest || report->options.section || report->options.all)
            print_grid(call, ranks, out);
    }
}

static json_t *push_pair(json_t *rows, const struct inner_pair *pair)
{
    json_t *row = json_push_object(rows);
    json_put_count(row, "src", pair->from);
    json_put_integer(row, "dst", pair->to);
    json_put_count(row, "bytes", pair->bytes);
    json_put_count(row, "messages", pair->messages);
    return row;
}

static void put_json(struct report *report, json_t *document)
{
    json_t *calls = json_put_array(document, "collective_messages");
    VEC_FOR (call, &profile_internals(report->profile)->calls) {
        struct inner_pair total = total_of(call);
        json_t *object = json_push_object(calls);
        json_put_text(object, "call", call->name);
        json_put_text(object, "algorithm", algorithm_of(call, report->profile->rank_count));
        json_put_count(object, "messages", total.messages);
        json_put_count(object, "bytes", total.bytes);
        json_t *pairs = json_put_array(object, "pairs");
        size_t shown =
            report_limit(report, "collective_messages.pairs", call->pairs.count, MOST_IN_JSON);
        for (size_t i = 0; i < shown; i++)
            push_pair(pairs, &call->pairs.items[i]);
    }
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    json_t *rows = json_array();
    VEC_FOR (call, &profile_internals(report->profile)->calls) {
        VEC_FOR (pair, &call->pairs)
            json_put_text(push_pair(rows, pair), "call", call->name);
    }
    render_csv(csv, "call src dst bytes messages", rows);
}

const struct section section_collective_messages = {
    .name = "collective_messages",
    .order = 1050,
    .missing = missing,
    .text = print_text,
    .json = put_json,
    .csv = write_csv,
};
