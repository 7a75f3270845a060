/* Finds ranks or threads that are bound to the same CPUs although the node has enough for all. */
#include "analysis/threads/crowds.h"

static void check(struct analysis_context *context, struct findings *findings)
{
    crowds_report(context, findings, false,
                  (struct finding){.code = "bad-binding", .headline = "Badly bound"},
                  "Give each thread a core: mpiexec --map-by slot:PE=THREADS, or srun "
                  "--cpus-per-task=THREADS. Look for a taskset, numactl or OMP_PLACES that every "
                  "rank inherits.");
}

const struct rule rule_bad_binding = {.check = check};
