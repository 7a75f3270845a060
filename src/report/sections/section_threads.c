/* Imbalance among each rank's threads, and how threads fit the nodes' cores. */
#include "analysis/findings/describe.h"
#include "analysis/threads/threads.h"
#include "base/memory.h"
#include "profile/samples.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_IN_TEXT = 8,
    MOST_THREADS_IN_TEXT = 32,
    MOST_IN_JSON = 1000,
    MOST_RANGES = 4,
};

static const char *missing(struct report *report)
{
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    const struct threads *threads = threads_of(report->analysis);
    if (threads->teams.count || threads->nodes.count)
        return NULL;
    return report->profile->options.region ? "threads' CPU time is not recorded by region"
                                           : "threads' CPU time was not recorded";
}

static void print_teams(struct report *report, const struct threads *threads, FILE *out)
{
    if (threads->teams.count)
        render_heading(out, "Threads", "CPU time of one thread outside MPI; spinning is not work");
    struct text_table *table = text_table_create("Rank|Threads|Min|Mean|Max|" IMBALANCE_HEADINGS
                                                 "|?Spinning|<Most uneven in");
    size_t shown = report_limit(report, "threads.ranks", threads->teams.count, MOST_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct thread_team *team = &threads->teams.items[i];
        text_table_cell(table, "%d", team->rank);
        text_table_cell(table, "%d", team->work.ranks);
        text_table_text(table, units_seconds(team->work.min).text);
        text_table_text(table, units_seconds(team->work.mean).text);
        text_table_text(table, units_seconds(team->work.max).text);
        render_imbalance(table, team->imbalance);
        text_table_text(table, units_seconds(team->spin / team->work.ranks).text);
        if (team->function != INDEX_NONE)
            render_owned(table, describe_symbol(report->profile, team->function));
        text_table_end_row(table);
    }
    render_rest(table, shown, threads->teams.count);
    text_table_finish(table, out);
}

static void add_node(struct text_table *table, const char *host, const struct node_threads *node)
{
    const struct crowd *crowd = &node->crowd;
    text_table_text(table, host);
    text_table_text(table, units_count(node->cores ? (double)node->cores : NAN).text);
    text_table_cell(table, "%d", node->busy_threads);
    text_table_text(table, units_count(node->cores ? (double)node->idle_cores : NAN).text);
    if (crowd->threads) {
        text_table_cell(table, "%d threads on %s", crowd->threads, crowd->cpus);
        render_owned(table, describe_ranks(crowd->ranks.items, crowd->ranks.count, MOST_RANGES));
        text_table_text(table, units_seconds(crowd->waited).text);
    }
    text_table_end_row(table);
}

/* `count` of the nodes from `first` and below `end`, those with a crowd first. The caller frees
 * them. */
static size_t *choose_nodes(const struct threads *threads, size_t first, size_t end, size_t count)
{
    size_t *nodes = xcalloc(count, sizeof *nodes), chosen = 0;
    for (int crowded = 1; crowded >= 0; crowded--)
        for (size_t i = first; i < end && chosen < count; i++)
            if ((threads->nodes.items[i].crowd.threads > 0) == crowded)
                nodes[chosen++] = i;
    return nodes;
}

static void print_nodes(struct report *report, size_t first, size_t end, FILE *out)
{
    const struct threads *threads = threads_of(report->analysis);
    if (end > threads->nodes.count || first == end)
        return;
    render_heading(out, "Cores", "idle ones are within the ranks' bindings");
    struct text_table *table =
        text_table_create("<Node|Cores|Busy threads|Idle|<Sharing CPUs|<Ranks|Each waited");
    size_t shown = report_limit(report, "threads.nodes", end - first, MOST_IN_TEXT);
    size_t *nodes = choose_nodes(threads, first, end, shown);
    for (size_t i = 0; i < shown; i++)
        add_node(table, report->profile->nodes.items[nodes[i]].host,
                 &threads->nodes.items[nodes[i]]);
    free(nodes);
    render_rest(table, shown, end - first);
    text_table_finish(table, out);
}

static void print_text(struct report *report, FILE *out)
{
    print_teams(report, threads_of(report->analysis), out);
    print_nodes(report, 0, report->profile->nodes.count, out);
}

