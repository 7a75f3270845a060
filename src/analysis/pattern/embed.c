/* Grows a box of ranks from one of them, a layer at a time.
 *
 * A layer is a copy of the box's last face: each of its ranks is linked to the rank behind it and
 * to its neighbours in the layer. Any two of those links fix a rank, so some may be missing. */
#include "analysis/pattern/embed.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    HOLE = -1,
    MIN_CELLS = 8,
    SMALL_CELLS = 150, /* up to here, wrap-around makes false starts likely, and trials are cheap */
    SMALL_TRIALS = 18,
    LARGE_TRIALS = 6,
    ANCHOR_CELLS = 4,
    SEED_CHOICES = 6,
    CROWDED = 12, /* links a rank */
};

struct growth {
    const struct links *links;
    struct box box;
    bool *placed;        /* by rank */
    uint8_t *votes;      /* by rank; zero between uses */
    VEC(int32_t) filled; /* the cells filled since the layer was begun, in order */
    size_t spread;       /* how many of those have had their neighbours looked at */
    uint64_t draws;
    bool guess; /* choose between ranks that fit equally, as twins do */
    double work;
};

static uint32_t draw(struct growth *growth, size_t below)
{
    return (uint32_t)(hash_mix(++growth->draws) % below);
}

static int32_t face_size(const struct box *box)
{
    int32_t size = 1;
    for (int axis = 1; axis < box->axes; axis++)
        size *= box->dims[axis];
    return size;
}

static int cells_beside(const struct box *box, int32_t cell, int32_t beside[2 * BOX_MAX_AXES])
{
    int count = 0;
    int32_t stride = 1, rest = cell;
    for (int axis = box->axes - 1; axis >= 0; axis--) {
        int32_t position = rest % box->dims[axis];
        if (position > 0)
            beside[count++] = cell - stride;
        if (position + 1 < box->dims[axis])
            beside[count++] = cell + stride;
        rest /= box->dims[axis];
        stride *= box->dims[axis];
    }
    return count;
}

static void place(struct growth *growth, int32_t cell, int32_t rank)
{
    growth->box.at.items[cell] = rank;
    growth->placed[rank] = true;
    VEC_PUSH(&growth->filled, cell);
}

static bool are_linked(const struct links *links, int32_t a, int32_t b)
{
    if (a != HOLE)
        LINKS_FOR (link, links, a)
            if (link->peer == b)
                return true;
    return false;
}

/* Two links fit the opposite corner of their square as well as they fit `cell`. */
static bool fits_opposite_hole(const struct growth *growth, int32_t cell, int32_t rank)
{
    int32_t beside[2 * BOX_MAX_AXES], corner = -cell;
    int count = cells_beside(&growth->box, cell, beside);
    for (int i = 0; i < count; i++)
        if (are_linked(growth->links, growth->box.at.items[beside[i]], rank))
            corner += beside[i];
    return corner != cell && growth->box.at.items[corner] == HOLE;
}

/* The free rank that is linked to the most ranks around `cell`, and to at least `least`. */
static int32_t best_fit(struct growth *growth, int32_t cell, int least)
{
    const int32_t *at = growth->box.at.items;
    int32_t beside[2 * BOX_MAX_AXES], best = HOLE;
    int count = cells_beside(&growth->box, cell, beside), most = least - 1;
    bool tied = false;
    for (int i = 0; i < count; i++) {
        if (at[beside[i]] == HOLE)
            continue;
        LINKS_FOR (link, growth->links, at[beside[i]]) {
            if (growth->placed[link->peer])
                continue;
            int votes = ++growth->votes[link->peer];
            tied = votes == most || (tied && votes < most);
            if (votes > most) {
                most = votes;
                best = link->peer;
            }
        }
    }
    for (int i = 0; i < count; i++)
        if (at[beside[i]] != HOLE)
            LINKS_FOR (link, growth->links, at[beside[i]])
                growth->votes[link->peer] = 0;
    growth->work += 2 * count;
    if (best == HOLE || least < 2)
        return best;
    bool unsure = (tied && !growth->guess) || (most == 2 && fits_opposite_hole(growth, cell, best));
    return unsure ? HOLE : best;
}

