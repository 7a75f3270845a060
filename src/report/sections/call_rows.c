/* A row of the table of calls or of call sites, with its sync and transfer time. */
#include "report/sections/call_rows.h"

#include "analysis/balance/transfer.h"
#include "base/memory.h"

#include <math.h>

static const char *const family_names[] = {
    [FAMILY_OTHER] = "other",
    [FAMILY_STARTUP] = "startup",
    [FAMILY_SEND] = "send",
    [FAMILY_RECEIVE] = "receive",
    [FAMILY_SENDRECV] = "sendrecv",
    [FAMILY_COMPLETION] = "completion",
    [FAMILY_ALL_TO_ALL] = "collective",
    [FAMILY_FROM_ROOT] = "collective",
    [FAMILY_TO_ROOT] = "collective",
    [FAMILY_PREFIX] = "collective",
    [FAMILY_OTHER_COLLECTIVE] = "collective",
    [FAMILY_RMA] = "rma",
    [FAMILY_IO] = "io",
    [FAMILY_COMMUNICATOR] = "communicator",
};

static double share_of(struct report *report, const struct balance_row *row)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    return row->seconds.mean / balance->job.elapsed.mean;
}

struct call_line call_line_of_call(struct report *report, const struct balance_row *row)
{
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    const struct transfer *transfer = analysis_get(report->analysis, &transfer_analysis);
    const struct profile_call *call = &report->profile->calls.items[row->id];
    return (struct call_line){
        .call = call,
        .totals = &call->totals,
        .sizes = call->sizes,
        .balance = row,
        .sync = &sync->calls.items[row->id],
        .transfer = &transfer->calls[row->id],
        .share = share_of(report, row),
    };
}

struct call_line call_line_of_site(struct report *report, const struct balance_row *row)
{
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    const struct transfer *transfer = analysis_get(report->analysis, &transfer_analysis);
    const struct profile_site *site = &report->profile->sites.items[row->id];
    return (struct call_line){
        .call = profile_site_call(report->profile, row->id),
        .totals = &site->totals,
        .sizes = site->sizes,
        .balance = row,
        .sync = &sync->sites.items[row->id],
        .transfer = &transfer->sites[row->id],
        .share = share_of(report, row),
    };
}

void call_line_text(struct text_table *table, const struct call_line *line)
{
    text_table_text(table, line->call->name);
    text_table_text(table, units_count((double)line->totals->count).text);
    text_table_text(table, units_percent(line->share).text);
    render_spread(table, &line->balance->seconds, units_seconds);
    render_imbalance(table, line->balance->imbalance);
}

static void add_part(struct text_table *table, const struct call_line *line, const char *name,
                     const struct spread *seconds, struct imbalance imbalance)
{
    text_table_cell(table, "  %s%s", name, line->sync->estimated ? " (est.)" : "");
    text_table_text(table, "");
    text_table_text(table,
                    units_percent(line->share * seconds->mean / line->balance->seconds.mean).text);
    render_spread(table, seconds, units_seconds);
    render_imbalance(table, imbalance);
}

void call_line_sync_text(struct text_table *table, const struct call_line *line)
{
    if (!line->sync->measured || line->sync->seconds.ranks < 2)
        return;
    add_part(table, line, "sync", &line->sync->seconds, line->sync->imbalance);
    add_part(table, line, "transfer", line->transfer, imbalance_of(line->transfer));
}

static void put_sync(json_t *object, const struct sync_row *sync)
{
    static const struct spread unmeasured = {0};
    bool measured = sync->measured;
    json_put_spread(object, "sync_seconds", measured ? &sync->seconds : &unmeasured);
    json_put_number(object, "sync_imbalance_seconds", measured ? sync->imbalance.seconds : NAN);
    json_put_number(object, "sync_imbalance_percent", measured ? sync->imbalance.percent : NAN);
    json_put_number(object, "sync_error_seconds", measured ? sync->error_seconds : NAN);
    json_put_bool(object, "sync_estimated", measured && sync->estimated);
    json_put_bool(object, "sync_partial", measured && sync->partial);
    json_put_text(object, "sync_not_measured", measured ? NULL : sync->why);
}

void call_line_json(json_t *object, const struct call_line *line)
{
    size_t family = line->call->family;
    bool named = family < COUNT_OF(family_names) && family_names[family];
    json_put_text(object, "family", named ? family_names[family] : "other");
    json_put_totals(object, line->totals);
    json_put_integer(object, "callers", line->balance->callers);
    json_put_spread(object, "seconds", &line->balance->seconds);
    json_put_imbalance(object, line->balance->imbalance);
    put_sync(object, line->sync);
    json_put_spread(object, "transfer_seconds", line->transfer);
    json_put_spread(object, "count_by_rank", &line->balance->count);
    json_put_spread(object, "bytes_sent_by_rank", &line->balance->bytes_sent);
    json_object_set_new(object, "sizes", render_sizes_json(line->sizes));
}
