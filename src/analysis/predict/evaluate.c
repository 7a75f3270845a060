/* The model's parts for one job. */
#include "analysis/predict/expression.h"
#include "analysis/predict/model.h"

#include <math.h>
#include <string.h>

const char *part_name(enum part part)
{
    static const char *const names[] = {"computation", "kernels", "copies", "halo",
                                        "collectives", "waiting", "other"};
    return names[part];
}

struct scenario model_scenario(const struct model *model, int32_t ranks)
{
    const struct predict_request *request = model->request;
    struct scenario scenario = {ranks, request->per_node, request->placement,
                                .growth = request->growth};
    if (!scenario.per_node)
        scenario.per_node = model->base ? model->base->layout.per_node : 1;
    if (scenario.placement == LAYOUT_LISTED)
        scenario.placement = LAYOUT_BLOCK;
    scenario.growth.strong = model->strong;
    scenario.growth.dims = NULL;
    if (request->network)
        scenario.network =
            network_changed(request->network, OFF_NODE, request->latency, request->bandwidth);
    return scenario;
}

/* Of `count` draws from a normal distribution, in standard deviations above the mean. */
static double expected_maximum(double count)
{
    const double euler = 0.5772;
    double scale = sqrt(2 * log(count));
    return count < 2 ? 0 : scale + (euler - (log(log(count)) + log(4 * M_PI)) / 2) / scale;
}

/* The hops from a sweep's first corner to its last. */
static double pipeline_depth(const struct lattice *lattice)
{
    double depth = 0;
    for (int axis = 0; axis < lattice->axes; axis++)
        depth += lattice->dims[axis] - 1;
    return depth;
}

static double staging_seconds(const struct model *model, const struct price *price,
                              enum staging staging, double copy_factor)
{
    const struct gpu_speeds *gpu = model->request->gpu;
    if (staging == STAGING_GPU_AWARE)
        return 0;
    if (model->base->staged > 0)
        return model->base->staged * copy_factor *
               (model->priced.bytes > 0 ? price->bytes / model->priced.bytes : 1);
    if (staging == STAGING_AS_SEEN)
        return 0;
    return 2 * price->messages * gpu->copy_latency_seconds + price->bytes / gpu->to_host +
           price->bytes / gpu->to_device;
}

static void set_computation(const struct model *model, const struct scenario *scenario,
                            const struct price *price, double *parts)
{
    const struct workload *base = model->base;
    struct gpu_change gpu = scenario->as_recorded ? GPU_UNCHANGED : model->gpu;
    enum staging staging = scenario->as_recorded ? STAGING_AS_SEEN : model->request->staging;
    double share = model->strong ? (double)base->layout.ranks / scenario->ranks : 1;
    double on_gpu = model->kernel_serial + (1 - model->kernel_serial) * share;
    parts[PART_COMPUTATION] = base->host * (model->host_serial + (1 - model->host_serial) * share);
    parts[PART_KERNELS] = base->kernels * on_gpu * gpu.factor;
    parts[PART_COPIES] = (base->copies - base->staged) * on_gpu * gpu.copy_factor +
                         staging_seconds(model, price, staging, gpu.copy_factor);
}

static void set_communication(const struct model *model, const struct messages *messages,
                              const struct price *price, double *parts)
{
    const struct workload *base = model->base;
    double before = workload_computation(base);
    double work =
        before > 0 ? (parts[PART_COMPUTATION] + parts[PART_KERNELS] + parts[PART_COPIES]) / before
                   : 1;
    double priced = price->halo + price->collectives, hidden = 0;
    if (model->hidden > 0)
        hidden = model->hidden *
                 fmin(fmin(work, 1), priced / (model->priced.halo + model->priced.collectives));
    parts[PART_HALO] = fmax(price->halo - hidden, 0);
    parts[PART_COLLECTIVES] = fmax(price->collectives - fmax(hidden - price->halo, 0), 0);
    if (messages->ranks == 1 || base->layout.ranks == 1)
        return;

    const struct lattice *lattice = messages->lattices.items;
    if (lattice && lattice->sweep) {
        double deeper = pipeline_depth(lattice) / pipeline_depth(base->messages.lattices.items);
        parts[PART_WAITING] = work * (model->imbalance + (model->jitter + model->other) * deeper);
        return;
    }
    double later = expected_maximum(messages->ranks) / expected_maximum(base->layout.ranks);
    parts[PART_WAITING] = work * (model->imbalance + model->jitter * later);
    parts[PART_OTHER] = model->other;
}

static struct layout layout_for(const struct scenario *scenario, const struct messages *messages)
{
    if (scenario->placement == LAYOUT_LISTED)
        return *scenario->listed;
    if (scenario->placement == LAYOUT_TILES)
        return layout_tiled(messages, scenario->per_node);
    return layout_regular(scenario->placement, scenario->ranks, scenario->per_node);
}

static int apply_terms(const struct model *model, struct prediction_row *row, struct error *err)
{
    struct job_size size = {row->ranks, row->nodes, row->per_node};
    for (enum part part = 0; part < PARTS; part++) {
        const char *term = model->request->terms[part];
        double seconds;
        if (!term)
            continue;
        if (expression_evaluate(term, size, &seconds, err) != 0)
            return error_prefix(err, "the term for %s", part_name(part));
        if (!(seconds >= 0) || isinf(seconds))
            return error_set(err,
                             "the term for %s gives %g s at %d ranks; max(0, ...) keeps one "
                             "from going below 0",
                             part_name(part), seconds, row->ranks);
        row->parts[part] = seconds * fmax(model->iterations, 1);
    }
    return 0;
}

int model_evaluate(const struct model *model, const struct scenario *scenario,
                   struct prediction_row *row, struct error *err)
{
    struct messages messages = {.ranks = scenario->ranks};
    if (model->base)
        messages = messages_grown(&model->base->messages, scenario->growth, scenario->ranks);
    struct layout layout = layout_for(scenario, &messages);
    *row = (struct prediction_row){layout.ranks, layout.nodes, layout.per_node, .low = NAN,
                                   .high = NAN};
    if (messages.lattices.count) {
        row->axes = messages.lattices.items->axes;
        memcpy(row->dims, messages.lattices.items->dims, sizeof row->dims);
    }
    if (model->base) {
        struct price price =
            messages_price(&messages, &layout, &scenario->network,
                           scenario->as_recorded ? row->algorithms : model->request->algorithms);
        memcpy(row->algorithms, price.algorithms, sizeof row->algorithms);
        row->all_to_all = price.all_to_all;
        set_computation(model, scenario, &price, row->parts);
        set_communication(model, &messages, &price, row->parts);
    }
    messages_clear(&messages);
    if (!scenario->as_recorded && apply_terms(model, row, err) != 0)
        return -1;
    for (enum part part = 0; part < PARTS; part++)
        row->seconds += row->parts[part];
    return 0;
}
