/* Words that the live records and the tables of file I/O share. The numbers are stored in files. */
#ifndef SONDE_RECORD_IO_TERMS_H
#define SONDE_RECORD_IO_TERMS_H

/* HDF5 calls MPI-IO or POSIX, and MPI-IO calls POSIX, so layers are never added together. What
 * stdio does underneath is not seen as POSIX: those two layers never hold the same bytes. */
enum io_layer {
    IO_POSIX = 0,
    IO_STDIO = 1,
    IO_MPIIO = 2,
    IO_HDF5 = 3,
    IO_LAYERS,
};

enum io_op {
    IO_OPEN = 0, /* or create; fdopen and dup are opens too */
    IO_CLOSE = 1,
    IO_READ = 2,
    IO_WRITE = 3,
    IO_FLUSH = 4, /* fsync and its kin, fflush, MPI_File_sync, H5Fflush, H5Dflush */
    IO_SEEK = 5,  /* also MPI_File_set_view */
    IO_STAT = 6,  /* the stat and access families, MPI_File_get_size */
    IO_META = 7,  /* changes a name or a size: unlink, rename, mkdir, truncate, fallocate */
    IO_OPS,
};

/* Bits that qualify an operation. */
enum io_flag {
    IO_FAILED = 1 << 0,         /* it returned an error, and moved no bytes */
    IO_INNER = 1 << 1,          /* made by a higher layer: its time is within that layer's call */
    IO_COLLECTIVE = 1 << 2,     /* MPI-IO's _all and _ordered; HDF5 with a collective transfer */
    IO_NONBLOCKING = 1 << 3,    /* only started: the time is the start's, the length as asked for */
    IO_SPLIT = 1 << 4,          /* MPI-IO's _begin, likewise */
    IO_POINTS = 1 << 5,         /* HDF5: a selection of points */
    IO_REGULAR_SLAB = 1 << 6,   /* HDF5: a regular hyperslab, or the whole dataset */
    IO_IRREGULAR_SLAB = 1 << 7, /* HDF5: any other hyperslab */
    IO_GATHERED = 1 << 8,       /* stdio: a run of putc or getc as one, with the time of the last */
};

enum io_file_kind {
    IO_FILE = 0,
    IO_STDIN = 1, /* these three are in the stdio layer alone */
    IO_STDOUT = 2,
    IO_STDERR = 3,
    IO_DATASET = 4, /* within an HDF5 file */
    IO_OTHERS = 5,  /* all the files of a layer whose names found no room */
    IO_FILE_KINDS,
};

#endif
