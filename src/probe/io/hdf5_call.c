/* What calls of HDF5 did, in terms of files, datasets and selections. */
#include "probe/io/hdf5_call.h"

#include "base/hash.h"
#include "probe/io/event.h"
#include "probe/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* HDF5's own constants, the same in every version since 1.10. */
enum {
    TYPE_DATASET = 5,
    LAST_SPECIAL_SPACE = 2, /* H5S_ALL, H5S_BLOCK and H5S_PLIST are no handles */
    SELECTION_POINTS = 1,
    SELECTION_HYPERSLABS = 2,
    TRANSFER_COLLECTIVE = 1,
};

enum {
    LONGEST_DATASET_NAME = 1024,
    NOT_RECORDED = 1, /* in the table of handles, which cannot hold 0 */
};

static int64_t absent(void)
{
    return -1;
}

void *hdf5_begin(struct hdf5_call *call, unsigned slot, const char *name, const void *caller,
                 const void *frame)
{
    static bool said;
    *call = (struct hdf5_call){hdf5_for(caller)};
    void *next = hdf5_function(call->hdf5, slot, name);
    struct io_thread *io = next ? io_thread() : NULL;
    if (io && !call->hdf5->readable) {
        segment_gap(&said, "hdf5", "the program's HDF5 is older than 1.10");
    } else if (io && (uintptr_t)frame >= (uintptr_t)io->hdf5_frame) { /* else it is a nested call */
        io->hdf5_frame = frame;
        io->last_opened = 0;
        call->io = io;
        call->began = probe_now();
    }
    return next ? next : (void *)absent;
}

bool hdf5_end(struct hdf5_call *call)
{
    if (!call->io)
        return false;
    call->ended = probe_now();
    call->error = errno;
    return true;
}

void hdf5_leave(struct hdf5_call *call)
{
    call->io->hdf5_frame = NULL;
    errno = call->error;
}

static void add(const struct hdf5_call *call, uint32_t file, enum io_op op, bool failed)
{
    event_add(call->io,
              (struct operation){file, op, failed ? IO_FAILED : 0, call->began, call->ended, -1});
}

static uint32_t as_file(const void *value)
{
    return (uintptr_t)value == NOT_RECORDED ? 0 : (uint32_t)(uintptr_t)value;
}

static void remember(const struct hdf5_call *call, const void *owner, uint64_t key, uint32_t file)
{
    io_handle_put(call->io->process, owner, key, (void *)(uintptr_t)(file ? file : NOT_RECORDED));
}

static void *recall(const struct hdf5_call *call, hid object)
{
    return io_handle_find(call->io->process, call->hdf5->identity, (uint64_t)object);
}

/* HDF5 gives a file's name as it was typed, and the working folder may have changed since. So
 * files are remembered by that name too, under an owner of their own. */
static const char typed_names;

void hdf5_file_opened(struct hdf5_call *call, const char *path, hid file)
{
    if (!path || !*path)
        return;
    uint32_t record = file_opened_above(call->io, IO_HDF5, path);
    if (file >= 0) {
        remember(call, call->hdf5->identity, (uint64_t)file, record);
        remember(call, &typed_names, hash_text(path), record);
    }
    add(call, record, IO_OPEN, file < 0);
}

static uint32_t file_holding(const struct hdf5_call *call, hid object)
{
    char path[PATH_MAX];
    if (call->hdf5->H5Fget_name(object, path, sizeof path) <= 0)
        return 0;
    path[sizeof path - 1] = '\0';
    const void *known = io_handle_find(call->io->process, &typed_names, hash_text(path));
    return known ? as_file(known) : file_at_path(call->io, IO_HDF5, AT_FDCWD, path);
}

struct shape {
    int ndims;
    uint64_t points, element_bytes;
    uint64_t dimensions[LIVE_IO_MOST_DIMENSIONS];
};

