/* Sums a rule's waste by rank and by file. */
#include "analysis/io/cost.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

/* One preempted call costs milliseconds, so less than these may be chance. */
static const double least_seconds = 0.01, least_share = 0.02;

/* Large sequential requests are taken to move a byte a nanosecond, or 1 GB/s. */
struct io_sum io_overhead(struct io_sum requests)
{
    requests.ns = requests.ns > requests.bytes ? requests.ns - requests.bytes : 0;
    return requests;
}

bool io_is_direct(const struct io_use *use)
{
    return io_data(use->own).count > io_data(use->counts.ops).count / 2;
}

bool io_matters(const struct io_totals *totals, double seconds)
{
    return seconds >= least_seconds && seconds >= least_share * totals->elapsed;
}

bool io_cost_of(struct analysis_context *context, io_waste_fn *waste, struct io_cost *cost)
{
    const struct io_totals *totals = analysis_get(context, &io_totals_analysis);
    if (!totals || !io_matters(totals, totals->seconds.max))
        return false;
    const struct io_profile *io = totals->io;
    const struct io_events *events = analysis_get(context, &io_events_analysis);
    double *by_rank = xcalloc((size_t)context->profile->rank_count, sizeof *by_rank);
    double *by_file = xcalloc(io->files.count, sizeof *by_file), most = 0;
    *cost = (struct io_cost){0};
    for (size_t i = 0; i < io->uses.count; i++) {
        const struct io_use *use = &io->uses.items[i];
        const struct io_file *file = &io->files.items[use->file];
        struct io_sum lost = waste(&(struct io_case){use, file, &events->accesses.uses[i],
                                                     &events->accesses.files[use->file]});
        if (!lost.ns)
            continue;
        io_sum_add(&cost->total, lost);
        cost->files += by_file[use->file] == 0;
        by_file[use->file] += seconds_of(lost.ns);
        by_rank[use->rank] += seconds_of(lost.ns) * totals->scale[use->rank];
        cost->seconds =
            fmax(cost->seconds, fmin(by_rank[use->rank], totals->rank_seconds[use->rank]));
        if (by_file[use->file] > most) {
            most = by_file[use->file];
            cost->file = file;
        }
    }
    free(by_rank);
    free(by_file);
    if (!cost->file || !io_matters(totals, cost->seconds))
        return false;
    cost->where = cost->files == 1 ? xstrdup(cost->file->path)
                                   : xformat("%s and %s other file%s", cost->file->path,
                                             units_exact(cost->files - 1).text,
                                             text_plural((double)cost->files - 1));
    return true;
}
