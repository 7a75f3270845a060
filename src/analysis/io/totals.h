/* A step's I/O by layer, rank, node, file system and file. Every figure here is exact. */
#ifndef SONDE_ANALYSIS_IO_TOTALS_H
#define SONDE_ANALYSIS_IO_TOTALS_H

#include "analysis/analysis.h"
#include "analysis/balance/spread.h"
#include "profile/io.h"

/* One layer of the job, a rank, a node or a file system. */
struct io_group {
    uint32_t id; /* the rank or the node */
    const char *mount, *fs_type;
    enum io_layer layer;
    struct io_counts counts;
};

typedef VEC(struct io_group) io_groups;

struct io_totals {
    const struct io_profile *io;
    io_groups layers, ranks, nodes, file_systems; /* by id or mount, then layer */
    VEC(uint32_t) files;                          /* those used: the most time first */

    /* Time in the program's own I/O calls, by rank. Threads and child processes overlap, so a sum
     * that exceeds the rank's life is cut to it, and `scale` says by how much. */
    double *rank_seconds, *scale;
    struct spread seconds;
    double elapsed; /* the mean life of a rank, start-up included */

    /* An imported trace lacks some operations: a bit for each enum io_op, by layer. */
    unsigned lacking_ops[IO_LAYERS];
    bool knows_collectives;

    struct spread bytes_read[IO_LAYERS], bytes_written[IO_LAYERS];
    struct io_unseen_row unseen; /* summed; valid if io->unseen has any */
};

extern const struct analysis io_totals_analysis; /* NULL without any I/O */

static inline bool io_is_measured(const struct io_totals *totals, enum io_layer layer,
                                  enum io_op op)
{
    return !(totals->lacking_ops[layer] & 1U << op);
}

/* The mean of `rank_seconds` over a node's ranks. */
double io_node_seconds(const struct io_totals *totals, const struct profile_node *node);

/* The time in all of a layer's operations. */
double io_seconds(const struct io_counts *counts);

/* As people write it: "POSIX", "stdio", "MPI-IO", "HDF5". */
const char *io_layer_title(enum io_layer layer);

#endif
