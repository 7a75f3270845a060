/* One call of HDF5 on its way through a wrapper.
 *
 * The library is asked about a handle only after a call on it has succeeded. Any question would
 * clear the error stack that the program is about to read, and a failed one would print. */
#ifndef SONDE_PROBE_IO_HDF5_CALL_H
#define SONDE_PROBE_IO_HDF5_CALL_H

#include "probe/io/hdf5_library.h"
#include "probe/io/state.h"

struct hdf5_call {
    struct hdf5 *hdf5;
    struct io_thread *io; /* NULL: only forward */
    uint64_t began, ended;
    int error; /* errno as the real call left it */
};

/* Returns the real function, or one that fails. */
void *hdf5_begin(struct hdf5_call *call, unsigned slot, const char *name, const void *caller,
                 const void *frame);

/* Whether the call is recorded. If so, say what it did with those below, and then leave. */
bool hdf5_end(struct hdf5_call *call);
void hdf5_leave(struct hdf5_call *call);

void hdf5_file_opened(struct hdf5_call *call, const char *path, hid file);
void hdf5_object_opened(struct hdf5_call *call, hid object);
void hdf5_object_linked(struct hdf5_call *call, hid object);
void hdf5_closed(struct hdf5_call *call, hid object);
void hdf5_flushed(struct hdf5_call *call, hid object, bool whole_file, bool failed);
void hdf5_resized(struct hdf5_call *call, hid dataset, bool failed);
void hdf5_moved(struct hdf5_call *call, enum io_op op, size_t count, const hid *datasets,
                const hid *file_spaces, hid transfer, bool failed);
void hdf5_chunk_written(struct hdf5_call *call, hid dataset, size_t bytes, bool failed);

#endif
