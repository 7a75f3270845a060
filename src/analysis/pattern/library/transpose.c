/* Transposes: the member at row i and column j sends to the one at row j and column i. An element
 * may be several neighbouring members, as where a grid is twice as wide as it is high. */
#include "analysis/pattern/library/library.h"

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

bool transpose_lacks_last_rank(const struct comm_graph *graph)
{
    if (graph->ranks < 8 || graph->collectives.count || graph->first[2] != 1)
        return false;
    int32_t rows = graph->peer[0], cells = graph->ranks + 1;
    if (rows < 2 || cells % rows)
        return false;
    struct matrix matrix = {rows, cells / rows, 1};
    for (int32_t rank = 0; rank < graph->ranks; rank++)
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++)
            if (graph->peer[pair] != transposed(rank, &matrix))
                return false;
    return true;
}

static double cost(const struct pattern_term *term)
{
    return term->grid->dims[0] == term->grid->dims[1] ? 0.5 : 1;
}

const struct pattern_type transpose_type = {PATTERN_TRANSPOSE, generate, recognise, .cost = cost};
