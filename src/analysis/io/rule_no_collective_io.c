/* Finds ranks that each make their own small MPI-IO requests to a file that they share. */
#include "analysis/io/cost.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

enum {
    LEAST_REQUESTS = 200,
    LARGE_BYTES = 1 << 20, /* such a request gains little from being merged with others */
};

static struct io_sum waste(const struct io_case *item)
{
    const struct io_counts *counts = &item->file->counts;
    struct io_sum all = io_data(counts->ops);
    if (item->file->layer != IO_MPIIO || item->file->ranks < 2 || !all.count ||
        counts->collective.count > all.count / 10 || all.bytes / all.count >= LARGE_BYTES)
        return (struct io_sum){0};
    struct io_sum own = io_data(item->use->counts.ops), collective = item->use->counts.collective;
    return io_overhead((struct io_sum){own.count - collective.count, own.bytes - collective.bytes,
                                       own.ns - collective.ns});
}

static void check(struct analysis_context *context, struct findings *findings)
{
    struct io_cost cost;
    const struct io_totals *totals = analysis_get(context, &io_totals_analysis);
    if (!totals || !totals->knows_collectives || !io_cost_of(context, waste, &cost))
        return;
    double count = (double)cost.total.count;
    if (count >= LEAST_REQUESTS)
        findings_add(
            findings,
            (struct finding){
                .code = "no-collective-io",
                .section = "io",
                .seconds = cost.seconds,
                .text = xformat(
                    "No collective I/O: %d ranks make %s independent MPI-IO requests to %s.",
                    cost.file->ranks, units_count(count).text, cost.where),
                .evidence = xformat("They move %s on average and, summed over ranks, took %s "
                                    "longer than their bytes need at 1 GB/s.",
                                    units_bytes((double)cost.total.bytes / count).text,
                                    units_seconds(seconds_of(cost.total.ns)).text),
                .next_step = xstrdup(
                    "Describe each rank's part with a file view and call MPI_File_write_all or "
                    "MPI_File_read_all; in HDF5, set H5FD_MPIO_COLLECTIVE."),
            });
    free(cost.where);
}

const struct rule rule_no_collective_io = {.check = check};
