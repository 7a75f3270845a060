/* Where the ranks of a stuck job are, grouped to fit a screen. */
#include "analysis/findings/describe.h"
#include "analysis/stuck/stuck.h"
#include "base/memory.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_GROUPS_IN_TEXT = 8,
    MOST_GROUPS_IN_JSON = 256,
    MOST_RANGES = 3,
};

/* Ranks in the same state at the same site, on the same communicator. */
struct group {
    rank_vec ranks;
    const struct stuck_rank *first;
    uint32_t comm;
    double shortest, longest;
    bool same_peer, same_offset; /* each waits for one rank: the same, or as far from itself */
};

typedef VEC(struct group) group_list;

static const char *const state_names[] = {"active", "blocked", "polling", "gone"};

static const struct stuck *stuck_of(struct report *report)
{
    return analysis_get(report->analysis, &stuck_analysis);
}

static uint32_t comm_of(const struct stuck *stuck, const struct stuck_rank *own,
                        const struct profile_rank *rank)
{
    if (own->collective != INDEX_NONE)
        return stuck->collectives.items[own->collective].comm;
    bool inside = rank->activities.count && rank->activities.items[0].inside;
    return inside ? rank->activities.items[0].comm : INDEX_NONE;
}

static void join(const struct stuck *stuck, struct group *group, int32_t rank)
{
    VEC_PUSH(&group->ranks, rank);
    int32_t first = group->ranks.items[0], peer = stuck_peer(stuck, rank);
    group->same_peer &= peer >= 0 && peer == stuck_peer(stuck, first);
    group->same_offset &= peer >= 0 && peer - rank == stuck_peer(stuck, first) - first;
    group->shortest = fmin(group->shortest, stuck->ranks[rank].seconds);
    group->longest = fmax(group->longest, stuck->ranks[rank].seconds);
}

/* The odd one out is usually the cause. */
static int smallest_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order = COMPARE(a->ranks.count, b->ranks.count);
    return order ? order : COMPARE(a->ranks.items[0], b->ranks.items[0]);
}

/* In a small job each rank has a line, with its own peer. */
static group_list group_ranks(struct report *report)
{
    const struct profile *profile = report->profile;
    const struct stuck *stuck = stuck_of(report);
    bool by_peer = profile->measured_ranks <= MOST_GROUPS_IN_TEXT || report->options.all;
    group_list groups = {0};
    struct index places = {0};
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank))
            continue;
        const struct stuck_rank *own = &stuck->ranks[rank];
        uint32_t comm = comm_of(stuck, own, &profile->ranks[rank]);
        uint64_t detail = by_peer ? (uint32_t)stuck_peer(stuck, rank) : 0;
        uint32_t number = index_add(&places, (uint64_t)own->site << 32 | comm,
                                    detail << 3 | own->state << 1 | !isnan(own->seconds), NULL);
        if (number >= groups.count)
            VEC_PUSH(&groups, (struct group){{0}, own, comm, NAN, NAN, true, true});
        join(stuck, &groups.items[number], rank);
    }
    index_clear(&places);
    vec_sort(groups.items, groups.count, sizeof *groups.items, smallest_first);
    return groups;
}

static void free_groups(group_list *groups)
{
    VEC_FOR (group, groups)
        free(group->ranks.items);
    free(groups->items);
}

static char *list_of(const rank_vec *ranks, size_t most)
{
    return describe_ranks(ranks->items, ranks->count, most);
}

/* NULL if the group waits for nothing. */
static char *awaited_by(const struct stuck *stuck, const struct group *group)
{
    const struct stuck_rank *own = group->first;
    int32_t rank = group->ranks.items[0];
    if (own->state != STATE_BLOCKED)
        return NULL;
    if (own->collective != INDEX_NONE) {
        const struct stuck_collective *collective = &stuck->collectives.items[own->collective];
        return collective->absent.count ? list_of(&collective->absent, MOST_RANGES) : NULL;
    }
    if (group->same_peer)
        return xformat("%d", own->peers[0]);
    if (group->same_offset)
        return xformat("own rank %+d", own->peers[0] - rank);
    if (own->any_peer)
        return xstrdup("any rank");
    if (!own->peer_count)
        return NULL;
    char *peers = describe_ranks(own->peers, own->peer_count, MOST_RANGES);
    char *text =
        group->ranks.count > 1 ? xformat("various (%d for %s)", rank, peers) : xstrdup(peers);
    free(peers);
    return text;
}

static char *doing_of(const struct profile *profile, const struct group *group)
{
    const struct stuck_rank *own = group->first;
    if (profile->ranks[group->ranks.items[0]].state == RANK_FINISHED)
        return xstrdup("finished");
    if (own->site == INDEX_NONE || isnan(own->seconds))
        return xstrdup(own->state == STATE_GONE ? "ended" : "outside MPI");
    return xformat("%s%s", own->state == STATE_POLLING ? "polling " : "",
                   profile_site_call(profile, own->site)->name);
}

