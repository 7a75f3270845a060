/* Wrappers of HDF5's calls on files and datasets. */
#include "probe/io/hdf5_call.h"
#include "probe/io/libc.h"

/* `after` says what the call did, in terms of `call`, `result` and the parameters. */
#define HDF5(type, name, parameters, arguments, after)                                             \
    enum {                                                                                         \
        SLOT_##name = __COUNTER__                                                                  \
    };                                                                                             \
    _Static_assert((int)SLOT_##name < (int)HDF5_MOST_WRAPPERS, "each wrapper has a slot");         \
    EXPORTED(type, name, parameters)                                                               \
    {                                                                                              \
        struct hdf5_call call;                                                                     \
        void *next = hdf5_begin(&call, SLOT_##name, #name, __builtin_return_address(0),            \
                                __builtin_frame_address(0));                                       \
        type result = ((type(*) parameters)next)arguments;                                         \
        if (hdf5_end(&call)) {                                                                     \
            after;                                                                                 \
            hdf5_leave(&call);                                                                     \
        }                                                                                          \
        return result;                                                                             \
    }

#define LIST(...) __VA_ARGS__

/* Since 1.14 these have a second form, which completes at once unless a connector defers it. */
#define WITH_ASYNC(type, name, async_name, parameters, arguments, after)                           \
    HDF5(type, name, parameters, arguments, after)                                                 \
    HDF5(type, async_name,                                                                         \
         (const char *source, const char *function, unsigned line, LIST parameters, hid events),   \
         (source, function, line, LIST arguments, events), after)

static void closed_if(struct hdf5_call *call, hid object, bool closed)
{
    if (closed)
        hdf5_closed(call, object);
}

/* clang-format off */
WITH_ASYNC(hid, H5Fcreate, H5Fcreate_async,
           (const char *path, unsigned flags, hid creation, hid access),
           (path, flags, creation, access), hdf5_file_opened(&call, path, result))
WITH_ASYNC(hid, H5Fopen, H5Fopen_async, (const char *path, unsigned flags, hid access),
           (path, flags, access), hdf5_file_opened(&call, path, result))
WITH_ASYNC(int, H5Fflush, H5Fflush_async, (hid object, int scope), (object, scope),
           hdf5_flushed(&call, object, true, result < 0))
WITH_ASYNC(int, H5Fclose, H5Fclose_async, (hid file), (file), closed_if(&call, file, result >= 0))

HDF5(hid, H5Dcreate1, (hid place, const char *name, hid type, hid space, hid creation),
     (place, name, type, space, creation), hdf5_object_opened(&call, result))
WITH_ASYNC(hid, H5Dcreate2, H5Dcreate_async,
           (hid place, const char *name, hid type, hid space, hid link, hid creation, hid access),
           (place, name, type, space, link, creation, access), hdf5_object_opened(&call, result))
HDF5(hid, H5Dopen1, (hid place, const char *name), (place, name), hdf5_object_opened(&call, result))
WITH_ASYNC(hid, H5Dopen2, H5Dopen_async, (hid place, const char *name, hid access),
           (place, name, access), hdf5_object_opened(&call, result))
WITH_ASYNC(hid, H5Oopen, H5Oopen_async, (hid place, const char *name, hid access),
           (place, name, access), hdf5_object_opened(&call, result))
HDF5(int, H5Olink, (hid object, hid place, const char *name, hid link, hid access),
     (object, place, name, link, access), hdf5_object_linked(&call, result < 0 ? -1 : object))

WITH_ASYNC(int, H5Dread, H5Dread_async,
           (hid dataset, hid type, hid memory, hid space, hid transfer, void *data),
           (dataset, type, memory, space, transfer, data),
           hdf5_moved(&call, IO_READ, 1, &dataset, &space, transfer, result < 0))
WITH_ASYNC(int, H5Dwrite, H5Dwrite_async,
           (hid dataset, hid type, hid memory, hid space, hid transfer, const void *data),
           (dataset, type, memory, space, transfer, data),
           hdf5_moved(&call, IO_WRITE, 1, &dataset, &space, transfer, result < 0))
WITH_ASYNC(int, H5Dread_multi, H5Dread_multi_async,
           (size_t count, hid *datasets, hid *types, hid *memory, hid *spaces, hid transfer,
            void *data),
           (count, datasets, types, memory, spaces, transfer, data),
           hdf5_moved(&call, IO_READ, count, datasets, spaces, transfer, result < 0))
WITH_ASYNC(int, H5Dwrite_multi, H5Dwrite_multi_async,
           (size_t count, hid *datasets, hid *types, hid *memory, hid *spaces, hid transfer,
            void *data),
           (count, datasets, types, memory, spaces, transfer, data),
           hdf5_moved(&call, IO_WRITE, count, datasets, spaces, transfer, result < 0))
HDF5(int, H5Dwrite_chunk,
     (hid dataset, hid transfer, uint32_t filters, const void *corner, size_t size, void *data),
     (dataset, transfer, filters, corner, size, data),
     hdf5_chunk_written(&call, dataset, size, result < 0))

WITH_ASYNC(int, H5Dset_extent, H5Dset_extent_async, (hid dataset, const void *size),
           (dataset, size), hdf5_resized(&call, dataset, result < 0))
HDF5(int, H5Dflush, (hid dataset), (dataset), hdf5_flushed(&call, dataset, false, result < 0))
WITH_ASYNC(int, H5Dclose, H5Dclose_async, (hid dataset), (dataset),
           closed_if(&call, dataset, result >= 0))
WITH_ASYNC(int, H5Oclose, H5Oclose_async, (hid object), (object),
           closed_if(&call, object, result >= 0))

/* This is how h5py closes things. */
HDF5(int, H5Idec_ref, (hid object), (object), closed_if(&call, object, result == 0))
/* clang-format on */
