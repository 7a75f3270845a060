/* Finds binomial trees and heaps whatever the numbering of their ranks.
 *
 * In each of those, a branch's shape follows from its size. So two such trees are the same if they
 * list the same sizes, level by level with the largest branches first. */
#include "analysis/pattern/library/library.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    MIN_CELLS = 12,     /* a smaller tree too often has a known shape by chance */
    MOST_CHILDREN = 32, /* more than any known tree's root has */
};

struct branch {
    int32_t cell, size;
};

/* A tree of cells, in which any of them can be taken for the root. */
struct tree {
    int32_t cells;
    int32_t *parent, *size; /* by cell */
    struct branch *listed;
};

static struct tree tree_create(int32_t cells)
{
    size_t count = (size_t)cells;
    return (struct tree){cells, xcalloc(count, sizeof(int32_t)), xcalloc(count, sizeof(int32_t)),
                         xcalloc(count, sizeof(struct branch))};
}

static void tree_clear(struct tree *tree)
{
    free(tree->parent);
    free(tree->size);
    free(tree->listed);
}

static int largest_first(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->cell, b->cell);
}

/* Given `parent`, and `listed` with each cell after its parent, sets `size` and lists them anew. */
static void list_by_size(struct tree *tree)
{
    size_t cells = (size_t)tree->cells;
    int32_t *child = xcalloc(cells, sizeof *child), *sibling = xcalloc(cells, sizeof *sibling);
    for (size_t cell = 0; cell < cells; cell++) {
        tree->size[cell] = 1;
        child[cell] = -1;
    }
    for (size_t i = cells - 1; i > 0; i--) {
        int32_t cell = tree->listed[i].cell, parent = tree->parent[cell];
        tree->size[parent] += tree->size[cell];
        sibling[cell] = child[parent];
        child[parent] = cell;
    }
    tree->listed[0].size = tree->cells;
    for (size_t at = 0, end = 1; at < end; at++) {
        size_t start = end;
        for (int32_t cell = child[tree->listed[at].cell]; cell >= 0; cell = sibling[cell])
            tree->listed[end++] = (struct branch){cell, tree->size[cell]};
        vec_sort(tree->listed + start, end - start, sizeof *tree->listed, largest_first);
    }
    free(child);
    free(sibling);
}

static void hang_from(struct tree *tree, const struct links *links,
                      const struct pattern_grid *members, int32_t root)
{
    tree->listed[0].cell = root;
    tree->parent[root] = -1;
    for (int32_t at = 0, end = 1; at < end; at++) {
        int32_t cell = tree->listed[at].cell;
        LINKS_FOR (link, links, members->rank_at[cell]) {
            int32_t other = members->cell_of[link->peer];
            if (other != tree->parent[cell]) {
                tree->parent[other] = cell;
                tree->listed[end++].cell = other;
            }
        }
    }
    list_by_size(tree);
}

static void offer_if_same(struct hunt *hunt, const struct tree *seen,
                          const struct pattern_grid *members, struct pattern_term shape)
{
    struct tree known = tree_create(seen->cells);
    for (int32_t position = 1; position < known.cells; position++) {
        known.parent[position] = tree_parent(&shape, position);
        known.listed[position].cell = position;
    }
    list_by_size(&known);
    int32_t same = 0;
    while (same < known.cells && known.listed[same].size == seen->listed[same].size)
        same++;
    if (same == known.cells) {
        int32_t *rank_at = xcalloc((size_t)known.cells, sizeof *rank_at);
        for (int32_t i = 0; i < known.cells; i++)
            rank_at[known.listed[i].cell] = members->rank_at[seen->listed[i].cell];
        shape.root = rank_at[0];
        shape.grid = grid_create(hunt->ranks, 1, &known.cells, rank_at);
        tree_offer(hunt, shape);
        grid_release(shape.grid);
    }
    hunt->budget->work -= 4.0 * known.cells;
    tree_clear(&known);
}

static void try_root(struct hunt *hunt, struct tree *seen, const struct links *links,
                     const struct pattern_grid *members, int32_t root)
{
    int32_t children = links_degree(links, members->rank_at[root]);
    if (children < 2 || hunt_over(hunt))
        return;
    hang_from(seen, links, members, root);
    hunt->budget->work -= 4.0 * seen->cells;
    struct pattern_term shape = {.kind = PATTERN_TREE};
    if (children == 32 - __builtin_clz((unsigned)seen->cells - 1))
        for (shape.tree = TREE_BINOMIAL; shape.tree < TREE_HEAP; shape.tree++)
            offer_if_same(hunt, seen, members, shape);
    shape.tree = TREE_HEAP;
    shape.arity = children;
    if (tree_heap_fits(children, seen->cells))
        offer_if_same(hunt, seen, members, shape);
}

/* A known tree's root is the cell whose branches are all within half of it, or is beside that. */
static void try_roots(struct hunt *hunt, const struct links *links,
                      const struct pattern_grid *members)
{
    struct tree seen = tree_create(members->cells);
    hang_from(&seen, links, members, 0);
    int32_t centre = 0;
    for (int32_t i = 0; i < seen.cells; i++)
        if (2 * seen.listed[i].size > seen.cells)
            centre = seen.listed[i].cell;
    if (links_degree(links, members->rank_at[centre]) <= MOST_CHILDREN) {
        try_root(hunt, &seen, links, members, centre);
        LINKS_FOR (link, links, members->rank_at[centre])
            try_root(hunt, &seen, links, members, members->cell_of[link->peer]);
    }
    tree_clear(&seen);
}

void tree_offer_renumbered(struct hunt *hunt, const struct links *links)
{
    struct components components = links_components(links);
    bool *chosen = xcalloc((size_t)hunt->ranks, sizeof *chosen);
    if (components_take_largest(&components, chosen)) {
        struct pattern_grid *members = grid_of_ranks(hunt->ranks, chosen);
        int64_t ends = 0;
        for (int32_t cell = 0; cell < members->cells; cell++)
            ends += links_degree(links, members->rank_at[cell]);
        if (members->cells >= MIN_CELLS && ends == 2 * ((int64_t)members->cells - 1))
            try_roots(hunt, links, members);
        grid_release(members);
    }
    free(chosen);
    components_clear(&components);
}
