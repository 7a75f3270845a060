/* Turns a grown box into the grid that its program most likely has in mind. */
#include "analysis/pattern/embed.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLED_LINES = 256
};

static const double WEAK_CUT = 0.5;

/* A cell of the box is the sum of one step of each axis. */
struct axis {
    int32_t length;
    int32_t *steps;
    double distance; /* between the numbers of neighbouring ranks */
};

struct frame_of_axes {
    const struct box *box;
    const struct remainder *left;
    int count;
    struct axis axes[BOX_MAX_AXES];
};

/* The `index`th cell, last axis fastest, among those at step 0 of the axes in the mask `fixed`. */
static int32_t box_cell(const struct frame_of_axes *frame, unsigned fixed, size_t index)
{
    int32_t cell = 0;
    for (int i = BOX_MAX_AXES - 1; i >= 0; i--) {
        if (i >= frame->count || fixed >> i & 1)
            continue;
        cell += frame->axes[i].steps[index % (size_t)frame->axes[i].length];
        index /= (size_t)frame->axes[i].length;
    }
    return cell;
}

struct cut {
    double bytes, rank, distance; /* means, of the ranks on the first side */
};

/* Between two steps, along every line that crosses the axes in `fixed`. */
static struct cut measure_cut(const struct frame_of_axes *frame, unsigned fixed, int32_t from,
                              int32_t to)
{
    size_t lines = frame->box->at.count;
    for (int i = 0; i < frame->count; i++)
        lines /= fixed >> i & 1 ? (size_t)frame->axes[i].length : 1;
    struct cut cut = {0};
    size_t count = sample_size(lines, SAMPLED_LINES);
    for (size_t i = 0; i < count; i++) {
        const int32_t *line =
            frame->box->at.items + box_cell(frame, fixed, sample_at(lines, SAMPLED_LINES, i));
        cut.bytes += remainder_both_ways(frame->left, line[from], line[to]) / (double)count;
        cut.rank += line[from] / (double)count;
        cut.distance += abs(line[from] - line[to]) / (double)count;
    }
    return cut;
}

static double bytes_across(const struct frame_of_axes *frame, int axis, int32_t from, int32_t to)
{
    const int32_t *steps = frame->axes[axis].steps;
    return measure_cut(frame, 1U << axis, steps[from], steps[to]).bytes;
}

/* Two axes of 2 are the same links as a ring of 4. In a ring they weigh the same, and its opposite
 * ranks are no neighbours. Returns 0 for a perfect ring. */
static double unlike_a_ring(const struct frame_of_axes *frame, int a, int b)
{
    double first = bytes_across(frame, a, 0, 1), second = bytes_across(frame, b, 0, 1);
    int32_t opposite = frame->axes[a].steps[1] + frame->axes[b].steps[1];
    double diagonal = measure_cut(frame, 1U << a | 1U << b, 0, opposite).bytes;
    return (fabs(first - second) + 5 * diagonal) / fmax(fmax(first, second), 1e-30);
}

static bool has_ring(const struct frame_of_axes *frame)
{
    for (int i = 0; i < frame->count; i++) {
        int32_t last = frame->axes[i].length - 1;
        if (last > 1 && bytes_across(frame, i, last, 0) > WEAK_CUT * bytes_across(frame, i, 0, 1))
            return true;
    }
    return false;
}

static bool join_a_ring(struct frame_of_axes *frame)
{
    double least = frame->count > GRID_MAX_AXES           ? INFINITY
                   : frame->count == GRID_MAX_AXES        ? 0.2
                   : frame->count == 3 && has_ring(frame) ? 0.05
                                                          : 0;
    int first = -1, second = -1;
    for (int a = 0; a < frame->count; a++) {
        for (int b = a + 1; b < frame->count && frame->axes[a].length == 2; b++) {
            double unlike = frame->axes[b].length == 2 ? unlike_a_ring(frame, a, b) : INFINITY;
            if (unlike < least) {
                least = unlike;
                first = a;
                second = b;
            }
        }
    }
    if (first < 0)
        return false;
    struct axis *ring = &frame->axes[first], *other = &frame->axes[second];
    ring->length = 4;
    ring->steps = xrealloc(ring->steps, 4, sizeof *ring->steps);
    ring->steps[2] = ring->steps[1] + other->steps[1];
    ring->steps[3] = other->steps[1];
    free(other->steps);
    *other = frame->axes[--frame->count];
    return true;
}

