/* Finds time lost to many small reads and writes. */
#include "analysis/io/cost.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

enum {
    LEAST_REQUESTS = 1000
};

static struct io_sum waste(const struct io_case *item)
{
    /* stdio gathers small requests in its buffer. */
    if (item->file->layer == IO_STDIO || !io_is_direct(item->use))
        return (struct io_sum){0};
    return io_overhead(item->access->small);
}

static void check(struct analysis_context *context, struct findings *findings)
{
    struct io_cost cost;
    if (!io_cost_of(context, waste, &cost))
        return;
    double count = (double)cost.total.count;
    if (count >= LEAST_REQUESTS)
        findings_add(
            findings,
            (struct finding){
                .code = "small-requests",
                .section = "io",
                .seconds = cost.seconds,
                .text = xformat("%s small reads and writes, of %s on average, go to %s.",
                                units_count(count).text,
                                units_bytes((double)cost.total.bytes / count).text, cost.where),
                .evidence = xformat("Summed over ranks, the %s requests below %s took %s longer "
                                    "than their bytes need at 1 GB/s.",
                                    io_layer_title(cost.file->layer),
                                    units_binary_bytes(IO_SMALL_BYTES).text,
                                    units_seconds(seconds_of(cost.total.ns)).text),
                .next_step =
                    xstrdup("Gather the data in a buffer, and move a megabyte or more at a time."),
            });
    free(cost.where);
}

const struct rule rule_small_requests = {.check = check};
