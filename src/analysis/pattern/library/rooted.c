/* Broadcasts and reductions: one root and all the other members. With several groups, as when each
 * I/O server has its clients, a group is a row of the grid and its root comes first. */
#include "analysis/pattern/library/library.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    ROOTS_TRIED = 3,
    MIN_LEAVES = 3,
    NO_ROOT = -1,
};

static void generate(const struct pattern_term *term, int32_t cell, cell_pairs *pairs)
{
    int32_t root =
        term->groups > 1 ? cell - cell % term->group_size : term->grid->cell_of[term->root];
    if (cell != root)
        VEC_PUSH(pairs, term->kind == PATTERN_BROADCAST ? (struct cell_pair){root, cell, 0}
                                                        : (struct cell_pair){cell, root, 0});
}

static const struct rank_load *loads_of(const struct hunt *hunt, enum pattern_kind kind)
{
    return kind == PATTERN_BROADCAST ? hunt->sent : hunt->received;
}

static bool is_busier(struct rank_load a, struct rank_load b)
{
    return a.peers != b.peers ? a.peers > b.peers : a.bytes > b.bytes;
}

/* The busiest few with at least `least` peers, among `members` or all ranks. */
static int choose_roots(const struct hunt *hunt, enum pattern_kind kind,
                        const struct pattern_grid *members, int32_t least,
                        int32_t roots[ROOTS_TRIED + 1])
{
    const struct rank_load *loads = loads_of(hunt, kind);
    int count = 0;
    for (int32_t rank = 0; rank < hunt->ranks; rank++) {
        if (loads[rank].peers < least || (members && members->cell_of[rank] < 0))
            continue;
        int at = count;
        for (; at > 0 && is_busier(loads[rank], loads[roots[at - 1]]); at--)
            roots[at] = roots[at - 1];
        roots[at] = rank;
        count += count < ROOTS_TRIED;
    }
    return count;
}

/* Takes `grid`, whose last axis is a group. */
static struct pattern_term term_on(enum pattern_kind kind, struct pattern_grid *grid, int32_t root)
{
    struct pattern_term term = {.kind = kind, .root = root, .grid = grid};
    term.spans = 1U << (grid->axes - 1);
    term.group_size = grid->dims[grid->axes - 1];
    term.groups = term.roots = grid->cells / term.group_size;
    term_add_direction(&term, 0);
    return term;
}

struct pattern_term rooted_groups_term(enum pattern_kind kind, struct pattern_grid *groups)
{
    return term_on(kind, groups, groups->axes > 1 ? PEER_NONE : groups->rank_at[0]);
}

static void offer(struct hunt *hunt, enum pattern_kind kind, struct pattern_grid *grid,
                  int32_t root)
{
    struct pattern_term term = term_on(kind, grid, root);
    hunt_offer(hunt, &term);
}

static void recognise_kind(struct hunt *hunt, struct pattern_grid *members, enum pattern_kind kind)
{
    int32_t roots[ROOTS_TRIED + 1];
    int count = choose_roots(hunt, kind, members, members->cells * 3 / 4, roots);
    for (int i = 0; i < count; i++)
        offer(hunt, kind, grid_share(members), roots[i]);
}

static void offer_own_peers(struct hunt *hunt, enum pattern_kind kind, int32_t root)
{
    bool *chosen = xcalloc((size_t)hunt->ranks, sizeof *chosen);
    for (int32_t rank = 0; rank < hunt->ranks; rank++)
        chosen[rank] = rank == root ||
                       (kind == PATTERN_BROADCAST ? remainder_between(hunt->left, root, rank)
                                                  : remainder_between(hunt->left, rank, root)) > 0;
    hunt->budget->work -= hunt->ranks;
    offer(hunt, kind, grid_of_ranks(hunt->ranks, chosen), root);
    free(chosen);
}

/* By rank: the root that it serves, taken to be its peer that has the most peers, if that one has
 * more than itself. */
