/* Clients and servers, such as a molecular dynamics code's particle and mesh ranks. Their links are
 * about as heavy as one another, so no threshold parts them, and a wrong grid of all ranks covers
 * most. The roles are therefore found first, and each is searched by itself. */
#include "analysis/pattern/roles.h"

#include "analysis/pattern/account.h"
#include "analysis/pattern/cover.h"
#include "analysis/pattern/library/library.h"
#include "analysis/pattern/search.h"
#include "base/memory.h"
#include "profile/graph/graph_builder.h"

#include <stdlib.h>

enum {
    MIN_SERVERS = 2,
    MIN_CLIENTS = 6,
    MIN_PAIRS = 3,    /* of a term between the roles */
    SPLITS_TRIED = 3, /* from each kind of evidence */
    GROUP_SIZES = 2,  /* an even deal leaves no more */
    NO_SERVER = -1,
    SEVERAL_SERVERS = -2,
};

static const double ROLE_GAP = 1.1;
static const double PAIRS_A_CLIENT = 1.5; /* in terms among them: more than any tree has one way */
static const double SERVED_SHARE = 0.9;

struct roles {
    const struct comm_graph *graph;
    bool *serves;       /* by rank */
    int32_t *server_of; /* by client */
};

/* Whether the few ranks on one side of `serves`, which it then marks, each have clients of their
 * own. */
static bool are_roles(struct roles *roles)
{
    const struct comm_graph *graph = roles->graph;
    int32_t marked = 0, served = 0;
    for (int32_t rank = 0; rank < graph->ranks; rank++)
        marked += roles->serves[rank];
    bool turned = 2 * marked > graph->ranks;
    int32_t servers = turned ? graph->ranks - marked : marked, clients = graph->ranks - servers;
    if (servers < MIN_SERVERS || clients < MIN_CLIENTS || clients == servers)
        return false;
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        roles->serves[rank] ^= turned;
        roles->server_of[rank] = NO_SERVER;
    }
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            int32_t peer = graph->peer[pair], server = roles->serves[rank] ? rank : peer;
            if (roles->serves[rank] == roles->serves[peer] || graph->bytes[pair] == 0)
                continue;
            int32_t *own = &roles->server_of[server == rank ? peer : rank];
            *own = *own == NO_SERVER || *own == server ? server : SEVERAL_SERVERS;
        }
    }
    for (int32_t rank = 0; rank < graph->ranks; rank++)
        served += roles->server_of[rank] >= 0;
    return served >= SERVED_SHARE * clients;
}

static bool split_by_communicator(struct roles *roles)
{
    const struct comm_graph *graph = roles->graph;
    int tried = 0;
    VEC_FOR (group, &graph->groups) {
        if (2 * group->size <= graph->ranks || group->size == graph->ranks ||
            tried++ >= SPLITS_TRIED)
            continue;
        for (int32_t rank = 0; rank < graph->ranks; rank++)
            roles->serves[rank] = true;
        for (int32_t i = 0; i < group->size; i++)
            roles->serves[group->members[i]] = false;
        if (are_roles(roles))
            return true;
    }
    return false;
}

/* At the widest gaps among the ranks' bytes, or else among their numbers of peers. */
static bool split_by_load(struct roles *roles, bool by_bytes)
{
    const struct comm_graph *graph = roles->graph;
    size_t ranks = (size_t)graph->ranks;
    double *loads = xcalloc(ranks, sizeof *loads), *sorted = xcalloc(ranks, sizeof *sorted);
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            double load = graph->peer[pair] == rank ? 0 : by_bytes ? graph->bytes[pair] : 1;
            loads[rank] += load;
            loads[graph->peer[pair]] += load;
        }
    }
    size_t count = 0;
    for (size_t rank = 0; rank < ranks; rank++)
        if (loads[rank] > 0)
            sorted[count++] = loads[rank];
    values_sort(sorted, count);
    double levels[SPLITS_TRIED];
    int gaps = values_gaps(sorted, count, ROLE_GAP, SPLITS_TRIED, levels);
    bool found = false;
    for (int i = 0; i < gaps && !found; i++) {
        for (size_t rank = 0; rank < ranks; rank++)
            roles->serves[rank] = loads[rank] > levels[i];
        found = are_roles(roles);
    }
    free(sorted);
    free(loads);
    return found;
}

/* The pairs among `members`, which are numbered by their cells. */
static struct comm_graph *graph_among(const struct comm_graph *graph,
                                      const struct pattern_grid *members)
{
    struct graph_builder builder = {.ranks = members->cells};
    for (int32_t cell = 0; cell < members->cells; cell++) {
        int32_t rank = members->rank_at[cell];
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            int32_t other = members->cell_of[graph->peer[pair]];
            if (other >= 0)
                graph_builder_add(&builder, (uint64_t)cell, (uint64_t)other, graph->bytes[pair], 0,
                                  NULL);
        }
    }
    return graph_builder_finish(&builder);
}

