/* Graph isomorphism by colour refinement.
 *
 * Cells and ranks are coloured by the colours of their neighbours until nothing changes. Where
 * several still look alike, one cell is paired with each such rank in turn. */
#include "analysis/pattern/match.h"

#include "analysis/pattern/library/library.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORK_A_PAIR = 400,
    LEAST_WORK = 2000000,
};

/* How far apart the bytes of one direction may be. A strict pass tells like directions apart. */
static const double TOLERANCES[] = {1.02, 1.5};

/* Vertices below `cells` are the pattern's cells, and the rest are the members. */
struct matcher {
    const struct remainder *left;
    const struct pattern_grid *members;
    size_t cells, directions;
    cell_pairs wanted, seen;
    int32_t *rank_at; /* -1 while several ranks fit */
    double tolerance, work;
};

struct vertex {
    uint64_t colour;
    int32_t number;
};

static int compare_vertices(const void *left, const void *right)
{
    const struct vertex *a = left, *b = right;
    return a->colour != b->colour ? COMPARE(a->colour, b->colour) : COMPARE(a->number, b->number);
}

static void recolour(uint64_t *colours, size_t cells, const cell_pairs *pairs)
{
    uint64_t *around = xcalloc(cells, sizeof *around);
    VEC_FOR (pair, pairs)
        around[pair->from] += colours[pair->to];
    for (size_t i = 0; i < cells; i++)
        colours[i] = hash_mix(hash_mix(colours[i] + 1) + around[i]);
    free(around);
}

/* Sorts each side into `sorted`. Returns whether the two have the same colours. */
static bool refine(struct matcher *matcher, uint64_t *colours, struct vertex *sorted)
{
    size_t cells = matcher->cells;
    for (size_t before = 0;;) {
        recolour(colours, cells, &matcher->wanted);
        recolour(colours + cells, cells, &matcher->seen);
        for (size_t i = 0; i < 2 * cells; i++)
            sorted[i] = (struct vertex){colours[i], (int32_t)(i % cells)};
        vec_sort(sorted, cells, sizeof *sorted, compare_vertices);
        vec_sort(sorted + cells, cells, sizeof *sorted, compare_vertices);
        matcher->work -= (double)matcher->wanted.count / 4 + 8 * (double)cells;
        size_t classes = 0;
        for (size_t i = 0; i < cells; i++) {
            if (sorted[i].colour != sorted[cells + i].colour)
                return false;
            classes += !i || sorted[i].colour != sorted[i - 1].colour;
        }
        if (classes <= before)
            return true;
        before = classes;
    }
}

/* Places the cells that only one rank fits. Returns the size of the largest class, and its start.
 */
static size_t place_sure_cells(struct matcher *matcher, const struct vertex *sorted, size_t *first)
{
    size_t cells = matcher->cells, largest = 0;
    for (size_t start = 0, end = 1; start < cells; start = end++) {
        while (end < cells && sorted[end].colour == sorted[start].colour)
            end++;
        for (size_t i = start; i < end; i++)
            matcher->rank_at[sorted[i].number] =
                end - start > 1 ? -1 : matcher->members->rank_at[sorted[cells + i].number];
        if (end - start > largest) {
            largest = end - start;
            *first = start;
        }
    }
    return largest;
}

static bool bytes_agree(struct matcher *matcher)
{
    double *usual = xcalloc(matcher->directions, sizeof *usual);
    bool agree = true;
    for (size_t i = 0; agree && i < matcher->wanted.count; i++) {
        const struct cell_pair *pair = &matcher->wanted.items[i];
        int32_t from = matcher->rank_at[pair->from], to = matcher->rank_at[pair->to];
        if (from < 0 || to < 0)
            continue;
        /* One more than the bytes, so that 0 is a direction not met yet. */
        double bytes = 1 + remainder_between(matcher->left, from, to);
        double *first = &usual[pair->direction];
        *first = *first > 0 ? *first : bytes;
        agree = bytes <= *first * matcher->tolerance && *first <= bytes * matcher->tolerance;
        matcher->work--;
    }
    free(usual);
    return agree;
}

/* Goes on from `given`, with `cell` paired with `member` unless they are negative. */
static bool pair_off(struct matcher *matcher, const uint64_t *given, int32_t cell, int32_t member)
{
    size_t cells = matcher->cells, first = 0;
    uint64_t *colours = xcalloc(2 * cells, sizeof *colours);
    struct vertex *sorted = xcalloc(2 * cells, sizeof *sorted);
    if (cell >= 0) {
        memcpy(colours, given, 2 * cells * sizeof *colours);
        colours[cell] = colours[cells + (size_t)member] = ~colours[cell];
    }
    size_t alike = refine(matcher, colours, sorted) ? place_sure_cells(matcher, sorted, &first) : 0;
    if (alike && !bytes_agree(matcher))
        alike = 0;
    bool found = alike == 1;
    for (size_t i = 0; !found && i < alike && matcher->work > 0; i++)
        found = pair_off(matcher, colours, sorted[first].number, sorted[cells + first + i].number);
    free(sorted);
    free(colours);
    return found;
}

static void add_wanted(struct matcher *matcher, const struct pattern_term *term)
{
    size_t first = matcher->wanted.count;
    for (int32_t cell = 0; cell < term->grid->cells; cell++)
        pattern_type_of(term->kind)->generate(term, cell, &matcher->wanted);
    for (size_t i = first; i < matcher->wanted.count; i++)
        matcher->wanted.items[i].direction += (uint32_t)matcher->directions;
    matcher->directions += term->directions.count;
}

int32_t *match_terms(struct hunt *hunt, const struct links *links,
                     const struct pattern_grid *members, const struct pattern_term *terms,
                     size_t count)
{
    struct matcher matcher = {hunt->left, members, (size_t)members->cells};
    matcher.rank_at = xcalloc(matcher.cells, sizeof *matcher.rank_at);
    for (size_t i = 0; i < count; i++)
        add_wanted(&matcher, &terms[i]);
    for (int32_t cell = 0; cell < members->cells; cell++)
        LINKS_FOR (link, links, members->rank_at[cell])
            if (members->cell_of[link->peer] >= 0)
                VEC_PUSH(&matcher.seen, (struct cell_pair){cell, members->cell_of[link->peer]});

    bool found = false;
    double allowed = LEAST_WORK + WORK_A_PAIR * (double)matcher.wanted.count;
    for (size_t i = 0; i < COUNT_OF(TOLERANCES) && !found && !hunt_over(hunt); i++) {
        matcher.tolerance = TOLERANCES[i];
        matcher.work = allowed;
        found = pair_off(&matcher, NULL, -1, -1);
        hunt->budget->work -= allowed - matcher.work + (double)matcher.wanted.count;
    }
    free(matcher.wanted.items);
    free(matcher.seen.items);
    if (found)
        return matcher.rank_at;
    free(matcher.rank_at);
    return NULL;
}