/* An axis starts after its weak cut if it has one, else at its lowest ranks; and ranks ascend. */
static void turn_axis(struct frame_of_axes *frame, int index)
{
    struct axis *axis = &frame->axes[index];
    int32_t length = axis->length, weakest = length - 1, lowest = 0;
    struct cut *cuts = xcalloc((size_t)length, sizeof *cuts);
    double mean_bytes = 0;
    for (int32_t i = 0; i < length; i++) {
        cuts[i] = measure_cut(frame, 1U << index, axis->steps[i], axis->steps[(i + 1) % length]);
        mean_bytes += cuts[i].bytes / length;
    }
    for (int32_t i = 0; i < length; i++) {
        weakest = cuts[i].bytes < cuts[weakest].bytes ? i : weakest;
        lowest = cuts[i].rank < cuts[lowest].rank ? i : lowest;
    }
    bool open = cuts[weakest].bytes < WEAK_CUT * mean_bytes;
    int32_t start = open ? (weakest + 1) % length : lowest, last = (start + length - 1) % length;
    bool backward = cuts[last].rank < cuts[open ? start : (start + 1) % length].rank;
    if (open && backward)
        start = last;

    int32_t *steps = xcalloc((size_t)length, sizeof *steps);
    for (int32_t i = 0; i < length; i++) {
        steps[i] = axis->steps[(start + (backward ? length - i : i)) % length];
        axis->distance += open && i == weakest ? 0 : cuts[i].distance / (length - open);
    }
    free(axis->steps);
    axis->steps = steps;
    free(cuts);
}

static int compare_axes(const void *left, const void *right)
{
    const struct axis *a = left, *b = right;
    return a->distance != b->distance ? COMPARE(b->distance, a->distance)
                                      : COMPARE(a->steps[1], b->steps[1]);
}

static struct pattern_grid *lay_out(struct frame_of_axes *frame)
{
    for (int i = 0; i < frame->count; i++)
        turn_axis(frame, i);
    vec_sort(frame->axes, (size_t)frame->count, sizeof *frame->axes, compare_axes);
    int32_t dims[GRID_MAX_AXES], *rank_at = xcalloc(frame->box->at.count, sizeof *rank_at);
    for (int i = 0; i < frame->count; i++)
        dims[i] = frame->axes[i].length;
    for (size_t cell = 0; cell < frame->box->at.count; cell++)
        rank_at[cell] = frame->box->at.items[box_cell(frame, 0, cell)];
    return grid_create(frame->left->graph->ranks, frame->count, dims, rank_at);
}

struct pattern_grid *box_orient(const struct box *box, const struct remainder *left)
{
    struct frame_of_axes frame = {box, left, box->axes};
    int32_t stride = 1;
    for (int i = box->axes - 1; i >= 0; stride *= box->dims[i--]) {
        struct axis *axis = &frame.axes[i];
        axis->length = box->dims[i];
        axis->steps = xcalloc((size_t)axis->length, sizeof *axis->steps);
        for (int32_t step = 0; step < axis->length; step++)
            axis->steps[step] = step * stride;
    }
    while (join_a_ring(&frame))
        continue;
    struct pattern_grid *grid = frame.count <= GRID_MAX_AXES ? lay_out(&frame) : NULL;
    for (int i = 0; i < frame.count; i++)
        free(frame.axes[i].steps);
    return grid;
}
