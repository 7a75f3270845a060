/* How the ranks' time divides into computation, MPI and start-up. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/findings/describe.h"
#include "report/render.h"

#include <math.h>

enum {
    BAR_WIDTH = 20
};

static void add_row(struct text_table *table, const char *name, const struct spread *spread,
                    double whole)
{
    if (!spread->ranks)
        return;
    double share = spread->mean / whole;
    text_table_text(table, name);
    render_spread(table, spread, units_seconds);
    text_table_text(table, isfinite(share) ? units_percent(share).text : "");
    render_bar(table, share, BAR_WIDTH);
}

static void print_group(const struct balance_group *group, const struct sync_row *sync, FILE *out)
{
    render_heading(out, "Time", "of one rank; shares leave start-up out");
    struct text_table *table = text_table_create("<|" SPREAD_HEADINGS "|Share|<");
    add_row(table, "Computation", &group->computation, group->elapsed.mean);
    add_row(table, "MPI", &group->mpi, group->elapsed.mean);
    if (sync && sync->measured)
        add_row(table, sync->estimated ? "  of which sync (est.)" : "  of which sync",
                &sync->seconds, group->elapsed.mean);
    add_row(table, "Start-up and end", &group->startup, NAN);
    text_table_finish(table, out);
}

static void print_text(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    if (profile_communicates(report->profile)) {
        print_group(&balance->job, &sync->total, out);
        return;
    }
    render_heading(out, "Time", "of one rank");
    struct text_table *table = text_table_create("<|" SPREAD_HEADINGS "|Share|<");
    add_row(table, "Elapsed", &balance->job.elapsed, NAN);
    text_table_finish(table, out);
}

static void print_node(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    if (profile_communicates(report->profile))
        print_group(&balance->nodes.items[report->node], NULL, out);
}

static void print_summary(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    const struct balance_group *job = &balance->job;
    if (!profile_communicates(report->profile))
        return;
    fprintf(out, "\nMean time:   computation %s, MPI %s", units_seconds(job->computation.mean).text,
            units_seconds(job->mpi.mean).text);
    if (sync->total.measured)
        fprintf(out, " (sync %s%s)", sync->total.estimated ? "about " : "",
                units_seconds(sync->total.seconds.mean).text);
    fprintf(out, ", start-up and end %s\n",
            units_seconds(job->startup.ranks ? job->startup.mean : NAN).text);
}

static void put_json(struct report *report, json_t *document)
{
    static const struct spread unmeasured = {0};
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    bool mpi = profile_communicates(report->profile);
    json_t *time = json_put_object(document, "time");
    json_put_spread(time, "elapsed", &balance->job.elapsed);
    json_put_spread(time, "computation", &balance->job.computation);
    json_put_spread(time, "mpi", mpi ? &balance->job.mpi : &unmeasured);
    json_put_spread(time, "sync", sync->total.measured ? &sync->total.seconds : &unmeasured);
    json_put_spread(time, "startup", mpi ? &balance->job.startup : &unmeasured);
    json_put_imbalance(time, balance->imbalance);
}

const struct section section_time = {
    .name = "time",
    .order = 400,
    .missing = report_needs_ranks,
    .text = print_text,
    .node_text = print_node,
    .summary = print_summary,
    .json = put_json,
};
