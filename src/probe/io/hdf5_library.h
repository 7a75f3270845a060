/* The copies of the HDF5 library in this process, without HDF5's headers. */
#ifndef SONDE_PROBE_IO_HDF5_LIBRARY_H
#define SONDE_PROBE_IO_HDF5_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t hid; /* since HDF5 1.10 */

enum {
    HDF5_MOST_WRAPPERS = 48
};

struct hdf5 {
    struct hdf5 *next;
    void *library;
    const void *identity; /* its H5open */
    bool readable;        /* 1.10 or later, with the functions below */
    void *wrapped[HDF5_MOST_WRAPPERS];

    int (*H5Iget_type)(hid object);
    long (*H5Iget_name)(hid object, char *name, size_t room);
    long (*H5Fget_name)(hid object, char *name, size_t room);
    hid (*H5Dget_space)(hid dataset);
    hid (*H5Dget_type)(hid dataset);
    size_t (*H5Tget_size)(hid type);
    int (*H5Tclose)(hid type);
    int (*H5Sclose)(hid space);
    int (*H5Sget_simple_extent_dims)(hid space, uint64_t *dimensions, uint64_t *limits);
    int64_t (*H5Sget_simple_extent_npoints)(hid space);
    int64_t (*H5Sget_select_npoints)(hid space);
    int (*H5Sget_select_type)(hid space);
    int (*H5Sget_select_bounds)(hid space, uint64_t *first, uint64_t *last);
    int (*H5Sis_regular_hyperslab)(hid space);
    int (*H5Pget_dxpl_mpio)(hid transfer, int *mode); /* NULL in a serial build */
};

/* The copy that the code at `caller` would have reached without the probe, or NULL. */
struct hdf5 *hdf5_for(const void *caller);

/* That copy's function, kept in `wrapped[slot]`; or NULL. Both keep errno. */
void *hdf5_function(struct hdf5 *hdf5, unsigned slot, const char *name);

#endif
