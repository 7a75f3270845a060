/* The known patterns. Each has a file here, with a generator and a recogniser for any size. */
#ifndef SONDE_ANALYSIS_PATTERN_LIBRARY_LIBRARY_H
#define SONDE_ANALYSIS_PATTERN_LIBRARY_LIBRARY_H

#include "analysis/pattern/hunt.h"
#include "analysis/pattern/links.h"

/* Between two cells of a term's grid, in one of the term's directions. */
struct cell_pair {
    int32_t from, to;
    uint32_t direction;
};

typedef VEC(struct cell_pair) cell_pairs;

struct pattern_type {
    enum pattern_kind kind;

    /* Appends the pairs that belong to `cell`. Each of the term's pairs belongs to one cell. */
    void (*generate)(const struct pattern_term *term, int32_t cell, cell_pairs *pairs);

    /* Calls hunt_offer with each term that may lie on `members`, which is one axis.
     * NULL for a kind that another's `settle` arrives at, or that is tried after the search. */
    void (*recognise)(struct hunt *hunt, struct pattern_grid *members);

    /* Optional. Names the term by the directions that proved to have traffic, or refuses it. */
    bool (*settle)(struct pattern_term *term);

    /* The length of the term's shape, in parameters, apart from its scales and members. */
    double (*cost)(const struct pattern_term *term);
};

extern const struct pattern_type stencil_type, sweep_type, broadcast_type, reduce_type,
    many_to_many_type, ring_type, shift_type, butterfly_type, transpose_type, tree_type,
    bisection_type;

/* In the order that settles ties. Ends with NULL. */
extern const struct pattern_type *const pattern_types[];

/* NULL for a kind that is only ever recorded. */
const struct pattern_type *pattern_type_of(enum pattern_kind kind);

/* The share of a sample of cells i whose pair to partner(i, context) is open. A partner that is
 * negative, or the cell itself, does not count. */
double share_with_partner(const struct hunt *hunt, const struct pattern_grid *members,
                          int32_t (*partner)(int32_t cell, const void *context),
                          const void *context);

/* Offers the stencils and sweeps that the traffic shows on `grid`. */
void stencil_offer(struct hunt *hunt, struct pattern_grid *grid);
void stencil_generate(const struct pattern_term *term, int32_t cell, cell_pairs *pairs);
double stencil_cost(const struct pattern_term *term);

/* The axis along which a direction is a single step, or -1. */
int stencil_face_axis(const struct pattern_direction *direction);

/* The recogniser of grids that are numbered row by row. */
void stencil_recognise(struct hunt *hunt, struct pattern_grid *members);

/* Whether a stencil's directions are one face of each axis. If so, and `corner` is not NULL, that
 * gets the coordinates where the sweep starts. */
bool sweep_corner(const struct pattern_term *term, int32_t corner[GRID_MAX_AXES]);

/* A transpose's last rank has no partner, so a list of its pairs seems to have one rank fewer. */
bool transpose_lacks_last_rank(const struct comm_graph *graph);

/* Whether the term is a transpose whose shape follows from the number of its members. */
bool transpose_is_square(const struct pattern_term *term);

enum {
    BISECTION_VARIANTS = 4
};

/* Fills `term` with one variant of a bisection of all ranks, if the graph has that one's links. */
bool bisection_propose(const struct comm_graph *graph, int variant, struct pattern_term *term);

/* The size of the face or edge that a pair's blocks share, where an average block's is 1. */
double bisection_contact(const struct pattern_term *term, const struct cell_pair *pair);

/* The position of a member's parent, where members count on from the root, which is 0. */
int32_t tree_parent(const struct pattern_term *term, int32_t position);
bool tree_heap_fits(int32_t arity, int32_t cells);

/* Offers a tree of this shape, root and grid, in either direction. Takes nothing from `shape`. */
void tree_offer(struct hunt *hunt, struct pattern_term shape);

/* The roots that have the most leaves, as rows with the root first; or NULL without any. `root_of`
 * is negative for a rank that is no leaf. */
struct pattern_grid *rooted_largest_groups(int32_t ranks, const int32_t *root_of);

/* A broadcast or a reduction in each of those rows. Takes `groups`. */
struct pattern_term rooted_groups_term(enum pattern_kind kind, struct pattern_grid *groups);

/* Terms whose members show in the traffic itself. */
void transpose_offer_ranges(struct hunt *hunt);
void tree_offer_renumbered(struct hunt *hunt, const struct links *links);
void rooted_offer_subsets(struct hunt *hunt);
void many_to_many_offer_groups(struct hunt *hunt, const struct components *components);

#endif
