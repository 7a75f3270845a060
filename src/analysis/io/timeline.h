/* I/O over time, by layer, rank and file, and the phases that it falls into. */
#ifndef SONDE_ANALYSIS_IO_TIMELINE_H
#define SONDE_ANALYSIS_IO_TIMELINE_H

#include "analysis/io/totals.h"

enum {
    IO_TIMELINE_FILES = 8
};

/* Bin i starts from + i * width seconds after the step's start. */
struct time_axis {
    double from, width;
    uint32_t bins;
};

/* The axis for a profile's I/O; and a coarser one of whole bins, for its charts of I/O and health.
 */
struct time_axis time_axis_fine(const struct profile *profile);
struct time_axis time_axis_chart(const struct profile *profile);

/* Times beyond the axis fall in its first or last bin. */
uint32_t time_axis_bin(const struct time_axis *axis, double seconds);

/* The part of a span of time that is in `bin`, one of those from its first to its last. */
double time_axis_share(const struct time_axis *axis, uint32_t bin, double from, double to);

static inline double time_axis_edge(const struct time_axis *axis, uint32_t bin)
{
    return axis->from + bin * axis->width;
}

/* An operation's bytes are spread evenly over its time. */
struct io_flow {
    double seconds, bytes_read, bytes_written;
};

/* A stretch of reading and writing, counted at the layers that the program called. */
struct io_phase {
    double from, to;
    struct io_flow flow;
    struct spread seconds;
    int32_t ranks; /* that took part */
};

struct io_timeline {
    struct time_axis axis;

    /* Each is a series of axis.bins, or several such one after another. */
    struct io_flow *layers; /* by layer */
    struct io_flow *files;  /* for the first of io_totals.files */
    struct io_flow **ranks; /* the program's own calls; NULL for a rank without any */
    size_t file_count;

    VEC(struct io_phase) phases;
    double active_seconds;       /* in phases */
    double peak_rate, mean_rate; /* bytes a second: in the fastest phase, and in them all */

    /* Private. */
    const struct profile *profile;
    const struct io_totals *totals;
    struct io_extent *extents;
};

void io_timeline_begin(struct io_timeline *timeline, const struct profile *profile,
                       const struct io_totals *totals);
void io_timeline_add(struct io_timeline *timeline, const struct io_event *event);
void io_timeline_end(struct io_timeline *timeline);
void io_timeline_clear(struct io_timeline *timeline);

/* The sum of a series, which may be NULL, over one bin of a coarser axis. */
struct io_flow io_timeline_column(const struct io_timeline *timeline, const struct io_flow *series,
                                  const struct time_axis *chart, uint32_t column);

static inline void io_flow_add(struct io_flow *sum, struct io_flow more, double share)
{
    sum->seconds += share * more.seconds;
    sum->bytes_read += share * more.bytes_read;
    sum->bytes_written += share * more.bytes_written;
}

#endif