static void print_node(struct report *report, FILE *out)
{
    print_nodes(report, report->node, (size_t)report->node + 1, out);
}

static void print_rank(struct report *report, FILE *out)
{
    const struct rank_samples *own = &profile_samples(report->profile)->ranks[report->options.rank];
    if (own->threads.count < 2)
        return;
    render_heading(out, "Threads", "CPU time; the last two include start-up");
    struct text_table *table =
        text_table_create("Thread|<CPUs|Work|MPI|Spinning|Running|Waiting for a CPU");
    size_t shown = report_limit(report, "rank.threads", own->threads.count, MOST_THREADS_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct profile_thread *thread = &own->threads.items[i];
        text_table_cell(table, "%u", thread->id);
        text_table_text(table, thread->cpus);
        for (int kind = SAMPLE_USER; kind <= SAMPLE_SPIN; kind++)
            text_table_text(
                table,
                units_seconds(own->sampled ? seconds_of(thread->sampled_ns[kind]) : NAN).text);
        text_table_text(table, units_seconds(thread->running).text);
        text_table_text(table, units_seconds(thread->run_queue).text);
    }
    render_rest(table, shown, own->threads.count);
    text_table_finish(table, out);
}

static json_t *team_rows(struct report *report)
{
    const struct threads *threads = threads_of(report->analysis);
    json_t *rows = json_array();
    size_t shown = report_limit(report, "threads.ranks", threads->teams.count, MOST_IN_JSON);
    for (size_t i = 0; i < shown; i++) {
        const struct thread_team *team = &threads->teams.items[i];
        json_t *row = json_push_object(rows);
        json_put_integer(row, "rank", team->rank);
        json_put_integer(row, "threads", team->work.ranks);
        json_put_number(row, "min_seconds", team->work.min);
        json_put_number(row, "mean_seconds", team->work.mean);
        json_put_number(row, "max_seconds", team->work.max);
        json_put_imbalance(row, team->imbalance);
        json_put_number(row, "spin_seconds", team->spin);
        json_put_known(row, "function",
                       team->function == INDEX_NONE
                           ? ""
                           : report->profile->symbols.items[team->function].function);
    }
    return rows;
}

static void put_node(json_t *row, const struct node_threads *node)
{
    json_put_natural(row, "cpus", node->cpus ? node->cpus : -1);
    json_put_natural(row, "cores", node->cores ? node->cores : -1);
    json_put_integer(row, "busy_threads", node->busy_threads);
    json_put_natural(row, "idle_cores", node->cores ? node->idle_cores : -1);
    if (!node->crowd.threads) {
        json_put_null(row, "sharing");
        return;
    }
    json_t *sharing = json_put_object(row, "sharing");
    json_put_text(sharing, "cpus", node->crowd.cpus);
    json_put_integer(sharing, "threads", node->crowd.threads);
    json_put_owned(sharing, "ranks",
                   describe_ranks(node->crowd.ranks.items, node->crowd.ranks.count, SIZE_MAX));
    json_put_number(sharing, "waited_seconds", node->crowd.waited);
}

static void put_json(struct report *report, json_t *document)
{
    const struct threads *threads = threads_of(report->analysis);
    json_t *section = json_put_object(document, "threads");
    json_object_set_new(section, "ranks", team_rows(report));
    json_t *nodes = json_put_array(section, "nodes");
    size_t shown = report_limit(report, "threads.nodes", threads->nodes.count, MOST_IN_JSON);
    size_t *chosen = choose_nodes(threads, 0, threads->nodes.count, shown);
    for (size_t i = 0; i < shown; i++) {
        json_t *row = json_push_object(nodes);
        json_put_text(row, "host", report->profile->nodes.items[chosen[i]].host);
        put_node(row, &threads->nodes.items[chosen[i]]);
    }
    free(chosen);
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv,
               "rank threads min_seconds mean_seconds max_seconds imbalance_seconds "
               "imbalance_percent spin_seconds function",
               team_rows(report));
}

const struct section section_threads = {
    .name = "threads",
    .order = 1250,
    .missing = missing,
    .text = print_text,
    .node_text = print_node,
    .rank_text = print_rank,
    .json = put_json,
    .early = true,
    .csv = write_csv,
};
