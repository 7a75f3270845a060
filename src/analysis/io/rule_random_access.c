/* Finds time lost to reads and writes that jump about in a file. */
#include "analysis/io/cost.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

enum {
    LEAST_REQUESTS = 200
};

static const double least_share = 0.2;

static struct io_sum waste(const struct io_case *item)
{
    struct io_sum random = item->access->orders[IO_RANDOM];
    if (!io_is_direct(item->use) ||
        (double)random.count < least_share * (double)io_data(item->use->counts.ops).count)
        return (struct io_sum){0};
    return io_overhead(random);
}

static void check(struct analysis_context *context, struct findings *findings)
{
    struct io_cost cost;
    if (!io_cost_of(context, waste, &cost))
        return;
    double count = (double)cost.total.count;
    if (count >= LEAST_REQUESTS)
        findings_add(findings,
                     (struct finding){
                         .code = "random-access",
                         .section = "io",
                         .seconds = cost.seconds,
                         .text = xformat("%s reads and writes go to random places in %s.",
                                         units_count(count).text, cost.where),
                         .evidence = xformat("They move %s on average and, summed over ranks, took "
                                             "%s longer than their bytes need at 1 GB/s.",
                                             units_bytes((double)cost.total.bytes / count).text,
                                             units_seconds(seconds_of(cost.total.ns)).text),
                         .next_step = xstrdup("Sort the requests by offset, or read the whole "
                                              "range once and pick from memory."),
                     });
    free(cost.where);
}

const struct rule rule_random_access = {.check = check};
