/* Finds ranks whose kernels run for longer than the others', who then wait for them. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/gpu.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

static const double noise = 0.05;

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct gpu_summary *summary = analysis_get(context, &gpu_analysis);
    const struct spread *computing = &summary->computing;
    if (computing->ranks < 2 || !(computing->mean < (1 - noise) * computing->max))
        return;
    const struct gpu_kernel_summary *worst = NULL;
    VEC_FOR (kernel, &summary->kernels)
        if (!kernel->nccl && (!worst || imbalance_of(&kernel->work.seconds).seconds >
                                            imbalance_of(&worst->work.seconds).seconds))
            worst = kernel;
    if (!worst)
        return;
    char *rank = describe_rank(context->profile, computing->max_rank);
    findings_add(
        findings,
        (struct finding){
            .code = "gpu-uneven",
            .section = "gpu",
            .seconds = fmin(imbalance_of(computing).seconds, context->profile->elapsed),
            .headline = "Imbalanced",
            .text = xformat(
                "GPU work is uneven: the kernels of %s run for %s, against a mean of %s.", rank,
                units_seconds(computing->max).text, units_seconds(computing->mean).text),
            .evidence =
                xformat("The most uneven is %.200s: %s on rank %d, against a mean of %s. NCCL's "
                        "own kernels are left out.",
                        worst->kernel->name, units_seconds(worst->work.seconds.max).text,
                        worst->work.seconds.max_rank, units_seconds(worst->work.seconds.mean).text),
            .next_step = xformat("Move work, or samples of the batch, from rank %d to the others.",
                                 computing->max_rank),
        });
    free(rank);
}

const struct rule rule_gpu_uneven = {.check = check};