static void ask_shape(const struct hdf5 *hdf5, hid dataset, struct shape *shape)
{
    *shape = (struct shape){0};
    hid type = hdf5->H5Dget_type(dataset), space = hdf5->H5Dget_space(dataset);
    if (type >= 0) {
        shape->element_bytes = hdf5->H5Tget_size(type);
        hdf5->H5Tclose(type);
    }
    if (space >= 0) {
        int ndims = hdf5->H5Sget_simple_extent_dims(space, shape->dimensions, NULL);
        int64_t points = hdf5->H5Sget_simple_extent_npoints(space);
        shape->ndims = ndims > 0 ? ndims : 0;
        shape->points = points > 0 ? (uint64_t)points : 0;
        hdf5->H5Sclose(space);
    }
}

static void keep_shape(const struct hdf5_call *call, uint32_t file, hid dataset)
{
    if (!file || file_is_unnamed(call->io, file))
        return;
    struct shape shape;
    ask_shape(call->hdf5, dataset, &shape);
    struct live_io_file *record = file_record(call->io, file);
    struct live_io_shape *live = record->shape ? io_record(call->io, record->shape) : NULL;
    size_t bytes = (size_t)shape.ndims * sizeof shape.dimensions[0];
    if (!live || live->ndims != (uint32_t)shape.ndims)
        live = io_detail(call->io->process, sizeof *live + bytes, true);
    if (live) {
        live->file = file;
        live->ndims = (uint32_t)shape.ndims;
        live->element_bytes = shape.element_bytes;
        memcpy(live->dimensions, shape.dimensions, bytes);
        segment_publish(&live->record, LIVE_IO_SHAPE);
    }
    __atomic_store_n(&record->shape, segment_offset(live), __ATOMIC_RELEASE);
}

/* For a dataset that was not opened by name, HDF5 would search the whole file for one, which is
 * slow and may be collective. So it is not asked. */
static uint32_t learn_dataset(const struct hdf5_call *call, hid dataset, bool by_name)
{
    uint32_t file = file_holding(call, dataset);
    if (file && !file_is_unnamed(call->io, file)) {
        char name[LONGEST_DATASET_NAME];
        bool named = by_name && call->hdf5->H5Iget_name(dataset, name, sizeof name) > 0;
        name[sizeof name - 1] = '\0';
        const char *path = file_record(call->io, file)->names;
        file = named ? file_named(call->io, (struct file_name){IO_HDF5, IO_DATASET, path, name})
                     : file_nameless_dataset(call->io, path);
        keep_shape(call, file, dataset);
    }
    remember(call, call->hdf5->identity, (uint64_t)dataset, file);
    return file;
}

static uint32_t dataset_file(const struct hdf5_call *call, hid dataset, bool failed)
{
    const void *known = recall(call, dataset);
    return known || failed ? as_file(known) : learn_dataset(call, dataset, false);
}

void hdf5_object_opened(struct hdf5_call *call, hid object)
{
    if (object >= 0 && call->hdf5->H5Iget_type(object) == TYPE_DATASET)
        add(call, learn_dataset(call, object, true), IO_OPEN, false);
}

/* h5py writes a dataset first and names it afterwards. This then counts as its opening. */
void hdf5_object_linked(struct hdf5_call *call, hid object)
{
    uint32_t before = as_file(recall(call, object));
    if (before && file_record(call->io, before)->hash) /* only those with a name have one */
        return;
    hdf5_object_opened(call, object);
    if (before && !file_is_unnamed(call->io, before))
        __atomic_store_n(&file_record(call->io, before)->linked, as_file(recall(call, object)),
                         __ATOMIC_RELEASE);
}

void hdf5_closed(struct hdf5_call *call, hid object)
{
    void *known = io_handle_take(call->io->process, call->hdf5->identity, (uint64_t)object);
    add(call, as_file(known), IO_CLOSE, false);
}

void hdf5_flushed(struct hdf5_call *call, hid object, bool whole_file, bool failed)
{
    bool ask = whole_file && !failed;
    add(call, ask ? file_holding(call, object) : dataset_file(call, object, failed), IO_FLUSH,
        failed);
}

