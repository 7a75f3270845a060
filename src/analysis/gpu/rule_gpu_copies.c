/* Finds programs that spend longer copying between host and GPU than computing. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/gpu.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct gpu_summary *summary = analysis_get(context, &gpu_analysis);
    const struct spread *copies = &summary->host_copies;
    if (!copies->ranks || copies->mean <= summary->computing.mean)
        return;
    struct gpu_totals totals = summary->work[GPU_COPY_TO_DEVICE].totals;
    gpu_totals_add(&totals, summary->work[GPU_COPY_TO_HOST].totals);
    findings_add(
        findings,
        (struct finding){
            .code = "gpu-copies",
            .section = "gpu",
            .seconds = fmin(copies->mean, context->profile->elapsed),
            .headline = "Copy-bound",
            .text =
                xformat("Copies between host and GPU take %s a rank, and kernels only %s; rank %d "
                        "copies longest.",
                        units_seconds(copies->mean).text,
                        units_seconds(summary->computing.mean).text, copies->max_rank),
            .evidence = xformat("%s copies move %s at %s.", units_count((double)totals.count).text,
                                units_bytes((double)totals.bytes).text,
                                units_byte_rate((double)totals.bytes / seconds_of(totals.ns)).text),
            .next_step =
                xstrdup("Keep data on the GPU between kernels, pass device pointers to a "
                        "GPU-aware MPI, and copy the rest asynchronously from pinned memory."),
        });
}

const struct rule rule_gpu_copies = {.check = check};
