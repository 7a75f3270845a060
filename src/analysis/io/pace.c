/* Learns what each kind of request usually costs in a run, and sets every node against that. */
#include "analysis/io/pace.h"

#include "base/hash.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* The usual cost is what this share of the work got, or better. Below a half, so that one slow node
 * of two, or one slow checkpoint of two, does not set it. */
static const double usual_quantile = 0.4;

/* Requests of one kind that one node began in one bin. */
struct io_pace_cell {
    uint64_t kind;
    uint32_t node;
    double from, to;
    double work, seconds, bytes_written;
};

void io_pace_begin(struct io_pace *pace, const struct profile *profile)
{
    const struct io_profile *io = profile_io(profile);
    struct time_axis axis = time_axis_fine(profile);
    *pace = (struct io_pace){
        .axis = axis,
        .bins = xcalloc(profile->nodes.count * axis.bins, sizeof(struct io_pace_bin)),
        .profile = profile,
        .io = io,
        .unflushed = xcalloc(io->uses.count, sizeof(uint64_t)),
    };
}

static uint64_t size_of(struct io_pace *pace, const struct io_event *event)
{
    uint64_t *unflushed = &pace->unflushed[event->use], bytes = event->sum.bytes;
    if (event->op == IO_WRITE) {
        *unflushed += bytes;
    } else if (event->op == IO_FLUSH || event->op == IO_CLOSE) {
        bytes = *unflushed;
        *unflushed = 0;
    }
    return bytes / event->sum.count;
}

void io_pace_add(struct io_pace *pace, const struct io_event *event)
{
    const struct io_use *use = &pace->io->uses.items[event->use];
    const struct io_file *file = &pace->io->files.items[use->file];
    /* A standard stream that is no file goes at the pace of whoever is at its other end. */
    bool is_stream = file->path[0] != '/' && file->kinds & ~(1U << IO_FILE | 1U << IO_OTHERS);
    if (!io_layer_is_lowest(file->layer) || is_stream || !event->sum.count ||
        event->flags & IO_GATHERED)
        return;
    uint64_t size = size_of(pace, event);
    uint64_t kind = hash_combine((uintptr_t)file->mount,
                                 size_bucket(size) << 16 | event->op << 8 | file->layer);
    uint32_t node = pace->profile->ranks[use->rank].node;
    double from = (double)event->from / 1e9, to = (double)event->to / 1e9;
    uint32_t at = index_add(&pace->index, kind,
                            (uint64_t)node << 32 | time_axis_bin(&pace->axis, from), NULL);
    if (at >= pace->cells.count)
        VEC_PUSH(&pace->cells, (struct io_pace_cell){kind, node, from, to});
    struct io_pace_cell *cell = &pace->cells.items[at];
    cell->from = from < cell->from ? from : cell->from;
    cell->to = to > cell->to ? to : cell->to;
    cell->work += (double)event->sum.count * (double)(size ? size : 1);
    cell->seconds += seconds_of(event->sum.ns);
    cell->bytes_written += event->op == IO_WRITE ? (double)event->sum.bytes : 0;
}

static int by_kind_and_cost(const void *left, const void *right)
{
    const struct io_pace_cell *a = left, *b = right;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind)
                              : COMPARE(a->seconds / a->work, b->seconds / b->work);
}

/* The cells are of one kind, the cheapest first. */
static double usual_cost(const struct io_pace_cell *cells, size_t count)
{
    double work = 0;
    for (size_t i = 0; i < count; i++)
        work += cells[i].work;
    double left = usual_quantile * work;
    size_t at = 0;
    while (at + 1 < count && (left -= cells[at].work) > 0)
        at++;
    /* A trace with coarse times gives many requests no duration at all. */
    while (at + 1 < count && cells[at].seconds == 0)
        at++;
    return cells[at].seconds / cells[at].work;
}

static void spread_cell(struct io_pace *pace, const struct io_pace_cell *cell, double cost)
{
    struct io_pace_bin *bins = io_pace_of(pace, cell->node);
    uint32_t last = time_axis_bin(&pace->axis, cell->to);
    for (uint32_t bin = time_axis_bin(&pace->axis, cell->from); bin <= last; bin++) {
        double share = time_axis_share(&pace->axis, bin, cell->from, cell->to);
        bins[bin].actual += share * cell->seconds;
        bins[bin].usual += share * cell->work * cost;
        bins[bin].bytes_written += share * cell->bytes_written;
    }
}

void io_pace_end(struct io_pace *pace)
{
    struct io_pace_cell *cells = pace->cells.items;
    vec_sort(cells, pace->cells.count, sizeof *cells, by_kind_and_cost);
    for (size_t first = 0, end = 0; first < pace->cells.count; first = end) {
        while (end < pace->cells.count && cells[end].kind == cells[first].kind)
            end++;
        double cost = usual_cost(&cells[first], end - first);
        for (size_t i = first; i < end; i++)
            spread_cell(pace, &cells[i], cost);
    }
    free(cells);
    free(pace->unflushed);
    index_clear(&pace->index);
}