void hdf5_resized(struct hdf5_call *call, hid dataset, bool failed)
{
    uint32_t file = dataset_file(call, dataset, failed);
    if (!failed)
        keep_shape(call, file, dataset);
    add(call, file, IO_META, failed);
}

/* The index of the first point of the selection's bounding box, or -1. */
static int64_t first_point(const struct hdf5 *hdf5, hid space)
{
    uint64_t dimensions[LIVE_IO_MOST_DIMENSIONS];
    uint64_t first[LIVE_IO_MOST_DIMENSIONS], last[LIVE_IO_MOST_DIMENSIONS], index = 0;
    int ndims = hdf5->H5Sget_simple_extent_dims(space, dimensions, NULL);
    if (ndims < 0 || (ndims > 0 && hdf5->H5Sget_select_bounds(space, first, last) < 0))
        return -1;
    for (int i = 0; i < ndims; i++)
        index = index * dimensions[i] + first[i];
    return (int64_t)index;
}

static uint32_t selection_flag(const struct hdf5 *hdf5, hid space)
{
    int type = hdf5->H5Sget_select_type(space);
    if (type == SELECTION_HYPERSLABS && hdf5->H5Sis_regular_hyperslab(space) <= 0)
        return IO_IRREGULAR_SLAB;
    return type == SELECTION_POINTS ? IO_POINTS : IO_REGULAR_SLAB;
}

static void describe_selection(const struct hdf5_call *call, hid dataset, hid space,
                               struct operation *operation)
{
    const struct hdf5 *hdf5 = call->hdf5;
    uint32_t kept = file_record(call->io, operation->file)->shape;
    struct shape shape;
    if (kept && space > LAST_SPECIAL_SPACE)
        shape.element_bytes = ((struct live_io_shape *)io_record(call->io, kept))->element_bytes;
    else
        ask_shape(hdf5, dataset, &shape);

    if (space <= LAST_SPECIAL_SPACE) {
        operation->flags |= IO_REGULAR_SLAB;
        operation->offset = 0;
        operation->length = shape.points * shape.element_bytes;
        return;
    }
    int64_t points = hdf5->H5Sget_select_npoints(space);
    if (points <= 0)
        return;
    int64_t first = first_point(hdf5, space);
    operation->flags |= selection_flag(hdf5, space);
    operation->offset = first < 0 ? -1 : (int64_t)((uint64_t)first * shape.element_bytes);
    operation->length = (uint64_t)points * shape.element_bytes;
}

static bool is_collective(const struct hdf5 *hdf5, hid transfer)
{
    int mode = 0;
    return transfer > 0 && hdf5->H5Pget_dxpl_mpio && hdf5->H5Pget_dxpl_mpio(transfer, &mode) >= 0 &&
           mode == TRANSFER_COLLECTIVE;
}

/* The datasets of one call share its time evenly. */
void hdf5_moved(struct hdf5_call *call, enum io_op op, size_t count, const hid *datasets,
                const hid *file_spaces, hid transfer, bool failed)
{
    if (!count || !datasets || !file_spaces)
        return;
    uint32_t flags = failed ? IO_FAILED : is_collective(call->hdf5, transfer) ? IO_COLLECTIVE : 0;
    uint64_t share = call->ended > call->began ? (call->ended - call->began) / count : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t began = call->began + i * share;
        struct operation operation = {
            dataset_file(call, datasets[i], failed), op, flags, began, began + share, -1};
        if (operation.file && !failed)
            describe_selection(call, datasets[i], file_spaces[i], &operation);
        event_add(call->io, operation);
    }
}

void hdf5_chunk_written(struct hdf5_call *call, hid dataset, size_t bytes, bool failed)
{
    event_add(call->io, (struct operation){dataset_file(call, dataset, failed), IO_WRITE,
                                           failed ? IO_FAILED : IO_REGULAR_SLAB, call->began,
                                           call->ended, -1, failed ? 0 : bytes});
}
