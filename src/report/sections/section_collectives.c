/* Collectives by communicator, operation and root. */
#include "analysis/findings/describe.h"
#include "base/memory.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    MOST_IN_TEXT = 10,
    MOST_IN_JSON = 1000,
};

static int longest_first(const void *left, const void *right)
{
    const struct profile_collective *a = *(const struct profile_collective *const *)left;
    const struct profile_collective *b = *(const struct profile_collective *const *)right;
    return a->totals.ns != b->totals.ns ? COMPARE(b->totals.ns, a->totals.ns) : COMPARE(a, b);
}

struct ranking {
    VEC(const struct profile_collective *) list;
};

static struct ranking rank_collectives(const struct profile *profile)
{
    struct ranking ranking = {0};
    VEC_FOR (collective, &profile->collectives)
        if (collective->totals.count)
            VEC_PUSH(&ranking.list, collective);
    vec_sort((void *)ranking.list.items, ranking.list.count, sizeof(void *), longest_first);
    return ranking;
}

static void add_row(const struct profile *profile, struct text_table *table,
                    const struct profile_collective *collective)
{
    text_table_text(table, collective->call);
    render_owned(table, describe_comm(profile, collective->comm));
    text_table_cell(table, "%d", collective->ranks);
    if (collective->root >= 0)
        text_table_cell(table, "%d", collective->root);
    else
        text_table_text(table, collective->root == PEER_FOLDED ? "several" : "");
    text_table_text(table, units_count((double)collective->instances).text);
    text_table_text(table,
                    units_seconds(seconds_of(collective->totals.ns) / collective->ranks).text);
    text_table_text(table, units_bytes((double)collective->totals.bytes_sent).text);
}

static void print_text(struct report *report, FILE *out)
{
    struct ranking ranking = rank_collectives(report->profile);
    if (ranking.list.count)
        render_heading(out, "Collectives", "mean time of a member; bytes of all");
    struct text_table *table = text_table_create("<Call|<Communicator|Ranks|Root|Times|Time|Sent");
    size_t shown = report_limit(report, "collectives", ranking.list.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown && i < ranking.list.count; i++)
        add_row(report->profile, table, ranking.list.items[i]);
    render_rest(table, shown, ranking.list.count);
    text_table_finish(table, out);
    free((void *)ranking.list.items);
}

static json_t *rows_of(struct report *report)
{
    struct ranking ranking = rank_collectives(report->profile);
    json_t *rows = json_array();
    size_t shown = report_limit(report, "collectives", ranking.list.count, MOST_IN_JSON);
    for (size_t i = 0; i < shown && i < ranking.list.count; i++) {
        const struct profile_collective *collective = ranking.list.items[i];
        uint32_t comm = collective->comm;
        json_t *row = json_push_object(rows);
        json_put_text(row, "call", collective->call);
        json_put_owned(row, "communicator", describe_comm(report->profile, comm));
        json_put_natural(row, "communicator_id", comm == INDEX_NONE ? -1 : (int64_t)comm);
        json_put_integer(row, "ranks", collective->ranks);
        json_put_natural(row, "root", collective->root);
        json_put_count(row, "instances", collective->instances);
        json_put_totals(row, &collective->totals);
        json_put_number(row, "rank_seconds", seconds_of(collective->totals.ns));
    }
    free((void *)ranking.list.items);
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "collectives", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv,
               "call communicator communicator_id ranks root instances count bytes_sent "
               "bytes_received rank_seconds",
               rows_of(report));
}

const struct section section_collectives = {
    .name = "collectives",
    .order = 1000,
    .missing = report_needs_mpi,
    .text = print_text,
    .json = put_json,
    .csv = write_csv,
};