/* Returns the pairs of the terms that it added. */
static double add_within(struct pattern *sum, const struct comm_graph *graph, const bool *chosen,
                         bool quick, struct budget *budget)
{
    struct pattern_grid *members = grid_of_ranks(graph->ranks, chosen);
    struct comm_graph *among = graph_among(graph, members);
    struct pattern *own = xcalloc(1, sizeof *own);
    own->ranks = among->ranks;
    pattern_search(among, quick, budget, own);
    account_pairs(own, among);
    double pairs = 0;
    VEC_FOR (term, &own->terms) {
        pairs += term->pairs;
        const struct pattern_grid *grid = term->grid;
        int32_t *rank_at = xcalloc((size_t)grid->cells, sizeof *rank_at);
        for (int32_t cell = 0; cell < grid->cells; cell++)
            rank_at[cell] = members->rank_at[grid->rank_at[cell]];
        struct pattern_term moved = term_copy(term);
        grid_release(moved.grid);
        moved.grid = grid_create(graph->ranks, grid->axes, grid->dims, rank_at);
        moved.root = term->root >= 0 ? members->rank_at[term->root] : term->root;
        VEC_PUSH(&sum->terms, moved);
    }
    pattern_destroy(own);
    comm_graph_destroy(among);
    grid_release(members);
    return pairs;
}

/* Each way that nearly all of the groups' pairs use. */
static void add_ways(struct pattern *sum, const struct comm_graph *graph,
                     struct pattern_grid *groups)
{
    for (enum pattern_kind kind = PATTERN_BROADCAST; kind <= PATTERN_REDUCE; kind++) {
        struct pattern_term term = rooted_groups_term(kind, grid_share(groups));
        pair_list *cover = cover_create(graph, &term, 0);
        double used = 0, bytes = 0, pairs = (double)cover->count;
        VEC_FOR (pair, cover) {
            used += *pair != INDEX_NONE;
            bytes += *pair != INDEX_NONE ? graph->bytes[*pair] : 0;
        }
        cover_destroy(cover, 1);
        term.directions.items->pairs = pairs;
        term.directions.items->scale = bytes / pairs;
        if (bytes > 0 && used >= MIN_PAIRS && used >= SERVED_SHARE * pairs)
            VEC_PUSH(&sum->terms, term);
        else
            term_clear(&term);
    }
}

static void add_between(struct pattern *sum, struct roles *roles)
{
    int32_t ranks = roles->graph->ranks;
    for (int i = 0; i < GROUP_SIZES; i++) {
        struct pattern_grid *groups = rooted_largest_groups(ranks, roles->server_of);
        if (!groups)
            return;
        add_ways(sum, roles->graph, groups);
        for (int32_t cell = 0; cell < groups->cells; cell++)
            roles->server_of[groups->rank_at[cell]] = NO_SERVER;
        grid_release(groups);
    }
}

/* Some split of a sparse graph passes for roles by chance, but its clients then have no pattern. */
static struct pattern *sum_of(struct roles *roles, bool quick, struct budget *budget)
{
    const struct comm_graph *graph = roles->graph;
    struct pattern *sum = xcalloc(1, sizeof *sum);
    sum->ranks = graph->ranks;
    bool *is_client = xcalloc((size_t)graph->ranks, sizeof *is_client);
    double clients = 0;
    for (int32_t rank = 0; rank < graph->ranks; rank++)
        clients += is_client[rank] = !roles->serves[rank];
    double pairs = add_within(sum, graph, is_client, quick, budget);
    free(is_client);
    if (pairs < PAIRS_A_CLIENT * clients) {
        pattern_destroy(sum);
        return NULL;
    }
    add_within(sum, graph, roles->serves, quick, budget);
    add_between(sum, roles);
    return sum;
}

struct pattern *roles_propose(const struct comm_graph *graph, bool quick, struct budget *budget)
{
    size_t ranks = (size_t)graph->ranks;
    struct roles roles = {graph, xcalloc(ranks, sizeof *roles.serves),
                          xcalloc(ranks, sizeof *roles.server_of)};
    bool found = split_by_communicator(&roles) || split_by_load(&roles, true) ||
                 split_by_load(&roles, false);
    struct pattern *sum = found ? sum_of(&roles, quick, budget) : NULL;
    free(roles.serves);
    free(roles.server_of);
    return sum;
}