static void place_and_spread(struct growth *growth, int32_t cell, int32_t rank)
{
    place(growth, cell, rank);
    while (growth->spread < growth->filled.count) {
        int32_t beside[2 * BOX_MAX_AXES];
        int count = cells_beside(&growth->box, growth->filled.items[growth->spread++], beside);
        for (int i = 0; i < count; i++) {
            if (growth->box.at.items[beside[i]] != HOLE)
                continue;
            int32_t fit = best_fit(growth, beside[i], 2);
            if (fit != HOLE)
                place(growth, beside[i], fit);
        }
    }
}

/* Keeps the layer if at least `needed` cells were filled, and otherwise empties it. */
static bool keep_layer(struct growth *growth, size_t needed)
{
    bool kept = growth->filled.count >= needed;
    for (size_t i = 0; !kept && i < growth->filled.count; i++) {
        int32_t *rank = &growth->box.at.items[growth->filled.items[i]];
        growth->placed[*rank] = false;
        *rank = HOLE;
    }
    growth->filled.count = growth->spread = 0;
    return kept;
}

/* The one free rank that is linked to the rank in `cell`, if that can only lie in the hole beside
 * it. */
static int32_t sole_way_on(const struct growth *growth, int32_t cell, bool at_sides_too)
{
    const struct box *box = &growth->box;
    int32_t beside[2 * BOX_MAX_AXES], sole = HOLE;
    int count = cells_beside(box, cell, beside), holes = 0;
    for (int i = 0; i < count; i++)
        holes += box->at.items[beside[i]] == HOLE;
    if (box->at.items[cell] == HOLE || holes > 1 || (count < 2 * box->axes && !at_sides_too))
        return HOLE;
    LINKS_FOR (link, growth->links, box->at.items[cell]) {
        if (growth->placed[link->peer])
            continue;
        if (sole != HOLE)
            return HOLE;
        sole = link->peer;
    }
    return sole;
}

static bool fill_from_sole_ways(struct growth *growth, int32_t layer, int32_t size, bool lenient)
{
    for (int32_t cell = layer; cell < layer + size; cell++) {
        if (growth->box.at.items[cell] != HOLE)
            continue;
        int32_t rank = sole_way_on(growth, cell - size, lenient);
        if (rank != HOLE)
            place_and_spread(growth, cell, rank);
    }
    growth->work += size;
    return keep_layer(growth, (size_t)(lenient ? (size + 1) / 2 : size / 2 + 1));
}

/* A hole at a side spreads along it, since the cells after it have only one placed neighbour. */
static void mend_holes(struct growth *growth, bool lenient)
{
    const struct box *box = &growth->box;
    for (int32_t cell = 0; cell < (int32_t)box->at.count; cell++) {
        int32_t beside[2 * BOX_MAX_AXES];
        int count = box->at.items[cell] == HOLE ? cells_beside(box, cell, beside) : 0;
        for (int i = 0; i < count && box->at.items[cell] == HOLE; i++) {
            int32_t rank = sole_way_on(growth, beside[i], lenient);
            if (rank != HOLE)
                place_and_spread(growth, cell, rank);
        }
    }
    keep_layer(growth, 0);
}

static int common_peers(const struct links *links, int32_t a, int32_t b)
{
    int common = 0;
    if (a != HOLE)
        LINKS_FOR (left, links, a)
            LINKS_FOR (right, links, b)
                common += left->peer == right->peer;
    return common;
}

/* Tries each free peer of the rank behind `cell`. Straight ahead is the one that has the fewest
 * peers in common with the rank two behind. */
static bool fill_from_anchor(struct growth *growth, int32_t cell, int32_t size, size_t needed)
{
    const struct links *links = growth->links;
    int32_t behind = growth->box.at.items[cell - size];
    int32_t before = cell >= 2 * size ? growth->box.at.items[cell - 2 * size] : HOLE;
    if (behind == HOLE || !links_degree(links, behind))
        return false;
    int fewest = INT32_MAX;
    LINKS_FOR (link, links, behind) {
        int common = growth->placed[link->peer] ? fewest : common_peers(links, before, link->peer);
        fewest = common < fewest ? common : fewest;
    }
    uint32_t degree = (uint32_t)links_degree(links, behind), start = draw(growth, degree);
    growth->work += (double)degree * degree;
    for (uint32_t i = 0; i < degree; i++) {
        int32_t rank = links->items[links->first[behind] + (start + i) % degree].peer;
        if (growth->placed[rank] || common_peers(links, before, rank) > fewest)
            continue;
        place_and_spread(growth, cell, rank);
        if (keep_layer(growth, needed))
            return true;
    }
    return false;
}

