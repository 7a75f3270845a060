/* Finds NVLinks that carry data in one direction only, as a single ring does. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/gpu.h"
#include "base/memory.h"
#include "base/units.h"

#include <stdlib.h>

static const double one_way_below = 0.1;

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct profile_gpus *gpus = profile_gpus(profile);
    const struct gpu_connection *worst = NULL;
    uint32_t from = 0;
    double longest = 0;
    size_t count = 0;
    VEC_FOR (device, &gpus->devices) {
        VEC_FOR (connection, &device->connections) {
            const double *bytes = connection->bytes;
            if (!device->ranks.count || connection->peer == INDEX_NONE ||
                !(bytes[FLOW_RECEIVED] < one_way_below * bytes[FLOW_SENT]))
                continue;
            count++;
            double seconds =
                (bytes[FLOW_SENT] - bytes[FLOW_RECEIVED]) / connection->bytes_per_second;
            if (seconds > longest) {
                longest = seconds;
                worst = connection;
                from = (uint32_t)(device - gpus->devices.items);
            }
        }
    }
    if (!worst)
        return;
    char *sender = gpu_describe(profile, from), *receiver = gpu_describe(profile, worst->peer);
    findings_add(
        findings,
        (struct finding){
            .code = "gpu-links-one-way",
            .section = "gpu",
            .seconds = fmin(longest, profile->elapsed) / 2,
            .text = xformat(
                "NVLink is used in one direction only: %s sends %s to %s, and gets %s back.",
                sender, units_bytes(worst->bytes[FLOW_SENT]).text, receiver,
                units_bytes(worst->bytes[FLOW_RECEIVED]).text),
            .evidence =
                xformat("Pairs of GPUs like this: %zu. At the links' full rate it takes %s.", count,
                        units_seconds(longest).text),
            .next_step =
                xstrdup("If this is a ring Allreduce, choose an algorithm that runs rings both "
                        "ways, or a tree."),
        });
    free(sender);
    free(receiver);
}

const struct rule rule_gpu_one_way = {.check = check};
