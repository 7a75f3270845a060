/* Everything that is learnt from a step's I/O events, in one pass over them. */
#ifndef SONDE_ANALYSIS_IO_EVENTS_H
#define SONDE_ANALYSIS_IO_EVENTS_H

#include "analysis/io/access.h"
#include "analysis/io/pace.h"

struct io_events {
    uint64_t count; /* the folded operations aside */
    struct io_accesses accesses;
    struct io_timeline timeline;
    struct io_pace pace;
    struct error problem; /* "" unless some of them could not be read */
};

extern const struct analysis io_events_analysis; /* NULL without any I/O */

#endif
