/* Names a collective's algorithm from the shape of its messages. */
#include "analysis/internals/algorithm.h"

#include "base/memory.h"
#include "profile/tally.h"

#include <stdlib.h>
#include <string.h>

struct grid {
    const struct inner_call *call;
    int32_t ranks;
    size_t pairs;    /* of different ranks */
    int32_t power;   /* the greatest power of two within `ranks` */
    int32_t doubled; /* rounds in which `power` ranks reach each other */
};

static const struct inner_pair *pair_of(const struct grid *grid, int32_t from, int32_t to)
{
    return TALLY_FIND(&grid->call->pairs, (uint32_t)from, to);
}

/* Whether the pairs are exactly those at the distances 1, then as `doubling` says, below `limit`.
 */
static bool is_shifts(const struct grid *grid, int32_t limit, bool doubling, int direction)
{
    size_t found = 0;
    for (int32_t distance = 1; distance < limit; distance = doubling ? 2 * distance : distance + 1)
        for (int32_t rank = 0; rank < grid->ranks; rank++, found++)
            if (!pair_of(grid, rank, (rank + grid->ranks + direction * distance) % grid->ranks))
                return false;
    return found == grid->pairs;
}

/* Ranks beyond a power of two pair up with a neighbour first, and the `kept` one of each goes on.
 */
static int32_t survivor(const struct grid *grid, int32_t position, int kept)
{
    int32_t spare = grid->ranks - grid->power;
    return position < spare ? 2 * position + kept : position + spare;
}

static const char *butterfly(const struct grid *grid, int kept)
{
    int32_t spare = grid->ranks - grid->power;
    if (grid->pairs != (size_t)grid->power * (size_t)grid->doubled + 2 * (size_t)spare)
        return NULL;
    for (int32_t i = 0; i < spare; i++)
        if (!pair_of(grid, 2 * i, 2 * i + 1) || !pair_of(grid, 2 * i + 1, 2 * i))
            return NULL;
    for (int32_t bit = 1; bit < grid->power; bit *= 2)
        for (int32_t i = 0; i < grid->power; i++)
            if (!pair_of(grid, survivor(grid, i, kept), survivor(grid, i ^ bit, kept)))
                return NULL;
    int32_t first = survivor(grid, 0, kept);
    uint64_t near = pair_of(grid, first, survivor(grid, 1, kept))->bytes;
    uint64_t far = pair_of(grid, first, survivor(grid, grid->power / 2, kept))->bytes;
    if (near <= far + far / 8 && (kept == 1 || !spare))
        return "recursive doubling";
    return strcmp(grid->call->name, "MPI_Allreduce") == 0
               ? "Rabenseifner (recursive halving, then doubling)"
               : "recursive halving";
}

static int32_t group_of(int32_t *leaders, int32_t rank)
{
    while (leaders[rank] != rank)
        rank = leaders[rank] = leaders[leaders[rank]];
    return rank;
}

/* The most links of any rank if the pairs, taken either way, form one tree; or else 0. */
static int32_t tree_degree(const struct grid *grid)
{
    int32_t *leaders = xcalloc((size_t)grid->ranks, sizeof *leaders);
    int32_t *degrees = xcalloc((size_t)grid->ranks, sizeof *degrees);
    for (int32_t rank = 0; rank < grid->ranks; rank++)
        leaders[rank] = rank;
    int64_t links = 0;
    int32_t joined = 0;
    int32_t most = 0;
    VEC_FOR (pair, &grid->call->pairs) {
        int32_t from = (int32_t)pair->from;
        if (from == pair->to || (from > pair->to && pair_of(grid, pair->to, from)))
            continue;
        links++;
        most = ++degrees[from] > most ? degrees[from] : most;
        most = ++degrees[pair->to] > most ? degrees[pair->to] : most;
        int32_t group = group_of(leaders, from);
        int32_t other = group_of(leaders, pair->to);
        joined += group != other;
        leaders[group] = other;
    }
    free(leaders);
    free(degrees);
    return links == grid->ranks - 1 && joined == links ? most : 0;
}

static bool is_binomial(const struct grid *grid)
{
    VEC_FOR (pair, &grid->call->pairs) {
        int32_t ahead = (pair->to - (int32_t)pair->from + grid->ranks) % grid->ranks;
        if (ahead && __builtin_popcount((unsigned)ahead) != 1 &&
            __builtin_popcount((unsigned)(grid->ranks - ahead)) != 1)
            return false;
    }
    return true;
}

static const char *tree(const struct grid *grid)
{
    int32_t degree = tree_degree(grid);
    int32_t rounds = grid->doubled + (grid->ranks > grid->power);
    if (degree == grid->ranks - 1)
        return "linear (every rank with the root)";
    if (degree == rounds && is_binomial(grid))
        return "binomial tree";
    if (degree == 0)
        return NULL;
    return degree == 2 ? "chain" : degree == 3 ? "binary tree" : "tree";
}

const char *algorithm_of(const struct inner_call *call, int32_t ranks)
{
    if (ranks < 3)
        return NULL;
    struct grid grid = {.call = call, .ranks = ranks};
    grid.doubled = 31 - __builtin_clz((unsigned)ranks);
    grid.power = 1 << grid.doubled;
    VEC_FOR (pair, &call->pairs)
        grid.pairs += (int32_t)pair->from != pair->to;

    if (is_shifts(&grid, 2, false, 1))
        return "ring";
    const char *name = butterfly(&grid, 1);
    if (name || (name = butterfly(&grid, 0)))
        return name;
    if (is_shifts(&grid, ranks, false, 1))
        return "direct (every rank with every other)";
    if (is_shifts(&grid, ranks, true, 1) || is_shifts(&grid, ranks, true, -1))
        return "Bruck (dissemination)";
    return tree(&grid);
}
