/* One step of the search: chooses the sets of ranks and the layouts that recognisers look at. */
#include "analysis/pattern/hunt.h"

#include "analysis/pattern/embed.h"
#include "analysis/pattern/library/library.h"
#include "analysis/pattern/match.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLED_VALUES = 2048,
    MAX_LEVELS = 4,
    MIN_MEMBERS = 3,
    COMPONENTS_TRIED = 2,
    FEW_RANKS = 27,
    RENUMBERED_STATES = 2, /* of a level, the best few that are worth the search for a layout */
};

static const double LEVEL_GAP = 1.3;
static const double TREE_PAIRS_A_RANK = 2.5; /* two, and the error of a sample */
static const double ENOUGH_SHARE = 0.9;

void candidate_clear(struct candidate *candidate)
{
    term_clear(&candidate->term);
    free(candidate->scatter);
    candidate->scatter = NULL;
}

void shortlist_add(struct shortlist *shortlist, struct candidate *candidate)
{
    size_t at = 0;
    while (at < shortlist->best.count && shortlist->best.items[at].key != candidate->key)
        at++;
    if (at == shortlist->room)
        at--;
    if (at == shortlist->best.count) {
        VEC_EXTEND(&shortlist->best, at + 1);
    } else if (shortlist->best.items[at].score <= candidate->score + 1e-6) {
        candidate_clear(candidate);
        return;
    }
    struct candidate *best = shortlist->best.items;
    candidate_clear(&best[at]);
    for (; at > 0 && best[at - 1].score > candidate->score + 1e-6; at--)
        best[at] = best[at - 1];
    best[at] = *candidate;
}

static void survey(struct hunt *hunt)
{
    const struct comm_graph *graph = hunt->left->graph;
    hunt->ranks = graph->ranks;
    hunt->sent = xcalloc((size_t)graph->ranks, sizeof *hunt->sent);
    hunt->received = xcalloc((size_t)graph->ranks, sizeof *hunt->received);
    size_t open = (size_t)hunt->left->open_pairs, seen = 0;
    size_t next = sample_at(open, SAMPLED_VALUES, 0);
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            double bytes = remainder_at(hunt->left, pair);
            if (bytes == 0)
                continue;
            hunt->sent[rank].peers++;
            hunt->sent[rank].bytes += (float)bytes;
            hunt->received[graph->peer[pair]].peers++;
            hunt->received[graph->peer[pair]].bytes += (float)bytes;
            if (seen++ == next) {
                VEC_PUSH(&hunt->values, bytes);
                next = sample_at(open, SAMPLED_VALUES, hunt->values.count);
            }
        }
    }
    values_sort(hunt->values.items, hunt->values.count);
    hunt->budget->work -= (double)graph->pairs + graph->ranks;
}

