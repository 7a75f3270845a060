/* Who causes the waiting: the ranks and hosts that arrive last at each collective. */
#include "analysis/balance/sync.h"
#include "analysis/findings/describe.h"
#include "analysis/waiting/slow_node.h"
#include "analysis/waiting/waiting.h"
#include "base/memory.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    MOST_SITES_IN_TEXT = 4,
    MOST_LATE_IN_TEXT = 3,
    MOST_SITES_IN_JSON = 100,
    MOST_LATE_IN_JSON = 16,
};

static const char *const cause_names[] = {"slight", "slow-node", "uneven-work", "varying",
                                          "passed-on"};

static const struct waiting *waiting_of(struct report *report)
{
    return analysis_get(report->analysis, &waiting_analysis);
}

static const char *host_of(const struct profile *profile, const struct latecomer *late,
                           bool is_rank)
{
    return profile->nodes.items[is_rank ? profile->ranks[late->id].node : (uint32_t)late->id].host;
}

static char *explanation_of(struct report *report)
{
    const struct waiting *waiting = waiting_of(report);
    if (waiting->cause == WAITING_SLIGHT)
        return xstrdup("The waiting is under 1% of the run.");
    if (waiting->cause == WAITING_VARYING)
        return xstrdup("The ranks' totals of work are too even to explain this: which rank is late "
                       "changes from call to call.");
    if (waiting->cause == WAITING_PASSED_ON)
        return xstrdup("Computation explains less than half of this: the late ranks were "
                       "themselves held up in other MPI calls.");
    if (waiting->cause == WAITING_UNEVEN_WORK)
        return xformat("This is uneven work%s: the late ranks compute for longer.",
                       report->profile->nodes.count > 1 ? ", with no sign of a slow node" : "");
    char *hosts =
        slow_node_hosts(report->profile, analysis_get(report->analysis, &slow_node_analysis));
    char *text =
        xformat("This is a slow node: all ranks on %s take longer over the same work.", hosts);
    free(hosts);
    return text;
}

static void add_latecomers(struct report *report, struct text_table *table,
                           const struct waiting_site *site, bool ranks)
{
    const latecomers *list = ranks ? &site->ranks : &site->nodes;
    for (size_t i = 0; i < list->count && (i < MOST_LATE_IN_TEXT || report->options.all); i++) {
        const struct latecomer *late = &list->items[i];
        if (i && late->rank_seconds < site->rank_seconds / 100 && !report->options.all)
            break;
        char *name = ranks ? describe_rank(report->profile, late->id)
                           : xformat("host %s", host_of(report->profile, late, false));
        text_table_cell(table, "  %s", name);
        text_table_text(table, units_percent(late->share).text);
        text_table_text(table, units_seconds(late->rank_seconds).text);
        render_bar(table, site->rank_seconds > 0 ? late->rank_seconds / site->rank_seconds : 0, 20);
        free(name);
    }
}

static void add_site(struct report *report, struct text_table *table,
                     const struct waiting_site *site)
{
    char *name = site->site == INDEX_NONE ? xstrdup("All collectives")
                                          : describe_site(report->profile, site->site);
    char *fitted = text_fit(name, TEXT_COLUMNS - 30);
    text_table_note(table, "%s: %s%s call%s", fitted, site->estimated ? "about " : "",
                    units_count(site->instances).text, text_plural(site->instances));
    add_latecomers(report, table, site, true);
    if (report->profile->nodes.count > 1)
        add_latecomers(report, table, site, false);
    free(fitted);
    free(name);
}

static void print_text(struct report *report, FILE *out)
{
    const struct waiting *waiting = waiting_of(report);
    bool asked = report->options.all || report->options.section;
    if (waiting->cause == WAITING_SLIGHT && !asked)
        return;
    render_heading(out, "Who causes the waiting", "the others' waits, summed over them");
    struct text_table *table = text_table_create("<Last to arrive|Of calls|Rank-seconds|<");
    size_t most = report->options.all ? SIZE_MAX : MOST_SITES_IN_TEXT;
    if (waiting->sites.count > 1)
        add_site(report, table, &waiting->total);
    for (size_t i = 0; i < waiting->sites.count && i < most; i++)
        add_site(report, table, &waiting->sites.items[i]);
    render_rest(table, most, waiting->sites.count);
    text_table_finish(table, out);
    char *explanation = explanation_of(report);
    render_note(out, explanation);
    free(explanation);
}

static json_t *latecomers_json(struct report *report, const struct waiting_site *site, bool ranks)
{
    const latecomers *list = ranks ? &site->ranks : &site->nodes;
    json_t *rows = json_array();
    for (size_t i = 0; i < list->count && (i < MOST_LATE_IN_JSON || report->options.all); i++) {
        json_t *row = json_push_object(rows);
        if (ranks)
            json_put_integer(row, "rank", list->items[i].id);
        json_put_text(row, "host", host_of(report->profile, &list->items[i], ranks));
        json_put_number(row, "share_of_instances", list->items[i].share);
        json_put_number(row, "rank_seconds", list->items[i].rank_seconds);
    }
    return rows;
}

static void put_site(struct report *report, json_t *object, const struct waiting_site *site)
{
    json_put_number(object, "instances", site->instances);
    json_put_number(object, "rank_seconds", site->rank_seconds);
    json_put_bool(object, "estimated", site->estimated);
    json_put_count(object, "late_ranks", site->ranks.count);
    json_object_set_new(object, "ranks", latecomers_json(report, site, true));
    json_object_set_new(object, "hosts", latecomers_json(report, site, false));
}

static void put_place(const struct profile *profile, json_t *row, uint32_t site)
{
    json_put_text(row, "call", profile_site_call(profile, site)->name);
    json_put_owned(row, "place", describe_symbol(profile, profile->sites.items[site].symbol));
}

static void put_json(struct report *report, json_t *document)
{
    const struct waiting *waiting = waiting_of(report);
    json_t *object = json_put_object(document, "waiting");
    json_put_text(object, "cause", cause_names[waiting->cause]);
    json_put_owned(object, "text", explanation_of(report));
    put_site(report, object, &waiting->total);
    json_t *rows = json_put_array(object, "sites");
    size_t shown = report_limit(report, "waiting.sites", waiting->sites.count, MOST_SITES_IN_JSON);
    for (size_t i = 0; i < shown; i++) {
        json_t *row = json_push_object(rows);
        put_place(report->profile, row, waiting->sites.items[i].site);
        put_site(report, row, &waiting->sites.items[i]);
    }
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    json_t *rows = json_array();
    VEC_FOR (site, &waiting_of(report)->sites) {
        VEC_FOR (late, &site->ranks) {
            json_t *row = json_push_object(rows);
            put_place(report->profile, row, site->site);
            json_put_integer(row, "rank", late->id);
            json_put_text(row, "host", host_of(report->profile, late, true));
            json_put_number(row, "share_of_instances", late->share);
            json_put_number(row, "rank_seconds", late->rank_seconds);
        }
    }
    render_csv(csv, "call place rank host share_of_instances rank_seconds", rows);
}

static const char *missing(struct report *report)
{
    const char *why = report_needs_mpi(report);
    if (why || waiting_of(report)->sites.count)
        return why;
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    return sync->total.why ? sync->total.why : "no rank was seen to arrive last at a collective";
}

const struct section section_waiting = {
    .name = "waiting",
    .order = 850,
    .missing = missing,
    .text = print_text,
    .json = put_json,
    .csv = write_csv,
};