/* Lengthens the first axis by one. */
static bool add_layer(struct growth *growth, bool lenient)
{
    struct box *box = &growth->box;
    int32_t size = face_size(box), layer = (int32_t)box->at.count;
    bool new_axis = box->dims[0] == 1;
    for (int32_t i = 0; i < size; i++)
        VEC_PUSH(&box->at, HOLE);
    box->dims[0]++;

    bool added = !new_axis && fill_from_sole_ways(growth, layer, size, false);
    size_t needed = (size_t)(new_axis ? size - size / 8 : size / 2 + 1);
    for (int i = 0; i < ANCHOR_CELLS && i < size && !added; i++) {
        int32_t cell = size <= ANCHOR_CELLS ? i : (int32_t)draw(growth, (size_t)size);
        added = fill_from_anchor(growth, layer + cell, size, needed);
    }
    if (!added && lenient)
        added = fill_from_sole_ways(growth, layer, size, true);
    if (!added) {
        box->dims[0]--;
        box->at.count = (size_t)layer;
    }
    return added;
}

static bool add_axis(struct growth *growth)
{
    struct box *box = &growth->box;
    memmove(box->dims + 1, box->dims, (size_t)box->axes++ * sizeof *box->dims);
    box->dims[0] = 1;
    if (add_layer(growth, false))
        return true;
    memmove(box->dims, box->dims + 1, (size_t)--box->axes * sizeof *box->dims);
    return false;
}

static void reverse_first_axis(struct box *box)
{
    int32_t size = face_size(box);
    for (int32_t low = 0, high = box->dims[0] - 1; low < high; low++, high--) {
        for (int32_t i = 0; i < size; i++) {
            int32_t moved = box->at.items[low * size + i];
            box->at.items[low * size + i] = box->at.items[high * size + i];
            box->at.items[high * size + i] = moved;
        }
    }
}

static void bring_last_axis_first(struct box *box)
{
    int32_t length = box->dims[box->axes - 1], rows = (int32_t)box->at.count / length;
    int32_t *turned = xcalloc(box->at.count, sizeof *turned);
    for (int32_t row = 0; row < rows; row++)
        for (int32_t i = 0; i < length; i++)
            turned[i * rows + row] = box->at.items[row * length + i];
    memcpy(box->at.items, turned, box->at.count * sizeof *turned);
    free(turned);
    memmove(box->dims + 1, box->dims, (size_t)(box->axes - 1) * sizeof *box->dims);
    box->dims[0] = length;
}

/* The axes take turns, since a broad face survives missing links better than a narrow one. A
 * lenient round stops at its first layer. */
static bool grow_round(struct growth *growth, bool lenient)
{
    struct box *box = &growth->box;
    size_t before = box->at.count;
    for (int axis = 0; axis < box->axes; axis++) {
        for (int end = 0; end < 2; end++) {
            int32_t layers = (box->dims[0] + 1) / 2;
            while (layers-- > 0 && add_layer(growth, lenient))
                if (lenient)
                    return true;
            mend_holes(growth, false);
            reverse_first_axis(box);
        }
        bring_last_axis_first(box);
        growth->work += (double)box->at.count / 4;
    }
    return box->at.count > before;
}

/* Holes take a rank with one link to them, or else one that has no links at all. */
static bool fill_holes(struct growth *growth)
{
    struct box *box = &growth->box;
    int32_t cells = (int32_t)box->at.count, spare = 0;
    mend_holes(growth, true);
    for (int32_t cell = 0; cell < cells; cell++) {
        int32_t rank = box->at.items[cell] == HOLE ? best_fit(growth, cell, 1) : HOLE;
        if (rank != HOLE)
            place_and_spread(growth, cell, rank);
    }
    for (int32_t cell = 0; cell < cells; cell++) {
        if (box->at.items[cell] != HOLE)
            continue;
        while (spare < growth->links->ranks &&
               (growth->placed[spare] || links_degree(growth->links, spare) > 1))
            spare++;
        if (spare == growth->links->ranks)
            return false;
        place(growth, cell, spare);
    }
    return true;
}

