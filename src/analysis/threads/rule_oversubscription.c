/* Finds nodes with more busy threads than the job has CPUs there. */
#include "analysis/threads/crowds.h"

static void check(struct analysis_context *context, struct findings *findings)
{
    crowds_report(context, findings, true,
                  (struct finding){.code = "oversubscription", .headline = "Oversubscribed"},
                  "Ask for more cores, or lower the ranks on each node or OMP_NUM_THREADS until "
                  "their product fits. Libraries such as OpenBLAS start threads of their own.");
}

const struct rule rule_oversubscription = {.check = check};