static size_t values_below(const struct hunt *hunt, double bytes)
{
    size_t low = 0, high = hunt->values.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (hunt->values.items[middle] < bytes)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double hunt_chance(const struct hunt *hunt, double low, double high)
{
    double within = fmax(1, (double)(values_below(hunt, high) - values_below(hunt, low)));
    double possible = (double)hunt->active_ranks * (hunt->active_ranks - 1);
    return within / (double)hunt->values.count * hunt->left->open_pairs / possible;
}

/* Thresholds that part heavy pairs from light ones: the widest gaps among the values, and 0. Stray
 * pairs mislead the most at 0, so the clearest gap goes before it. */
static int find_levels(const struct hunt *hunt, double levels[MAX_LEVELS])
{
    size_t count = hunt->values.count > MIN_MEMBERS ? hunt->values.count - MIN_MEMBERS : 0;
    int gaps = values_gaps(hunt->values.items, count, LEVEL_GAP, MAX_LEVELS - 1, levels + 1);
    levels[0] = gaps ? levels[1] : 0;
    levels[1] = 0;
    return gaps + 1;
}

/* Runs every recogniser on one axis of members in rank order, unless it has been tried. */
static void hunt_among(struct hunt *hunt, struct pattern_grid *members)
{
    bool added;
    size_t size = (size_t)members->cells * sizeof *members->rank_at;
    index_add(&hunt->tried, hash_bytes(members->rank_at, size), size, &added);
    if (!added || members->cells < MIN_MEMBERS)
        return;
    for (const struct pattern_type *const *type = pattern_types; *type && !hunt_over(hunt); type++)
        if ((*type)->recognise)
            (*type)->recognise(hunt, members);
}

static void hunt_among_chosen(struct hunt *hunt, const bool *chosen)
{
    if (hunt_over(hunt))
        return;
    struct pattern_grid *members = grid_of_ranks(hunt->ranks, chosen);
    hunt_among(hunt, members);
    grid_release(members);
}

static bool needs_more(struct hunt *hunt)
{
    return hunt->best_share < ENOUGH_SHARE && !hunt_over(hunt);
}

/* Among few ranks, a wrong grid in rank order can cover most pairs. */
static bool is_doubtful(struct hunt *hunt)
{
    return hunt->active_ranks <= FEW_RANKS && !hunt->parent && !hunt->accounted && !hunt_over(hunt);
}

/* Returns whether it found a grid. */
static bool try_layout(struct hunt *hunt, const struct links *links, const bool *component)
{
    struct pattern_grid *grid = embed_grid(links, component, hunt->left, hunt->budget);
    if (!grid)
        return false;
    bool *members = xcalloc((size_t)hunt->ranks, sizeof *members);
    for (int32_t cell = 0; cell < grid->cells; cell++)
        members[grid->rank_at[cell]] = true;
    hunt_among_chosen(hunt, members);
    free(members);
    stencil_offer(hunt, grid);
    grid_release(grid);
    return true;
}

/* Diagonals and long strides hide a grid's faces. They are lighter, or share fewer neighbours. */
static void try_layouts(struct hunt *hunt, const struct links *links, const bool *component)
{
    if (hunt->parent >= RENUMBERED_STATES || !needs_more(hunt) || !links_are_sparse(links))
        return;
    struct links heavy = links_without_lighter(links, hunt->budget);
    bool found = try_layout(hunt, &heavy, component);
    if (needs_more(hunt)) {
        struct links near = links_without_farther(&heavy, hunt->budget);
        if (near.count < heavy.count)
            found |= try_layout(hunt, &near, component);
        links_clear(&near);
    }
    if (!found && heavy.count < links->count && needs_more(hunt))
        try_layout(hunt, links, component);
    links_clear(&heavy);
}

static void try_links(struct hunt *hunt, const struct links *links)
{
    struct components components = links_components(links);
    bool *chosen = xcalloc((size_t)hunt->ranks, sizeof *chosen);
    many_to_many_offer_groups(hunt, &components);
    for (int i = 0; i < COMPONENTS_TRIED && components_take_largest(&components, chosen); i++) {
        hunt_among_chosen(hunt, chosen);
        try_layouts(hunt, links, chosen);
        if (hunt->parent < RENUMBERED_STATES && !hunt->accounted && !hunt_over(hunt))
            match_offer_usual(hunt, links, chosen);
    }
    free(chosen);
    components_clear(&components);
}

/* A tree has a link for each rank, and its root would pass for a hub. */
static void try_trees(struct hunt *hunt, double level)
{
    double above = 1 - (double)values_below(hunt, level) / (double)hunt->values.count;
    if (hunt->parent >= RENUMBERED_STATES || !needs_more(hunt) ||
        above * hunt->left->open_pairs > TREE_PAIRS_A_RANK * hunt->active_ranks)
        return;
    struct links links = links_above(hunt->left, level, LINKS_WITH_HUBS, hunt->budget);
    tree_offer_renumbered(hunt, &links);
    links_clear(&links);
}

/* Subsets and other numberings show in the links above a threshold, or in those used both ways. */
static void try_levels(struct hunt *hunt)
{
    double levels[MAX_LEVELS];
    int count = find_levels(hunt, levels);
    for (int level = 0; level < count; level++) {
        size_t previous = 0;
        for (int mutual = 0; mutual <= 1 && (needs_more(hunt) || is_doubtful(hunt)); mutual++) {
            struct links links = links_above(hunt->left, levels[level],
                                             mutual ? LINKS_MUTUAL : LINKS_ONE_WAY, hunt->budget);
            if (links.count && links.count != previous)
                try_links(hunt, &links);
            previous = links.count;
            links_clear(&links);
        }
        try_trees(hunt, levels[level]);
    }
}

void hunt_run(struct hunt *hunt)
{
    survey(hunt);
    bool *active = xcalloc((size_t)hunt->ranks, sizeof *active);
    for (int32_t rank = 0; rank < hunt->ranks; rank++) {
        active[rank] = hunt->sent[rank].peers || hunt->received[rank].peers;
        hunt->active_ranks += active[rank];
    }
    if (2 * hunt->active_ranks > hunt->ranks)
        hunt_among_chosen(hunt, NULL);
    if (hunt->active_ranks < hunt->ranks)
        hunt_among_chosen(hunt, active);
    free(active);
    if (hunt->numbering && !hunt_over(hunt)) {
        struct pattern_grid *numbered =
            grid_reshape(hunt->numbering, hunt->ranks, 1, &hunt->numbering->cells);
        hunt_among(hunt, numbered);
        grid_release(numbered);
    }
    if (!hunt_over(hunt)) {
        rooted_offer_subsets(hunt);
        transpose_offer_ranges(hunt);
    }
    try_levels(hunt);

    free(hunt->sent);
    free(hunt->received);
    free(hunt->values.items);
    index_clear(&hunt->tried);
}
