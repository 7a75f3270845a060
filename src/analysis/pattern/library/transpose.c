/* Transposes: the member at row i and column j sends to the one at row j and column i. An element
 * may be several neighbouring members, as where a grid is twice as wide as it is high. */
#include "analysis/pattern/library/library.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    MAX_ELEMENT = 4
};

struct matrix {
    int32_t rows, columns, element;
};

static int32_t transposed(int32_t cell, const void *context)
{
    const struct matrix *matrix = context;
    int32_t index = cell / matrix->element;
    return (index % matrix->columns * matrix->rows + index / matrix->columns) * matrix->element +
           cell % matrix->element;
}

static void generate(const struct pattern_term *term, int32_t cell, cell_pairs *pairs)
{
    struct matrix matrix = {term->grid->dims[0], term->grid->dims[1] / term->arity, term->arity};
    int32_t partner = transposed(cell, &matrix);
    if (partner != cell)
        VEC_PUSH(pairs, (struct cell_pair){cell, partner, 0});
}

static void recognise(struct hunt *hunt, struct pattern_grid *members)
{
    for (int32_t rows = 2; 2 * rows <= members->cells; rows++) {
        if (members->cells % rows)
            continue;
        int32_t dims[] = {rows, members->cells / rows};
        for (int32_t element = 1; element <= MAX_ELEMENT; element++) {
            struct matrix matrix = {rows, dims[1] / element, element};
            if ((element > 1 && dims[1] != rows * element) || hunt_over(hunt) ||
                share_with_partner(hunt, members, transposed, &matrix) < 0.75)
                continue;
            struct pattern_term term = {.kind = PATTERN_TRANSPOSE,
                                        .root = PEER_NONE,
                                        .grid = grid_reshape(members, hunt->ranks, 2, dims),
                                        .arity = element};
            term_add_direction(&term, 0);
            hunt_offer(hunt, &term);
        }
    }
}

/* The members on the diagonal have no partner, and the first and last members are among them. */
void transpose_offer_ranges(struct hunt *hunt)
{
    int32_t low = 0, high = hunt->ranks - 1;
    while (low < high && !hunt->sent[low].peers)
        low++;
    while (high > low && !hunt->sent[high].peers)
        high--;
    bool *chosen = xcalloc((size_t)hunt->ranks, sizeof *chosen);
    for (int32_t element = 1;
         element <= MAX_ELEMENT && low >= element && high + element < hunt->ranks; element++) {
        for (int32_t rank = low - element; rank <= high + element; rank++)
            chosen[rank] = true;
        struct pattern_grid *members = grid_of_ranks(hunt->ranks, chosen);
        recognise(hunt, members);
        grid_release(members);
    }
    free(chosen);
}

bool transpose_lacks_last_rank(const struct comm_graph *graph)
{
    if (!graph->pairs || graph->collectives.count)
        return false;
    int32_t first = -1; /* the member before the first that sends */
    while (!graph->first[first + 2])
        first++;
    int32_t rows = graph->peer[0] - first, cells = graph->ranks + 1 - first;
    if (first < 0 || cells <= 8 || rows < 2 || cells % rows)
        return false;
    struct matrix matrix = {rows, cells / rows, 1};
    for (int32_t rank = first; rank < graph->ranks; rank++)
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++)
            if (graph->peer[pair] != first + transposed(rank - first, &matrix))
                return false;
    return 2 * graph->pairs > (size_t)cells;
}

bool transpose_is_square(const struct pattern_term *term)
{
    return term->kind == PATTERN_TRANSPOSE &&
           term->grid->dims[0] * term->arity == term->grid->dims[1];
}

static double cost(const struct pattern_term *term)
{
    return transpose_is_square(term) ? 0.5 : 1;
}

const struct pattern_type transpose_type = {PATTERN_TRANSPOSE, generate, recognise, .cost = cost};