/* The links between neighbouring cells, wrap-around included, counted at both ends. */
static size_t count_faces(const struct growth *growth)
{
    const struct box *box = &growth->box;
    size_t faces = 0;
    int32_t stride = 1;
    for (int axis = box->axes - 1; axis >= 0; stride *= box->dims[axis--]) {
        int32_t length = box->dims[axis];
        for (int32_t cell = 0; cell < (int32_t)box->at.count; cell++) {
            bool last = cell / stride % length == length - 1;
            if (last && length == 2)
                continue;
            int32_t next = box->at.items[last ? cell - (length - 1) * stride : cell + stride];
            faces += are_linked(growth->links, box->at.items[cell], next) ? 2 : 0;
        }
    }
    return faces;
}

static int32_t choose_seed(struct growth *growth, const struct pattern_grid *members)
{
    int32_t seed = members->rank_at[draw(growth, (size_t)members->cells)];
    for (int i = 1; i < SEED_CHOICES; i++) {
        int32_t other = members->rank_at[draw(growth, (size_t)members->cells)];
        if (links_degree(growth->links, other) > links_degree(growth->links, seed))
            seed = other;
    }
    return seed;
}

/* Returns the box's faces, or 0 if it is no grid of most of the members. */
static size_t grow_box(struct growth *growth, const struct pattern_grid *members, int trial,
                       double most_work)
{
    struct box *box = &growth->box;
    memset(growth->placed, 0, (size_t)growth->links->ranks);
    box->axes = 0;
    box->at.count = 0;
    VEC_PUSH(&box->at, choose_seed(growth, members));
    growth->placed[box->at.items[0]] = true;
    growth->filled.count = growth->spread = 0;
    growth->guess = trial % 2;

    /* Diagonals that are as heavy as faces can pass for another axis. */
    int most_axes = trial % 3 < 2 ? BOX_MAX_AXES : 2 + trial / 3 % 2;
    while (box->axes < most_axes && add_axis(growth))
        continue;
    while (box->axes && growth->work < most_work &&
           (grow_round(growth, false) || grow_round(growth, true)))
        continue;
    if (box->at.count < MIN_CELLS || 4 * box->at.count < 3 * (size_t)members->cells ||
        !fill_holes(growth))
        return 0;
    return count_faces(growth);
}

struct pattern_grid *embed_grid(const struct links *links, const bool *component,
                                const struct remainder *left, struct budget *budget)
{
    struct pattern_grid *members = grid_of_ranks(links->ranks, component), *grid = NULL;
    struct growth growth = {
        .links = links,
        .placed = xcalloc((size_t)links->ranks, sizeof *growth.placed),
        .votes = xcalloc((size_t)links->ranks, sizeof *growth.votes),
    };
    size_t all = 0;
    for (int32_t cell = 0; cell < members->cells; cell++)
        all += (size_t)links_degree(links, members->rank_at[cell]);

    /* Faces are two fifths of the links at least, and no rank has more than the axes allow. */
    size_t best = all * 2 / 5;
    bool promising = false;
    int trials = members->cells < MIN_CELLS || best >= (size_t)members->cells * 2 * GRID_MAX_AXES
                     ? 0
                 : members->cells <= SMALL_CELLS ? SMALL_TRIALS
                                                 : LARGE_TRIALS;
    for (int trial = 0; trial < trials && 100 * best < 99 * all && !budget_spent(budget); trial++) {
        growth.work = 0;
        size_t faces = grow_box(&growth, members, trial, 1e4 + 50 * (double)all);
        budget->work -= growth.work / 2;
        /* A grid shows within a few trials, if only in part; crowded links get fewer. */
        promising |= 4 * growth.box.at.count > (size_t)members->cells;
        if (!promising && trial >= (all > CROWDED * (size_t)members->cells ? 1 : 3))
            break;
        struct pattern_grid *better = faces > best ? box_orient(&growth.box, left) : NULL;
        if (better) {
            grid_release(grid);
            grid = better;
            best = faces;
        }
    }
    grid_release(members);
    free(growth.placed);
    free(growth.votes);
    free(growth.filled.items);
    free(growth.box.at.items);
    return grid;
}
