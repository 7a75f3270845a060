/* Keeps the running counters as the Darshan-LDMS connector does. */
#include "report/connector/counters.h"

#include "profile/io.h"

static unsigned call_kind(enum io_layer layer, uint32_t flags)
{
    if (layer != IO_MPIIO)
        return 0;
    return flags & IO_NONBLOCKING ? 3 : flags & IO_SPLIT ? 2 : flags & IO_COLLECTIVE ? 1 : 0;
}

static void add_data(struct running_counters *counters, enum io_layer layer,
                     const struct io_fold_row *operations)
{
    bool wrote = operations->op == IO_WRITE;
    uint64_t count = operations->count;
    counters->switches += counters->has_moved && counters->last_wrote != wrote;
    counters->has_moved = true;
    counters->last_wrote = wrote;
    counters->calls[wrote][call_kind(layer, operations->flags)] += count;
    counters->ns[wrote] += operations->ns;
    if (operations->max_byte >= counters->end[wrote] && operations->max_byte < INT64_MAX)
        counters->end[wrote] = operations->max_byte + 1;
    counters->point_selections += operations->flags & IO_POINTS ? count : 0;
    counters->regular_slabs += operations->flags & IO_REGULAR_SLAB ? count : 0;
    counters->irregular_slabs += operations->flags & IO_IRREGULAR_SLAB ? count : 0;
}

void counters_add(struct running_counters *counters, enum io_layer layer,
                  const struct io_fold_row *operations)
{
    if (operations->flags & IO_FAILED)
        return;
    if (io_moves_data(operations->op)) {
        add_data(counters, layer, operations);
    } else if (operations->op == IO_FLUSH) {
        counters->flushes += operations->count;
        counters->ns[true] += operations->ns;
    } else {
        counters->opens += operations->op == IO_OPEN ? operations->count : 0;
        counters->closes += operations->op == IO_CLOSE ? operations->count : 0;
        counters->metadata_ns += operations->ns;
    }
}

bool counters_has_message(enum io_layer layer, const struct io_event_row *event)
{
    return !(event->flags & IO_FAILED) &&
           (event->op <= IO_WRITE || (event->op == IO_FLUSH && layer == IO_STDIO));
}

static const char *module_of(const struct io_file_row *file)
{
    static const char *const modules[IO_LAYERS] = {"POSIX", "STDIO", "MPIIO", "H5F"};
    return file->kind == IO_DATASET ? "H5D" : modules[file->layer];
}

/* An fflush goes out as a write of no bytes, which raises `flushes` and not `cnt`. */
static void describe_data(const struct running_counters *counters, const struct io_file_row *file,
                          const struct io_event_row *event, struct connector_message *message)
{
    bool wrote = event->op != IO_READ;
    message->op = wrote ? "write" : "read";
    message->cnt = (int64_t)counters->calls[wrote][call_kind(file->layer, event->flags)];
    message->total = (int64_t)counters->ns[wrote];
    message->len = event->op == IO_FLUSH ? 0 : (int64_t)event->length;
    if (file->layer != IO_HDF5)
        message->off = event->offset;
    if (io_layer_is_lowest(file->layer))
        message->max_byte = counters->end[wrote] ? counters->end[wrote] - 1 : 0;
    if (file->layer != IO_STDIO)
        message->switches = (int64_t)counters->switches;
    else if (wrote)
        message->flushes = (int64_t)counters->flushes;
    if (file->kind == IO_DATASET) {
        message->pt_sel = (int64_t)counters->point_selections;
        message->reg_hslab = (int64_t)counters->regular_slabs;
        message->irreg_hslab = (int64_t)counters->irregular_slabs;
        message->ndims = file->ndims;
        message->npoints = file->points;
    }
}

void counters_describe(const struct running_counters *counters, const struct io_file_row *file,
                       const struct io_event_row *event, struct connector_message *message)
{
    message->names_file = event->op == IO_OPEN;
    message->module = module_of(file);
    message->max_byte = message->switches = message->off = message->len = -1;
    message->pt_sel = message->reg_hslab = message->irreg_hslab = -1;
    message->ndims = message->npoints = -1;
    message->dur = (int64_t)event->ns;
    message->timestamp = (int64_t)((uint64_t)event->began + event->ns);
    bool has_flushes = file->layer == IO_HDF5 || (file->layer == IO_STDIO && event->op == IO_CLOSE);
    message->flushes = has_flushes ? (int64_t)counters->flushes : -1;
    if (event->op == IO_OPEN || event->op == IO_CLOSE) {
        message->op = io_op_name(event->op);
        message->cnt = (int64_t)(event->op == IO_OPEN ? counters->opens : counters->closes);
        message->total = (int64_t)counters->metadata_ns;
    } else {
        describe_data(counters, file, event, message);
    }
}
