/* Finds time lost to flushing a file after every little write. */
#include "analysis/io/cost.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

enum {
    LEAST_FLUSHES = 20,
    LARGE_BYTES = 4 << 20, /* after this much, a flush is mostly the writing itself */
};

static struct io_sum waste(const struct io_case *item)
{
    struct io_sum flushes = item->use->own[IO_FLUSH];
    flushes.bytes = item->use->counts.ops[IO_WRITE].bytes;
    if (flushes.count < 2 || flushes.bytes / flushes.count >= LARGE_BYTES)
        return (struct io_sum){0};
    flushes.ns -= flushes.ns / flushes.count;
    return io_overhead(flushes);
}

static void check(struct analysis_context *context, struct findings *findings)
{
    struct io_cost cost;
    if (!io_cost_of(context, waste, &cost))
        return;
    double count = (double)cost.total.count;
    if (count >= LEAST_FLUSHES)
        findings_add(
            findings,
            (struct finding){
                .code = "frequent-flushes",
                .section = "io",
                .seconds = cost.seconds,
                .text = xformat("%s flushes go to %s, one for every %s written.",
                                units_count(count).text, cost.where,
                                units_bytes((double)cost.total.bytes / count).text),
                .evidence = xformat(
                    "Summed over ranks, they took %s longer than one flush of each file would.",
                    units_seconds(seconds_of(cost.total.ns)).text),
                .next_step = xstrdup("Flush at checkpoints only, or when the file is closed."),
            });
    free(cost.where);
}

const struct rule rule_frequent_flushes = {.check = check};
