/* Sorts reads and writes by size and order, and finds bytes that were read again. */
#include "analysis/io/access.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    MOST_SPANS = 64 /* of a use; more are joined, which can only hide a reread */
};

struct io_coverage {
    struct spans spans;
    uint64_t bytes; /* of the reads that are in `spans` */
};

struct io_cursor {
    int64_t start, end;
    int64_t steps[2]; /* between the last starts, the latest first */
    unsigned requests;
};

const char *io_order_name(enum io_order order)
{
    static const char *const names[IO_ORDERS] = {"sequential", "strided", "random"};
    return names[order];
}

const char *io_access_pattern(const struct io_access *access)
{
    enum io_order most = 0;
    for (enum io_order order = 0; order < IO_ORDERS; order++)
        if (access->orders[order].count > access->orders[most].count)
            most = order;
    return access->orders[most].count ? io_order_name(most) : NULL;
}

void io_accesses_begin(struct io_accesses *accesses, const struct io_profile *io)
{
    *accesses = (struct io_accesses){
        .io = io,
        .uses = xcalloc(io->uses.count, sizeof(struct io_access)),
        .files = xcalloc(io->files.count, sizeof(struct io_access)),
        .coverage = xcalloc(io->uses.count, sizeof(struct io_coverage)),
    };
}

static void cover(struct io_coverage *coverage, struct span span)
{
    coverage->bytes += (uint64_t)span_length(span);
    spans_add(&coverage->spans, span);
    if (coverage->spans.list.count > MOST_SPANS)
        spans_add(&coverage->spans,
                  span_hull(coverage->spans.list.items[0], coverage->spans.list.items[MOST_SPANS]));
}

/* IO_ORDERS for a first request, and for a first jump, which may yet prove a stride. */
static enum io_order advance(struct io_cursor *cursor, struct span span)
{
    int64_t step = span.from - cursor->start;
    enum io_order order = IO_ORDERS;
    if (cursor->requests >= 1 && span.from == cursor->end)
        order = IO_SEQUENTIAL;
    else if (cursor->requests >= 2)
        order = step == cursor->steps[0] || step == cursor->steps[1] ? IO_STRIDED : IO_RANDOM;
    *cursor = (struct io_cursor){
        span.from, span.to, {step, cursor->steps[0]}, cursor->requests + (cursor->requests < 2)};
    return order;
}

static struct io_cursor *cursor_for(struct io_accesses *accesses, const struct io_event *event)
{
    uint64_t what = (uint64_t)event->target << 1 | (event->op == IO_WRITE);
    uint64_t who = (uint64_t)event->process << 32 | event->thread;
    uint32_t at = index_add(&accesses->cursor_index, what, who, NULL);
    if (at >= accesses->cursors.count)
        VEC_EXTEND(&accesses->cursors, at + 1);
    return &accesses->cursors.items[at];
}

void io_accesses_add(struct io_accesses *accesses, const struct io_event *event)
{
    if (!io_moves_data(event->op) || event->flags & IO_FAILED || !event->sum.count)
        return;
    const struct io_profile *io = accesses->io;
    enum io_layer layer = io->files.items[io->uses.items[event->use].file].layer;
    struct io_access *access = &accesses->uses[event->use];
    uint64_t bytes = event->sum.bytes;
    if (bytes / event->sum.count < IO_SMALL_BYTES)
        io_sum_add(&access->small, event->sum);
    if (event->folded)
        return;
    (event->op == IO_READ ? accesses->read_sizes
                          : accesses->write_sizes)[layer][size_bucket(bytes)]++;
    if (event->offset < 0 || !bytes)
        return;

    struct span span = {event->offset, event->offset + (int64_t)bytes};
    enum io_order order = advance(cursor_for(accesses, event), span);
    if (order != IO_ORDERS)
        io_sum_add(&access->orders[order], event->sum);
    /* Higher up, a view or a selection has holes, so offset and length are no range of bytes. */
    if (event->op == IO_READ && io_layer_is_lowest(layer))
        cover(&accesses->coverage[event->use], span);
}

void io_accesses_end(struct io_accesses *accesses)
{
    const struct io_profile *io = accesses->io;
    for (size_t i = 0; i < io->uses.count; i++) {
        struct io_access *use = &accesses->uses[i];
        struct io_access *file = &accesses->files[io->uses.items[i].file];
        struct io_coverage *coverage = &accesses->coverage[i];

        /* Reading a range again is no reread if it has been written meanwhile. */
        uint64_t distinct = (uint64_t)spans_overlap(&coverage->spans, (struct span){0, INT64_MAX});
        uint64_t written = io->files.items[io->uses.items[i].file].counts.ops[IO_WRITE].bytes;
        uint64_t fresh = distinct > written ? distinct : written;
        use->reread_bytes = coverage->bytes > fresh ? coverage->bytes - fresh : 0;
        free(coverage->spans.list.items);

        file->reread_bytes += use->reread_bytes;
        io_sum_add(&file->small, use->small);
        for (int order = 0; order < IO_ORDERS; order++)
            io_sum_add(&file->orders[order], use->orders[order]);
    }
    free(accesses->coverage);
    free(accesses->cursors.items);
    index_clear(&accesses->cursor_index);
}

void io_accesses_clear(struct io_accesses *accesses)
{
    free(accesses->uses);
    free(accesses->files);
}
