/* The records that name files and datasets: one for each path and layer. Lock-free. A file is the
 * reference of its record, and 0 is one that is not recorded. */
#ifndef SONDE_PROBE_IO_FILES_H
#define SONDE_PROBE_IO_FILES_H

#include "probe/io/state.h"

enum {
    LARGE_FILE_BYTES = 65536 /* a file that moves this much is named even when room is short */
};

struct file_name {
    enum io_layer layer;
    enum io_file_kind kind;
    const char *path;
    const char *dataset; /* may be NULL */
    bool important;
};

/* When there is no room for another name, the result is file_others. */
uint32_t file_named(struct io_thread *io, struct file_name name);
uint32_t file_others(struct io_thread *io, enum io_layer layer);

/* A record of its own for a dataset in `path` whose name is not known. */
uint32_t file_nameless_dataset(struct io_thread *io, const char *path);

/* The file with the same path in another layer. */
uint32_t file_in_layer(struct io_thread *io, uint32_t file, enum io_layer layer,
                       enum io_file_kind kind);

/* The file that a program means by `path`, going by its text; 0 if it is excluded or internal to
 * MPI. `folder` is a descriptor or AT_FDCWD. */
uint32_t file_at_path(struct io_thread *io, enum io_layer layer, int folder, const char *path);

/* The same for a higher layer's file that has just been opened. If the layer below opened it too,
 * with `io->last_opened` cleared beforehand, that shows where the path really leads. */
uint32_t file_opened_above(struct io_thread *io, enum io_layer layer, const char *path);

/* Whether the MPI library is using `path` for purposes of its own. */
bool file_is_internal(const struct io_thread *io, const char *path);

PROBE_INLINE struct live_io_file *file_record(const struct io_thread *io, uint32_t file)
{
    return io_record(io, file);
}

PROBE_INLINE bool file_is_unnamed(const struct io_thread *io, uint32_t file)
{
    return file && file_record(io, file)->kind == IO_OTHERS;
}

#endif
