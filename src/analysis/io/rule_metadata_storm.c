/* Finds time lost to opening, closing, examining and removing files. */
#include "analysis/io/cost.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

enum {
    LEAST_CALLS = 1000
};

static struct io_sum waste(const struct io_case *item)
{
    struct io_sum calls = io_metadata(item->use->own);
    return calls.ns > io_data(item->use->own).ns / 4 ? calls : (struct io_sum){0};
}

static void check(struct analysis_context *context, struct findings *findings)
{
    struct io_cost cost;
    if (!io_cost_of(context, waste, &cost))
        return;
    double count = (double)cost.total.count;
    if (count >= LEAST_CALLS)
        findings_add(
            findings,
            (struct finding){
                .code = "metadata-storm",
                .section = "io",
                .seconds = cost.seconds,
                .text = xformat("A metadata storm: %s calls open, close, stat or remove %s.",
                                units_count(count).text, cost.where),
                .evidence = xformat("They took %s, summed over ranks.",
                                    units_seconds(seconds_of(cost.total.ns)).text),
                .next_step = xstrdup("Keep files open, use fewer and larger ones, and let one rank "
                                     "look at a shared file and tell the others."),
            });
    free(cost.where);
}

const struct rule rule_metadata_storm = {.check = check};
