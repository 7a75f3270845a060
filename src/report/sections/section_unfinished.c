/* Why a run is incomplete, and where each unfinished rank was last seen. */
#include "analysis/findings/describe.h"
#include "analysis/stuck/stuck.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_GROUPS_IN_TEXT = 24,
    MOST_GROUPS_IN_SUMMARY = 3,
    MOST_RANGES = 6,
    MOST_IN_JSON = 4096,
};

struct rank_list {
    VEC(int32_t) ranks;
};

/* Unfinished ranks last seen at the same place. */
struct group {
    struct rank_list members;
    const struct rank_activity *activity; /* of the first */
    int32_t peer;                         /* if they all wait for the same one */
};

struct groups {
    VEC(struct group) list;
};

static struct rank_list ranks_in_state(const struct profile *profile, enum rank_state state)
{
    struct rank_list list = {0};
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        if (profile->ranks[rank].state == state)
            VEC_PUSH(&list.ranks, rank);
    return list;
}

static const struct rank_activity *activity_of(const struct profile_rank *rank)
{
    static const struct rank_activity none = {.site = INDEX_NONE, .comm = INDEX_NONE};
    bool known = rank->activities.count && rank->activities.items[0].site != INDEX_NONE;
    return known ? rank->activities.items : &none;
}

/* The one known rank that a call in progress waits for, or PEER_NONE. */
static int32_t only_peer(const struct rank_activity *activity)
{
    uint32_t listed = activity->source_count + activity->destination_count;
    if (!activity->inside || !listed || activity->peer_count > listed)
        return PEER_NONE;
    int32_t peer = activity->source_count ? activity->sources[0] : activity->destinations[0];
    for (uint32_t i = 0; i < activity->source_count; i++)
        if (activity->sources[i] != peer)
            return PEER_NONE;
    for (uint32_t i = 0; i < activity->destination_count; i++)
        if (activity->destinations[i] != peer)
            return PEER_NONE;
    return peer >= 0 ? peer : PEER_NONE;
}

/* The odd one out is usually the cause, so small groups come first. */
static int smallest_first(const void *left, const void *right)
{
    const struct rank_list *a = &((const struct group *)left)->members;
    const struct rank_list *b = &((const struct group *)right)->members;
    int order = COMPARE(a->ranks.count, b->ranks.count);
    return order ? order : COMPARE(a->ranks.items[0], b->ranks.items[0]);
}

/* Ranks with different peers stay apart if there is room for a line each. */
static struct groups group_ranks(const struct profile *profile, size_t lines)
{
    bool by_peer = (size_t)(profile->measured_ranks - profile->finished_ranks) <= lines;
    struct groups groups = {0};
    struct index places = {0};
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (profile->ranks[rank].state != RANK_UNFINISHED)
            continue;
        const struct rank_activity *activity = activity_of(&profile->ranks[rank]);
        int32_t peer = only_peer(activity);
        uint64_t place = (uint64_t)activity->site << 1 | activity->inside;
        uint32_t number = index_add(&places, place, by_peer ? (uint64_t)peer : 0, NULL);
        if (number >= groups.list.count)
            VEC_PUSH(&groups.list, (struct group){.activity = activity, .peer = peer});
        struct group *group = &groups.list.items[number];
        VEC_PUSH(&group->members.ranks, rank);
        if (group->peer != peer)
            group->peer = PEER_NONE;
    }
    index_clear(&places);
    vec_sort(groups.list.items, groups.list.count, sizeof(struct group), smallest_first);
    return groups;
}

static char *describe_list(const struct rank_list *list)
{
    char *ranges = describe_ranks(list->ranks.items, list->ranks.count, MOST_RANGES);
    char *text = xformat("rank%s %s", text_plural((double)list->ranks.count), ranges);
    free(ranges);
    return text;
}

static void print_group(const struct profile *profile, const struct group *group, FILE *out)
{
    const struct rank_activity *activity = group->activity;
    struct buffer text = {0};
    char *ranks = describe_list(&group->members);
    char *site = activity->site == INDEX_NONE ? NULL : describe_site(profile, activity->site);
    if (!site)
        buffer_printf(&text, "%s: no MPI call seen", ranks);
    else if (activity->inside)
        buffer_printf(&text, "%s: inside %s", ranks, site);
    else
        buffer_printf(&text, "%s: outside MPI, after %s", ranks, site);
    if (group->peer >= 0)
        buffer_printf(&text, ", waiting for rank %d", group->peer);
    if (activity->inside && group->members.ranks.count == 1)
        buffer_printf(&text, ", for %s", units_duration(activity->seconds).text);
    render_note(out, buffer_text(&text));
    free(site);
    free(ranks);
    free(text.data);
}

static void print_groups(const struct profile *profile, size_t lines, FILE *out)
{
    struct groups groups = group_ranks(profile, lines);
    for (size_t i = 0; i < groups.list.count; i++) {
        if (i < lines)
            print_group(profile, &groups.list.items[i], out);
        free(groups.list.items[i].members.ranks.items);
    }
    if (groups.list.count > lines)
        fprintf(out, "  ... and ranks at %zu more places\n", groups.list.count - lines);
    free(groups.list.items);
}

static char *describe_missing(const struct profile *profile)
{
    struct rank_list missing = ranks_in_state(profile, RANK_MISSING);
    char *text = describe_list(&missing);
    free(missing.ranks.items);
    return text;
}

