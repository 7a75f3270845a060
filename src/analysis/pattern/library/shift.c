/* Shifts and rings: each member sends to the one a fixed distance on, round a circle. A ring is a
 * shift by one; used both ways, it is a periodic stencil. */
#include "analysis/pattern/library/library.h"

#include <stdlib.h>

enum {
    WITNESSES = 3, /* the members whose pairs suggest distances */
    MAX_WITNESS_PEERS = 32,
    MAX_SHIFTS = 8,
};

struct shift {
    int32_t distance, cells;
};

static int32_t shifted(int32_t cell, const void *context)
{
    const struct shift *shift = context;
    return (cell + shift->distance + shift->cells) % shift->cells;
}

static bool is_shift(const struct hunt *hunt, const struct pattern_grid *members, int32_t distance)
{
    return share_with_partner(hunt, members, shifted, &(struct shift){distance, members->cells}) >
           0.8;
}

static void offer(struct hunt *hunt, struct pattern_grid *members, int32_t distance, bool both_ways)
{
    struct pattern_term term = {.kind = abs(distance) == 1 ? PATTERN_RING : PATTERN_SHIFT,
                                .root = PEER_NONE,
                                .grid = grid_share(members),
                                .periodic = {true}};
    term_add_direction(&term, distance);
    if (both_ways)
        term_add_direction(&term, -distance);
    hunt_offer(hunt, &term);
}

static void recognise(struct hunt *hunt, struct pattern_grid *members)
{
    const struct comm_graph *graph = hunt->left->graph;
    int32_t cells = members->cells;
    struct index seen = {0};
    int offered = 0;
    for (size_t i = 0; i < WITNESSES; i++) {
        int32_t cell = (int32_t)sample_at((size_t)cells, WITNESSES, i),
                rank = members->rank_at[cell];
        if (hunt->sent[rank].peers > MAX_WITNESS_PEERS)
            continue;
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            int32_t to = members->cell_of[graph->peer[pair]];
            if (to < 0 || remainder_at(hunt->left, pair) == 0 || offered == MAX_SHIFTS)
                continue;
            int32_t distance = (to - cell + cells) % cells;
            bool added;
            index_add(&seen, 0, (uint64_t)distance, &added);
            distance -= 2 * distance > cells ? cells : 0;
            if (!added || !is_shift(hunt, members, distance) || hunt_over(hunt))
                continue;
            offered++;
            offer(hunt, members, distance, false);
            if (distance > 1 && 2 * distance < cells && is_shift(hunt, members, -distance))
                offer(hunt, members, distance, true);
        }
    }
    index_clear(&seen);
}

static double cost(const struct pattern_term *term)
{
    return term->kind == PATTERN_RING ? 0.5 : 1.5;
}

const struct pattern_type shift_type = {PATTERN_SHIFT, stencil_generate, recognise, .cost = cost};
const struct pattern_type ring_type = {PATTERN_RING, stencil_generate, .cost = cost};
