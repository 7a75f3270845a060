/* Finds time lost to a rank reading the same bytes again. */
#include "analysis/io/cost.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

static const double least_share = 0.25;

static struct io_sum waste(const struct io_case *item)
{
    struct io_sum reads = item->use->counts.ops[IO_READ];
    uint64_t again = item->access->reread_bytes;
    if (!again || !reads.bytes || (double)again < least_share * (double)reads.bytes)
        return (struct io_sum){0};
    double share = again < reads.bytes ? (double)again / (double)reads.bytes : 1;
    return (struct io_sum){reads.count, again, (uint64_t)(share * (double)reads.ns)};
}

static void check(struct analysis_context *context, struct findings *findings)
{
    struct io_cost cost;
    if (!io_cost_of(context, waste, &cost))
        return;
    double count = (double)cost.total.count;
    if (count >= 2)
        findings_add(
            findings,
            (struct finding){
                .code = "rereads",
                .section = "io",
                .seconds = cost.seconds,
                .text = xformat("%s of %s are reread by a rank that had read them before.",
                                units_bytes((double)cost.total.bytes).text, cost.where),
                .evidence =
                    xformat("Of %s reads, the repeated part took %s, summed over ranks.",
                            units_count(count).text, units_seconds(seconds_of(cost.total.ns)).text),
                .next_step = xstrdup("Read the data once and keep it in memory."),
            });
    free(cost.where);
}

const struct rule rule_rereads = {.check = check};
