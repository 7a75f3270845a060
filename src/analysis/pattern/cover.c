/* The graph's pairs that a term covers, direction by direction. */
#include "analysis/pattern/cover.h"

#include "analysis/pattern/library/library.h"
#include "base/memory.h"

#include <stdlib.h>

pair_list *cover_create(const struct comm_graph *graph, const struct pattern_term *term,
                        size_t most_cells)
{
    const struct pattern_grid *grid = term->grid;
    const struct pattern_type *type = pattern_type_of(term->kind);
    pair_list *cover = xcalloc(term->directions.count, sizeof *cover);
    cell_pairs pairs = {0};
    size_t cells = (size_t)grid->cells, most = most_cells ? most_cells : cells;
    for (size_t i = 0; i < sample_size(cells, most); i++) {
        pairs.count = 0;
        type->generate(term, (int32_t)sample_at(cells, most, i), &pairs);
        VEC_FOR (pair, &pairs)
            VEC_PUSH(&cover[pair->direction],
                     comm_graph_find(graph, grid->rank_at[pair->from], grid->rank_at[pair->to]));
    }
    free(pairs.items);
    return cover;
}

void cover_destroy(pair_list *cover, size_t directions)
{
    for (size_t i = 0; i < directions; i++)
        free(cover[i].items);
    free(cover);
}

static void subtract_from_pair(struct remainder *remainder, uint32_t pair, double scale,
                               double scatter, uint8_t marks)
{
    double before = remainder_at(remainder, pair), after = remainder->bytes[pair] - scale;
    if (is_exact(after, remainder->graph->bytes[pair]))
        after = 0;
    bool open = before > 0 && after > scatter;
    remainder->bytes[pair] = after;
    remainder->marks[pair] = (remainder->marks[pair] & ~PAIR_OPEN) | marks | (open ? PAIR_OPEN : 0);
    remainder->open_pairs -= before > 0 && !open;
    remainder->open_bytes -= open ? scale : before;
}

void cover_subtract(struct remainder *remainder, const struct pattern_term *term,
                    const pair_list *cover, const double *scatter)
{
    uint8_t marks = PAIR_COVERED | (term->kind == PATTERN_MANY_TO_MANY ? 0 : PAIR_SHAPED);
    for (size_t i = 0; i < term->directions.count; i++)
        VEC_FOR (pair, &cover[i])
            if (*pair != INDEX_NONE)
                subtract_from_pair(remainder, *pair, term->directions.items[i].scale,
                                   scatter ? scatter[i] : 0, marks);
}
