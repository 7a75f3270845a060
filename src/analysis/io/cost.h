/* What the rules about I/O share: from a waste in each rank's use of each file, to wall time. */
#ifndef SONDE_ANALYSIS_IO_COST_H
#define SONDE_ANALYSIS_IO_COST_H

#include "analysis/findings/findings.h"
#include "analysis/io/events.h"

/* One rank's use of one file, with all that is known of it. */
struct io_case {
    const struct io_use *use;
    const struct io_file *file;
    const struct io_access *access, *file_access;
};

/* `wasteful` is the operations at fault, with the time that could be saved as its `ns`. */
typedef struct io_sum io_waste_fn(const struct io_case *item);

struct io_cost {
    double seconds;      /* of the rank that loses most, since the others wait for it */
    struct io_sum total; /* over ranks and files */
    size_t files;
    const struct io_file *file; /* the costliest */
    char *where;                /* as in "/out.dat and 3 other files"; the caller frees it */
};

/* False, with nothing to free, if the waste is too small to be told from noise. */
bool io_cost_of(struct analysis_context *context, io_waste_fn *waste, struct io_cost *cost);

/* The time that these requests took beyond what their bytes need in large, sequential ones. */
struct io_sum io_overhead(struct io_sum requests);

/* Whether the program made most of this use's reads and writes itself, and no higher layer did. */
bool io_is_direct(const struct io_use *use);

/* Whether a saving is worth a finding. */
bool io_matters(const struct io_totals *totals, double seconds);

#endif
