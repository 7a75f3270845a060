/* Where the ranks' GPU time went. */
#include "analysis/gpu/gpu.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <stdlib.h>

static void sum_ranks(struct gpu_summary *summary)
{
    const struct gpu_use *uses = summary->gpus->uses.items;
    for (size_t i = 0, count = summary->gpus->uses.count; i < count;) {
        int32_t rank = uses[i].rank;
        struct gpu_totals own[GPU_WORK_KINDS] = {0};
        for (; i < count && uses[i].rank == rank; i++)
            for (size_t kind = 0; kind < GPU_WORK_KINDS; kind++)
                gpu_totals_add(&own[kind], uses[i].work[kind]);
        VEC_PUSH(&summary->ranks, rank);
        if (!summary->gpus->traced)
            continue;
        for (size_t kind = 0; kind < GPU_WORK_KINDS; kind++) {
            gpu_totals_add(&summary->work[kind].totals, own[kind]);
            spread_add(&summary->work[kind].seconds, rank, seconds_of(own[kind].ns));
        }
        spread_add(&summary->host_copies, rank,
                   seconds_of(own[GPU_COPY_TO_DEVICE].ns + own[GPU_COPY_TO_HOST].ns));
    }
}

static int compare_kernels(const void *left, const void *right)
{
    const struct gpu_kernel_summary *a = left, *b = right;
    int order = COMPARE(b->work.totals.ns, a->work.totals.ns);
    return order ? order : COMPARE(a->kernel, b->kernel);
}

static void sum_kernels(struct gpu_summary *summary)
{
    const struct profile_gpus *gpus = summary->gpus;
    struct sparse_spread *spreads = xcalloc(gpus->kernels.count, sizeof *spreads);
    struct gpu_totals *totals = xcalloc(gpus->kernels.count, sizeof *totals);
    size_t at = 0;
    for (size_t position = 0; gpus->traced && position < summary->ranks.count; position++) {
        int32_t rank = summary->ranks.items[position];
        uint64_t computing = 0;
        for (; at < gpus->kernel_uses.count && gpus->kernel_uses.items[at].rank <= rank; at++) {
            const struct gpu_kernel_use *use = &gpus->kernel_uses.items[at];
            if (use->rank < rank)
                continue;
            gpu_totals_add(&totals[use->kernel], use->totals);
            spread_add_sparse(&spreads[use->kernel], (int32_t)position, rank,
                              seconds_of(use->totals.ns));
            computing += call_is_nccl(gpus->kernels.items[use->kernel].name) ? 0 : use->totals.ns;
        }
        spread_add(&summary->computing, rank, seconds_of(computing));
    }
    for (size_t k = 0; k < gpus->kernels.count; k++) {
        const struct gpu_kernel *kernel = &gpus->kernels.items[k];
        if (!totals[k].count)
            continue;
        struct spread seconds =
            spread_fill(&spreads[k], summary->ranks.items, (int32_t)summary->ranks.count);
        VEC_PUSH(&summary->kernels, (struct gpu_kernel_summary){
                                        kernel, call_is_nccl(kernel->name), {totals[k], seconds}});
    }
    vec_sort(summary->kernels.items, summary->kernels.count, sizeof *summary->kernels.items,
             compare_kernels);
    free(spreads);
    free(totals);
}

static void *compute(struct analysis_context *context)
{
    struct gpu_summary *summary = xcalloc(1, sizeof *summary);
    summary->gpus = profile_gpus(context->profile);
    sum_ranks(summary);
    sum_kernels(summary);
    return summary;
}

static void destroy(void *result)
{
    struct gpu_summary *summary = result;
    free(summary->ranks.items);
    free(summary->kernels.items);
    free(summary);
}

const struct analysis gpu_analysis = {compute, destroy};

char *gpu_describe(const struct profile *profile, uint32_t device)
{
    const struct gpu_device *devices = profile_gpus(profile)->devices.items,
                            *own = &devices[device];
    struct buffer text = {0};
    if (own->parent == INDEX_NONE)
        buffer_printf(&text, "GPU %d", own->row.index);
    else
        buffer_printf(&text, "GPU %d slice %d", devices[own->parent].row.index, own->row.index);
    if (profile->nodes.count > 1)
        buffer_printf(&text, " on %s", profile->nodes.items[own->node].host);
    return buffer_take(&text);
}

double gpu_pcie_bytes_per_second(const struct gpu_device *device)
{
    static const double lane_bits[] = {2.5e9 * 8 / 10,   5e9 * 8 / 10,     8e9 * 128 / 130,
                                       16e9 * 128 / 130, 32e9 * 128 / 130, 64e9 * 242 / 256};
    int32_t generation = device->row.pcie_generation;
    if (generation < 1 || generation > (int32_t)COUNT_OF(lane_bits) || device->row.pcie_width < 1)
        return NAN;
    return lane_bits[generation - 1] / 8 * device->row.pcie_width;
}

const char *gpu_throttle_reason(uint64_t mask)
{
    bool heat = mask & (THROTTLE_SOFTWARE_HEAT | THROTTLE_HARDWARE_HEAT);
    bool power = mask & (THROTTLE_POWER_CAP | THROTTLE_POWER_BRAKE);
    if (heat || power)
        return heat && power ? "heat and its power limit" : heat ? "heat" : "its power limit";
    return mask ? "a hardware slowdown" : NULL;
}
