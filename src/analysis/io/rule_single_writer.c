/* Finds one rank that does the writing for all. */
#include "analysis/findings/describe.h"
#include "analysis/io/cost.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

static const double least_share = 0.9, least_bytes = 1e6;

/* What a rank wrote by its own calls, with the time to flush and close it. */
static struct io_sum writing(const struct io_use *use)
{
    struct io_sum sum = use->own[IO_WRITE];
    if (sum.bytes)
        sum.ns += use->own[IO_FLUSH].ns + use->own[IO_CLOSE].ns;
    return sum;
}

static const char *largest_file(const struct io_profile *io, int32_t rank)
{
    const char *path = "";
    uint64_t most = 0;
    VEC_FOR (use, &io->uses) {
        if (use->rank == rank && writing(use).bytes > most) {
            most = writing(use).bytes;
            path = io->files.items[use->file].path;
        }
    }
    return path;
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct io_totals *totals = analysis_get(context, &io_totals_analysis);
    /* A missing rank may have been writing too. */
    if (!totals || profile->rank_count < 2 || profile->measured_ranks < profile->rank_count)
        return;
    struct io_sum *by_rank = xcalloc((size_t)profile->rank_count, sizeof *by_rank), all = {0};
    int32_t writer = 0;
    VEC_FOR (use, &totals->io->uses) {
        io_sum_add(&by_rank[use->rank], writing(use));
        io_sum_add(&all, writing(use));
        writer = by_rank[use->rank].bytes > by_rank[writer].bytes ? use->rank : writer;
    }
    double bytes = (double)by_rank[writer].bytes;
    double seconds = fmin(seconds_of(by_rank[writer].ns), totals->rank_seconds[writer]);
    double saving = seconds * (1 - 1.0 / profile->rank_count);
    free(by_rank);
    if (bytes < least_bytes || bytes < least_share * (double)all.bytes ||
        !io_matters(totals, saving))
        return;

    char *name = describe_rank(profile, writer);
    findings_add(
        findings,
        (struct finding){
            .code = "single-writer",
            .section = "io",
            .seconds = saving,
            .text = xformat("A single writer: %s writes %s of all output, most of it to %s.", name,
                            units_percent(bytes / (double)all.bytes).text,
                            largest_file(totals->io, writer)),
            .evidence = xformat(
                "Its %s took %s. The saving assumes that the file system keeps up with %d writers.",
                units_bytes(bytes).text, units_seconds(seconds).text, profile->rank_count),
            .next_step = xstrdup(
                "Let every rank write its own part, with collective MPI-IO or parallel HDF5."),
        });
    free(name);
}

const struct rule rule_single_writer = {.check = check};
