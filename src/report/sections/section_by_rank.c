/* A row for each rank, of the job or of one node. */
#include "analysis/findings/describe.h"
#include "base/measured.h"
#include "base/memory.h"
#include "report/sample.h"
#include "report/sections/rank_row.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_IN_TEXT = 256,
    MOST_IN_JSON = 1024,
    BAR_WIDTH = 10,
};

struct choice {
    int32_t *ranks;
    size_t shown, total;
};

static struct choice choose_ranks(struct report *report, size_t most)
{
    const struct profile *profile = report->profile;
    struct choice choice = {.ranks = xcalloc((size_t)profile->rank_count, sizeof(int32_t))};
    double *computation = xcalloc((size_t)profile->rank_count, sizeof *computation);
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank) ||
            (report->node != INDEX_NONE && profile->ranks[rank].node != report->node))
            continue;
        computation[choice.total] = profile->ranks[rank].computation;
        choice.ranks[choice.total++] = rank;
    }
    choice.shown = report_limit(report, "by_rank", choice.total, most);
    size_t *positions = sample_positions(computation, choice.total, choice.shown);
    for (size_t i = 0; i < choice.shown; i++)
        choice.ranks[i] = choice.ranks[positions[i]];
    free(positions);
    free(computation);
    return choice;
}

static void add_row(struct report *report, struct text_table *table, int32_t number)
{
    const struct profile *profile = report->profile;
    const struct profile_rank *rank = &profile->ranks[number];
    bool mpi = profile_communicates(profile);
    bool several_hosts = profile->nodes.count > 1 && report->node == INDEX_NONE;
    double sync = rank_row_sync_seconds(report, number);
    text_table_cell(table, "%d", number);
    text_table_text(table, several_hosts ? profile->nodes.items[rank->node].host : "");
    text_table_text(table, units_seconds(rank->computation).text);
    render_bar(table, rank->computation / profile->elapsed, BAR_WIDTH);
    text_table_text(table, mpi ? units_seconds(rank->mpi).text : "");
    text_table_text(table, isnan(sync) ? "" : units_seconds(sync).text);
    text_table_text(table, units_binary_bytes(measured_value(rank->peak_resident_bytes)).text);
    text_table_text(table, rank->cpus);
    text_table_text(table, units_seconds(rank->user_seconds + rank->system_seconds).text);
    text_table_text(table, mpi ? units_bytes((double)rank->totals.bytes_sent).text : "");
    text_table_text(table, rank->state == RANK_FINISHED ? "" : rank_row_state(rank));
}

static void print_ranks(struct report *report, FILE *out)
{
    struct choice choice = choose_ranks(report, MOST_IN_TEXT);
    render_heading(out, "Ranks", NULL);
    struct text_table *table =
        text_table_create("Rank|<Host|Compute|<|MPI|sync|Memory|?<Bound to|?CPU|?Sent|<");
    for (size_t i = 0; i < choice.shown; i++)
        add_row(report, table, choice.ranks[i]);
    if (choice.shown < choice.total)
        text_table_note(table, "%zu of %zu ranks, the extremes among them; --all shows all",
                        choice.shown, choice.total);
    text_table_finish(table, out);
    free(choice.ranks);
}

static void print_text(struct report *report, FILE *out)
{
    if (report->options.view == VIEW_RANKS || report->options.section)
        print_ranks(report, out);
}

static json_t *rows_of(struct report *report)
{
    struct choice choice = choose_ranks(report, MOST_IN_JSON);
    json_t *rows = json_array();
    for (size_t i = 0; i < choice.shown; i++)
        json_array_append_new(rows, rank_row_json(report, choice.ranks[i]));
    free(choice.ranks);
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "by_rank", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, RANK_COLUMNS, rows_of(report));
}

const struct section section_by_rank = {
    .name = "by_rank",
    .order = 1500,
    .missing = report_needs_ranks,
    .text = print_text,
    .node_text = print_ranks,
    .json = put_json,
    .csv = write_csv,
};
