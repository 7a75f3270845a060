/* The rank that --rank chose: its facts, its time beside the job's, and its call sites. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/findings/describe.h"
#include "base/measured.h"
#include "base/memory.h"
#include "report/sections/rank_row.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SITES_IN_TEXT = 20,
    MOST_SITES_IN_JSON = 1000,
};

struct site_list {
    VEC(const struct rank_site *) uses;
};

static const struct profile_rank *chosen_rank(const struct report *report)
{
    return &report->profile->ranks[report->options.rank];
}

static int longest_first(const void *left, const void *right)
{
    const struct rank_site *a = *(const struct rank_site *const *)left;
    const struct rank_site *b = *(const struct rank_site *const *)right;
    return a->totals.ns != b->totals.ns ? COMPARE(b->totals.ns, a->totals.ns) : COMPARE(a, b);
}

static struct site_list sites_of(const struct report *report)
{
    struct site_list list = {0};
    VEC_FOR (use, &chosen_rank(report)->sites)
        if (profile_site_call(report->profile, use->site)->family != FAMILY_STARTUP)
            VEC_PUSH(&list.uses, use);
    vec_sort((void *)list.uses.items, list.uses.count, sizeof(void *), longest_first);
    return list;
}

static double sync_seconds_of(struct report *report, const struct rank_site *use)
{
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    bool measured = sync->sites.items[use->site].measured;
    return measured ? sync_rank_site(sync, chosen_rank(report), use) : NAN;
}

static void add_figure(struct text_table *table, const char *name, double value,
                       const struct spread *job, struct quantity (*units)(double))
{
    if (!job->ranks)
        return;
    text_table_text(table, name);
    text_table_text(table, units(value).text);
    render_spread(table, job, units);
}

static void print_figures(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    const struct balance_group *job = &balance->job;
    const struct profile_rank *rank = chosen_rank(report);
    render_heading(out, "Beside all ranks", NULL);
    struct text_table *table = text_table_create("<|This rank|" SPREAD_HEADINGS);
    add_figure(table, "Computation", rank->computation, &job->computation, units_seconds);
    if (profile_communicates(report->profile)) {
        add_figure(table, "MPI", rank->mpi, &job->mpi, units_seconds);
        if (sync->total.measured)
            add_figure(table, sync->total.estimated ? "  of which sync (est.)" : "  of which sync",
                       sync->rank_seconds[report->options.rank], &sync->total.seconds,
                       units_seconds);
        add_figure(table, "Start-up and end", rank->startup, &job->startup, units_seconds);
        add_figure(table, "Sent", (double)rank->totals.bytes_sent, &job->bytes_sent, units_bytes);
        add_figure(table, "Received", (double)rank->totals.bytes_received, &job->bytes_received,
                   units_bytes);
    }
    add_figure(table, "CPU time", rank->user_seconds + rank->system_seconds, &job->cpu,
               units_seconds);
    add_figure(table, "Peak resident memory", measured_value(rank->peak_resident_bytes),
               &job->peak_resident_bytes, units_binary_bytes);
    text_table_finish(table, out);
}

/* An offset would crowd the function's name out of the column. */
static char *describe_briefly(const struct profile *profile, uint32_t symbol)
{
    const struct profile_symbol *place =
        symbol == INDEX_NONE ? NULL : &profile->symbols.items[symbol];
    if (place && *place->function && !place->line)
        return xstrdup(place->function);
    return describe_symbol(profile, symbol);
}

static void print_sites(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    struct site_list list = sites_of(report);
    if (list.uses.count)
        render_heading(out, "Call sites", NULL);
    struct text_table *table = text_table_create("<Call|<In|Calls|Time|sync|?Sent");
    size_t shown = report_limit(report, "rank.sites", list.uses.count, MOST_SITES_IN_TEXT);
    for (size_t i = 0; i < shown && i < list.uses.count; i++) {
        const struct rank_site *use = list.uses.items[i];
        double sync = sync_seconds_of(report, use);
        uint64_t sent = use->totals.bytes_sent;
        text_table_text(table, profile_site_call(profile, use->site)->name);
        render_owned(table, describe_briefly(profile, profile->sites.items[use->site].symbol));
        text_table_text(table, units_count((double)use->totals.count).text);
        text_table_text(table, units_seconds(seconds_of(use->totals.ns)).text);
        text_table_text(table, isnan(sync) ? "" : units_seconds(sync).text);
        text_table_text(table, sent ? units_bytes((double)sent).text : "");
    }
    render_rest(table, shown, list.uses.count);
    text_table_finish(table, out);
    free((void *)list.uses.items);
}

static void print_rank(struct report *report, FILE *out)
{
    const struct profile_rank *rank = chosen_rank(report);
    fprintf(out, "\nRank %d (%s)\n", report->options.rank, rank_row_state(rank));
    text_paragraph(out, "  Process   ", "%d on %s: %s", rank->pid,
                   report->profile->nodes.items[rank->node].host, rank->executable);
    if (*rank->cpus)
        text_paragraph(out, "  Bound to  ", "CPUs %s", rank->cpus);
    if (rank->threads > 0)
        text_paragraph(out, "  Threads   ", "%d, of which %u called MPI", rank->threads,
                       rank->mpi_threads);
    print_figures(report, out);
    print_sites(report, out);
}

static json_t *rows_of(struct report *report)
{
    const struct profile *profile = report->profile;
    json_t *rows = json_array();
    if (report->options.view != VIEW_RANK)
        return rows;
    struct site_list list = sites_of(report);
    size_t shown = report_limit(report, "rank.sites", list.uses.count, MOST_SITES_IN_JSON);
    for (size_t i = 0; i < shown && i < list.uses.count; i++) {
        const struct rank_site *use = list.uses.items[i];
        json_t *row = json_push_object(rows);
        json_put_count(row, "id", use->site);
        json_put_text(row, "call", profile_site_call(profile, use->site)->name);
        json_put_symbol(row, profile, profile->sites.items[use->site].symbol);
        json_put_totals(row, &use->totals);
        json_put_number(row, "seconds", seconds_of(use->totals.ns));
        json_put_number(row, "sync_seconds", sync_seconds_of(report, use));
    }
    free((void *)list.uses.items);
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    if (report->options.view != VIEW_RANK)
        return;
    json_t *rank = rank_row_json(report, report->options.rank);
    json_put_known(rank, "executable", chosen_rank(report)->executable);
    json_put_known(rank, "command", chosen_rank(report)->command);
    json_object_set_new(rank, "sites", rows_of(report));
    json_object_set_new(document, "rank", rank);
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv,
               "call function file line module address count bytes_sent bytes_received seconds "
               "sync_seconds",
               rows_of(report));
}

const struct section section_rank = {
    .name = "rank",
    .order = 50,
    .rank_text = print_rank,
    .json = put_json,
    .csv = write_csv,
};