static char *reason_of(const struct profile *profile)
{
    struct buffer text = {0};
    int32_t unfinished = profile->measured_ranks - profile->finished_ranks;
    if (!profile->step)
        buffer_printf(&text, "no process was recorded");
    if (unfinished)
        buffer_printf(&text, "%d of %d rank%s %s", unfinished, profile->rank_count,
                      text_plural(profile->rank_count),
                      profile->running ? "had not finished yet" : "did not finish");
    if (*profile->stopped_by)
        buffer_printf(&text, "%sthe recording was stopped by %s", text.length ? "; " : "",
                      profile->stopped_by);
    if (profile->measured_ranks < profile->rank_count) {
        char *missing = describe_missing(profile);
        buffer_printf(&text, "%snothing was recorded of %s", text.length ? "; " : "", missing);
        free(missing);
    }
    if (!text.length)
        buffer_printf(&text, "part of the recording is damaged or lost");
    return buffer_take(&text);
}

static void print_reason(const struct profile *profile, size_t lines, FILE *out)
{
    char *reason = reason_of(profile);
    text_paragraph(out, "", "This run is incomplete: %s.", reason);
    free(reason);
    if (lines)
        print_groups(profile, lines, out);
}

static void print_text(struct report *report, FILE *out)
{
    if (report->profile->complete || !report->profile->step)
        return;
    const struct stuck *stuck = analysis_get(report->analysis, &stuck_analysis);
    size_t lines = report->options.all ? SIZE_MAX : MOST_GROUPS_IN_TEXT;
    bool table_follows =
        stuck->kind != STUCK_NOT && (!report->options.section || report_asks_for(report, "stuck"));
    fputc('\n', out);
    print_reason(report->profile, table_follows ? 0 : lines, out);
}

static void print_summary(struct report *report, FILE *out)
{
    if (!report->profile->complete && report->profile->step)
        print_reason(report->profile, MOST_GROUPS_IN_SUMMARY, out);
}

static void print_rank(struct report *report, FILE *out)
{
    int32_t rank = report->options.rank;
    if (report->profile->ranks[rank].state != RANK_UNFINISHED)
        return;
    struct group group = {.members.ranks = {.items = &rank, .count = 1},
                          .activity = activity_of(&report->profile->ranks[rank])};
    group.peer = only_peer(group.activity);
    render_heading(out, "Last seen", NULL);
    print_group(report->profile, &group, out);
}

static void add_gaps(struct report *report)
{
    if (report->profile->measured_ranks == report->profile->rank_count)
        return;
    char *missing = describe_missing(report->profile);
    report_gap(report, "ranks", "nothing was recorded of %s, so totals and spreads lack them",
               missing);
    free(missing);
}

static void put_rank(const struct profile *profile, int32_t number, json_t *row)
{
    const struct profile_rank *rank = &profile->ranks[number];
    const struct rank_activity *activity = activity_of(rank);
    bool known = activity->site != INDEX_NONE;
    const char *call = known ? profile_site_call(profile, activity->site)->name : NULL;
    bool in_comm = activity->inside && activity->comm != INDEX_NONE;
    json_put_integer(row, "rank", number);
    json_put_text(row, "call", activity->inside ? call : NULL);
    json_put_natural(row, "peer", only_peer(activity));
    json_put_number(row, "seconds", activity->inside ? activity->seconds : NAN);
    json_put_owned(row, "communicator", in_comm ? describe_comm(profile, activity->comm) : NULL);
    json_put_text(row, "last_call", call);
    json_put_owned(row, "place",
                   known ? describe_symbol(profile, profile->sites.items[activity->site].symbol)
                         : NULL);
    json_put_text(row, "host", profile->nodes.items[rank->node].host);
    json_put_bool(row, "running", rank->running);
}

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

/* Leaves the `most` ranks that are at the rarest places, so that the odd one out is never cut. */
static void keep_rarest(const struct profile *profile, struct rank_list *list, size_t most)
{
    struct groups groups = group_ranks(profile, 0);
    list->ranks.count = 0;
    VEC_FOR (group, &groups.list) {
        for (size_t i = 0; i < group->members.ranks.count && list->ranks.count < most; i++)
            VEC_PUSH(&list->ranks, group->members.ranks.items[i]);
        free(group->members.ranks.items);
    }
    free(groups.list.items);
    vec_sort(list->ranks.items, list->ranks.count, sizeof(int32_t), ascending);
}

static json_t *rows_of(struct report *report)
{
    struct rank_list list = ranks_in_state(report->profile, RANK_UNFINISHED);
    json_t *rows = json_array();
    size_t shown = report_limit(report, "unfinished", list.ranks.count, MOST_IN_JSON);
    if (shown < list.ranks.count)
        keep_rarest(report->profile, &list, shown);
    VEC_FOR (rank, &list.ranks)
        put_rank(report->profile, *rank, json_push_object(rows));
    free(list.ranks.items);
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    const struct profile *profile = report->profile;
    json_object_set_new(document, "unfinished", rows_of(report));

    json_t *run = json_object_get(document, "run");
    struct rank_list missing = ranks_in_state(profile, RANK_MISSING);
    json_put_owned(run, "incomplete_because", profile->complete ? NULL : reason_of(profile));
    json_put_owned(run, "missing_ranks",
                   describe_ranks(missing.ranks.items, missing.ranks.count,
                                  report->options.all ? SIZE_MAX : MOST_IN_JSON));
    free(missing.ranks.items);
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "rank host call peer seconds communicator last_call place", rows_of(report));
}

const struct section section_unfinished = {
    .name = "unfinished",
    .order = 300,
    .gaps = add_gaps,
    .text = print_text,
    .rank_text = print_rank,
    .summary = print_summary,
    .json = put_json,
    .csv = write_csv,
};
