/* Compares the time in each of the program's own functions. */
#include "analysis/diff/diff.h"
#include "analysis/functions/functions.h"

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct functions *functions = functions_of(run);
    if (!functions)
        return false;
    VEC_FOR (function, &functions->list)
        diff_put(table, function->name, DIFF_SECONDS, function->seconds.mean);
    return true;
}

const struct diff_part diff_part_functions = {
    .name = "functions",
    .title = "Functions (CPU time)",
    .order = 200,
    .ranked = true,
    .explains = true,
    .collect = collect,
};
