/* Finds cores that were given to the job and that no thread uses. */
#include "analysis/findings/findings.h"
#include "analysis/threads/threads.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct threads *threads = threads_of(context);
    const struct node_threads *worst = NULL;
    int64_t idle = 0;
    int64_t cores = 0;
    double work = 0;
    VEC_FOR (node, &threads->nodes) {
        cores += node->bound_cores;
        work = fmax(work, node->longest_work);
        if (!node->reserved || node->crowd.threads)
            continue;
        idle += node->idle_cores;
        if (node->idle_cores && (!worst || node->idle_cores > worst->idle_cores))
            worst = node;
    }
    /* A core or two is often left free on purpose. */
    if (!worst || idle * 8 < cores)
        return;
    findings_add(
        findings,
        (struct finding){
            .code = "idle-cores",
            .section = "threads",
            .seconds = work * (double)idle / (double)cores,
            .text = xformat("Cores stand idle: %d of the job's %d on %s, and %s in all.",
                            worst->idle_cores, worst->bound_cores,
                            context->profile->nodes.items[worst - threads->nodes.items].host,
                            units_percent((double)idle / (double)cores).text),
            .evidence = xformat("Busy threads on that node: %d. The saving supposes that %s of "
                                "computation would scale perfectly.",
                                worst->busy_threads, units_seconds(work).text),
            .next_step = xformat("Run more ranks, raise OMP_NUM_THREADS, or ask for fewer cores, "
                                 "unless they are left free for the sake of memory."),
        });
}

const struct rule rule_idle_cores = {.check = check};
