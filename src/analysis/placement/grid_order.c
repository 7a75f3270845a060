/* Lists a grid cell by cell. Cells that the grid's edge cuts short follow the whole ones, in a
 * region for each set of axes along which they are short. */
#include "analysis/placement/grid_order.h"

#include "analysis/placement/rank_order.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/vec.h"

#include <stdlib.h>
#include <string.h>

enum {
    AXES = ORDER_MAX_AXES
};

int extents_parse(const char *text, struct extents *extents, struct error *err)
{
    *extents = (struct extents){0};
    uint64_t product = 1;
    for (const char *at = text;; at++) {
        uint64_t length;
        if (!number_take_digits(&at, UINT32_MAX, &length) || !length || (*at && !strchr(",x", *at)))
            return error_set(err, "\"%s\" is not a list of positive sizes such as 4,4,6", text);
        if (extents->count == AXES)
            return error_set(err, "\"%s\" has more than %d dimensions", text, AXES);
        if ((product *= length) > LIMIT_RANKS)
            return error_set(err, "\"%s\" makes more than %d ranks", text, LIMIT_RANKS);
        extents->lengths[extents->count++] = (int32_t)length;
        if (!*at)
            return 0;
    }
}

struct region {
    const struct grid_order *order;
    int axes;
    int32_t origin[AXES], extent[AXES], cells[AXES], stride[AXES];
    VEC(int32_t) ranks;
};

/* The cell's place on a Hilbert curve, by Skilling's method, over the axes with several cells. */
static unsigned __int128 hilbert_key(const struct region *region, const int32_t *position)
{
    uint32_t x[AXES] = {0}, top = 1;
    int count = 0;
    for (int axis = 0; axis < region->axes; axis++) {
        if (region->cells[axis] > 1)
            x[count++] = position[axis];
        while (2 * top < (uint32_t)region->cells[axis])
            top *= 2;
    }
    for (uint32_t bit = top; bit > 1; bit /= 2) {
        for (int i = 0; i < count; i++) {
            uint32_t change = x[i] & bit ? bit - 1 : (x[0] ^ x[i]) & (bit - 1);
            if (!(x[i] & bit))
                x[i] ^= change;
            x[0] ^= change;
        }
    }
    unsigned __int128 key = 0;
    for (uint32_t bit = top; bit; bit /= 2) {
        for (int i = 0; i < count; i++)
            key = key << 1 | ((key & 1) ^ !!(x[i] & bit));
    }
    return key;
}

/* The first axis varies fastest. In a snake, an axis runs backward on every other of its passes. */
static void locate(const struct region *region, int32_t number, int32_t *position)
{
    for (int axis = 0; axis < region->axes; axis++) {
        int32_t cells = region->cells[axis], at = number % cells;
        number /= cells;
        position[axis] = region->order->walk == WALK_SNAKE && number % 2 ? cells - 1 - at : at;
    }
}

static void list_cell(struct region *region, const int32_t *position, int depth, int32_t rank)
{
    if (depth == region->axes) {
        if (!region->order->ranks || rank < region->order->ranks)
            VEC_PUSH(&region->ranks, rank);
        return;
    }
    int axis = region->order->row_major ? depth : region->axes - 1 - depth;
    int32_t start = region->origin[axis] + position[axis] * region->extent[axis];
    for (int32_t i = 0; i < region->extent[axis]; i++)
        list_cell(region, position, depth + 1, rank + (start + i) * region->stride[axis]);
}

struct visit {
    unsigned __int128 key;
    int32_t number;
};

static int by_key(const void *left, const void *right)
{
    return COMPARE(((const struct visit *)left)->key, ((const struct visit *)right)->key);
}

static void list_region(struct region *region)
{
    int32_t count = 1, position[AXES] = {0};
    for (int axis = 0; axis < region->axes; axis++)
        count *= region->cells[axis];
    struct visit *visits = NULL;
    if (region->order->walk == WALK_HILBERT) {
        visits = xcalloc(count, sizeof *visits);
        for (int32_t i = 0; i < count; i++) {
            locate(region, i, position);
            visits[i] = (struct visit){hilbert_key(region, position), i};
        }
        vec_sort(visits, count, sizeof *visits, by_key);
    }
    for (int32_t i = 0; i < count; i++) {
        locate(region, visits ? visits[i].number : i, position);
        list_cell(region, position, 0, 0);
    }
    free(visits);
}

/* `partial` has a bit for each axis along which the cells are short. */
static struct region region_of(const struct grid_order *order, unsigned partial)
{
    struct region region = {.order = order, .axes = order->grid.count};
    int padding = order->grid.count - order->cell.count;
    for (int32_t i = 0, stride = 1; i < region.axes; i++) {
        int axis = order->row_major ? region.axes - 1 - i : i;
        int32_t length = order->grid.lengths[axis];
        int32_t cell = axis < padding ? 1 : order->cell.lengths[axis - padding];
        bool cut = partial >> axis & 1;
        region.origin[axis] = cut ? length - length % cell : 0;
        region.extent[axis] = cut ? length % cell : cell;
        region.cells[axis] = cut ? length % cell > 0 : length / cell;
        region.stride[axis] = stride;
        stride *= length;
    }
    return region;
}

static void write_extents(const char *flag, const struct extents *extents, struct buffer *out)
{
    for (int i = 0; i < extents->count; i++)
        buffer_printf(out, "%s%d", i ? "," : flag, extents->lengths[i]);
}

static void write_command(const struct grid_order *order, struct buffer *out)
{
    buffer_printf(out, "# grid_order -%c -%c", order->row_major ? 'R' : 'C', (char)order->walk);
    if (order->ranks)
        buffer_printf(out, " -m %d", order->ranks);
    if (order->per_line)
        buffer_printf(out, " -n %d", order->per_line);
    write_extents(" -c ", &order->cell, out);
    write_extents(" -g ", &order->grid, out);
    buffer_printf(out, "\n");
}

/* Returns how many ranks the region has. */
static int32_t write_region(const struct grid_order *order, int number, unsigned partial,
                            int32_t before, struct buffer *out)
{
    struct region region = region_of(order, partial);
    list_region(&region);
    int32_t count = (int32_t)region.ranks.count, per_line = order->per_line ? order->per_line : 1;
    for (int i = 0; !order->per_line && i < order->cell.count; i++)
        per_line *= order->cell.lengths[i];
    if (count) {
        buffer_printf(out, "# Region %d:", number);
        for (int axis = 0; axis < region.axes; axis++)
            buffer_printf(out, "%c%u", axis ? ',' : ' ', partial >> axis & 1);
        buffer_printf(out, " (%d..%d)\n", before, before + count - 1);
    }
    for (int32_t at = 0; at < count; at += per_line)
        rank_order_line(region.ranks.items + at, count - at < per_line ? count - at : per_line,
                        out);
    free(region.ranks.items);
    return count;
}

void grid_order_write(const struct grid_order *order, struct buffer *out)
{
    write_command(order, out);
    int number = 0;
    int32_t written = 0;
    for (int short_axes = 0; short_axes <= order->grid.count; short_axes++) {
        for (unsigned partial = 0; partial < 1U << order->grid.count; partial++) {
            if (__builtin_popcount(partial) == short_axes)
                written += write_region(order, number++, partial, written, out);
        }
    }
}
