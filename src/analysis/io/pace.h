/* How long each node's I/O took, against how long the same requests usually take in this run.
 *
 * Requests are alike if they share file system, layer, operation and size; a flush's or close's
 * size is what was written before it. Only POSIX and stdio count, since the layers above them also
 * wait for other ranks. */
#ifndef SONDE_ANALYSIS_IO_PACE_H
#define SONDE_ANALYSIS_IO_PACE_H

#include "analysis/io/timeline.h"

/* Summed over a node's ranks. */
struct io_pace_bin {
    double actual, usual; /* seconds */
    double bytes_written;
};

struct io_pace {
    struct time_axis axis;
    struct io_pace_bin *bins; /* axis.bins for each node in turn */

    /* Private. */
    const struct profile *profile;
    const struct io_profile *io;
    uint64_t *unflushed; /* bytes, by use */
    struct index index;
    VEC(struct io_pace_cell) cells;
};

void io_pace_begin(struct io_pace *pace, const struct profile *profile);
void io_pace_add(struct io_pace *pace, const struct io_event *event);
void io_pace_end(struct io_pace *pace);

static inline struct io_pace_bin *io_pace_of(const struct io_pace *pace, uint32_t node)
{
    return &pace->bins[(size_t)node * pace->axis.bins];
}

#endif