static void add_group(struct report *report, struct text_table *table, const struct group *group)
{
    const struct profile *profile = report->profile;
    char *awaited = awaited_by(stuck_of(report), group);
    render_owned(table, list_of(&group->ranks, MOST_RANGES));
    text_table_text(table, units_exact(group->ranks.count).text);
    render_owned(table, doing_of(profile, group));
    render_owned(table, awaited ? awaited : xstrdup(""));
    render_owned(table,
                 group->comm == INDEX_NONE ? xstrdup("") : describe_comm(profile, group->comm));
    text_table_text(table, isnan(group->longest) ? "" : units_duration(group->longest).text);
    if (group->first->site == INDEX_NONE)
        return;
    char *site = describe_site(profile, group->first->site);
    char *fitted = text_fit(site, TEXT_COLUMNS - sizeof "    after ");
    text_table_note(table, "  %s %s", isnan(group->longest) ? "after" : "at", fitted);
    free(fitted);
    free(site);
}

static void print_text(struct report *report, FILE *out)
{
    if (stuck_of(report)->kind == STUCK_NOT) {
        if (report->options.section)
            fputs("The job is not stuck.\n", out);
        return;
    }
    render_heading(out, "Who waits for whom", NULL);
    group_list groups = group_ranks(report);
    size_t most = report->options.all ? SIZE_MAX : MOST_GROUPS_IN_TEXT;
    struct text_table *table = text_table_create("<Ranks|Count|<Call|<Waits for|<Communicator|For");
    for (size_t i = 0; i < groups.count && i < most; i++)
        add_group(report, table, &groups.items[i]);
    render_rest(table, most, groups.count);
    text_table_finish(table, out);
    free_groups(&groups);
}

static json_t *group_rows(struct report *report)
{
    const struct profile *profile = report->profile;
    json_t *rows = json_array();
    if (stuck_of(report)->kind == STUCK_NOT)
        return rows;
    group_list groups = group_ranks(report);
    size_t shown = report_limit(report, "stuck.groups", groups.count, MOST_GROUPS_IN_JSON);
    for (size_t i = 0; i < shown && i < groups.count; i++) {
        const struct group *group = &groups.items[i];
        uint32_t site = group->first->site;
        json_t *row = json_push_object(rows);
        json_put_owned(row, "ranks", list_of(&group->ranks, SIZE_MAX));
        json_put_count(row, "count", group->ranks.count);
        json_put_text(row, "state", state_names[group->first->state]);
        json_put_owned(row, "doing", doing_of(profile, group));
        json_put_owned(row, "site", site == INDEX_NONE ? NULL : describe_site(profile, site));
        json_put_owned(row, "communicator",
                       group->comm == INDEX_NONE ? NULL : describe_comm(profile, group->comm));
        json_put_owned(row, "waits_for", awaited_by(stuck_of(report), group));
        json_put_number(row, "min_seconds", group->shortest);
        json_put_number(row, "max_seconds", group->longest);
    }
    free_groups(&groups);
    return rows;
}

static void put_ranks(json_t *object, const char *key, const rank_vec *ranks)
{
    json_t *array = json_put_array(object, key);
    VEC_FOR (rank, ranks)
        json_array_append_new(array, json_integer(*rank));
}

/* A wait on several requests has one peer once the messages that have come are set aside.
 * The counts of ranks that are still moving were not taken at one moment, and prove nothing. */
static void narrow_unfinished(const struct stuck *stuck, json_t *document)
{
    json_t *rows = json_object_get(document, "unfinished");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        int32_t rank = (int32_t)json_integer_value(json_object_get(row, "rank"));
        int32_t peer = stuck_peer(stuck, rank);
        bool moving = json_is_true(json_object_get(row, "running")) &&
                      stuck->ranks[rank].state != STATE_BLOCKED;
        if (peer >= 0 && !moving)
            json_put_integer(row, "peer", peer);
    }
}

static void put_json(struct report *report, json_t *document)
{
    const struct stuck *stuck = stuck_of(report);
    narrow_unfinished(stuck, document);
    json_t *object = json_put_object(document, "stuck");
    json_put_text(object, "kind", stuck_kind_name(stuck->kind));
    json_put_text(object, "text", stuck->text);
    json_put_number(object, "seconds", stuck->kind == STUCK_NOT ? NAN : stuck->seconds);
    put_ranks(object, "cycle", &stuck->cycle);
    put_ranks(object, "culprits", &stuck->culprits);
    json_object_set_new(object, "groups", group_rows(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "ranks count state doing site communicator waits_for min_seconds max_seconds",
               group_rows(report));
}

const struct section section_stuck = {
    .name = "stuck",
    .order = 310,
    .text = print_text,
    .json = put_json,
    .csv = write_csv,
};