static int32_t *find_own_roots(const struct hunt *hunt, enum pattern_kind kind)
{
    const struct comm_graph *graph = hunt->left->graph;
    const struct rank_load *loads = loads_of(hunt, kind);
    int32_t *root_of = xcalloc((size_t)hunt->ranks, sizeof *root_of);
    for (int32_t rank = 0; rank < hunt->ranks; rank++)
        root_of[rank] = NO_ROOT;
    for (int32_t rank = 0; rank < hunt->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            int32_t root = kind == PATTERN_BROADCAST ? rank : graph->peer[pair];
            int32_t leaf = kind == PATTERN_BROADCAST ? graph->peer[pair] : rank;
            int32_t rival = root_of[leaf] == NO_ROOT ? leaf : root_of[leaf];
            if (remainder_at(hunt->left, pair) > 0 && loads[root].peers > loads[rival].peers)
                root_of[leaf] = root;
        }
    }
    hunt->budget->work -= (double)graph->pairs;
    return root_of;
}

struct pattern_grid *rooted_largest_groups(int32_t ranks, const int32_t *root_of)
{
    int32_t *leaves = xcalloc((size_t)ranks, sizeof *leaves), most = 0, cells = 0;
    for (int32_t rank = 0; rank < ranks; rank++) {
        int32_t root = root_of[rank];
        if (root >= 0 && root_of[root] < 0 && ++leaves[root] > most)
            most = leaves[root];
    }
    if (!most) {
        free(leaves);
        return NULL;
    }
    int32_t *rank_at = xcalloc((size_t)ranks, sizeof *rank_at);
    int32_t *next = xcalloc((size_t)ranks, sizeof *next); /* each root's free cell */
    for (int32_t rank = 0; rank < ranks; rank++) {
        if (leaves[rank] == most) {
            rank_at[cells] = rank;
            next[rank] = cells + 1;
            cells += most + 1;
        }
    }
    for (int32_t rank = 0; rank < ranks; rank++)
        if (root_of[rank] >= 0 && next[root_of[rank]])
            rank_at[next[root_of[rank]]++] = rank;
    free(next);
    free(leaves);
    int32_t dims[] = {cells / (most + 1), most + 1};
    return dims[0] > 1 ? grid_create(ranks, 2, dims, rank_at)
                       : grid_create(ranks, 1, &cells, rank_at);
}

static void offer_groups(struct hunt *hunt, enum pattern_kind kind)
{
    int32_t *root_of = find_own_roots(hunt, kind);
    struct pattern_grid *groups = rooted_largest_groups(hunt->ranks, root_of);
    if (groups && groups->axes > 1 && groups->dims[1] > MIN_LEAVES)
        offer(hunt, kind, grid_share(groups), PEER_NONE);
    grid_release(groups);
    free(root_of);
}

void rooted_offer_subsets(struct hunt *hunt)
{
    for (enum pattern_kind kind = PATTERN_BROADCAST; kind <= PATTERN_REDUCE; kind++) {
        int32_t roots[ROOTS_TRIED + 1];
        int count = choose_roots(hunt, kind, NULL, MIN_LEAVES, roots);
        for (int i = 0; i < count; i++)
            offer_own_peers(hunt, kind, roots[i]);
        if (count > 1)
            offer_groups(hunt, kind);
    }
}

static void recognise_broadcast(struct hunt *hunt, struct pattern_grid *members)
{
    recognise_kind(hunt, members, PATTERN_BROADCAST);
}

static void recognise_reduce(struct hunt *hunt, struct pattern_grid *members)
{
    recognise_kind(hunt, members, PATTERN_REDUCE);
}

static double cost(const struct pattern_term *term)
{
    return 0.5 * term->grid->axes;
}

const struct pattern_type broadcast_type = {PATTERN_BROADCAST, generate, recognise_broadcast,
                                            .cost = cost};
const struct pattern_type reduce_type = {PATTERN_REDUCE, generate, recognise_reduce, .cost = cost};
