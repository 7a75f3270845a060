/* Builds the model from the runs: how computation scales, and what their time in MPI was made of.
 */
#include "analysis/predict/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Computation that falls faster than this power of the ranks is strong scaling. */
static const double STRONG_EXPONENT = -0.5, SHRUNK_FACE = 0.9;

/* By this share, a calibration may overrate the messages of a run on the same network. */
static const double CALIBRATION_SLACK = 0.25;

static int compare_runs(const void *left, const void *right)
{
    const struct workload *a = left, *b = right;
    return a->layout.ranks != b->layout.ranks ? COMPARE(b->layout.ranks, a->layout.ranks)
                                              : COMPARE(a->elapsed, b->elapsed);
}

static const char *program_of(const struct workload *run)
{
    return basename(run->context->profile->step->executable);
}

int model_check_program(const struct workload *known, const struct workload *run, struct error *err)
{
    if (strcmp(program_of(run), program_of(known)) == 0)
        return 0;
    return error_set(err, "the runs disagree: %s is of %s, but %s is of %s", run->name,
                     program_of(run), known->name, program_of(known));
}

static int read_runs(struct model *model, struct error *err)
{
    VEC_FOR (profile, &model->request->runs) {
        VEC_EXTEND(&model->runs, model->runs.count + 1);
        struct workload *run = &model->runs.items[model->runs.count - 1];
        if (workload_read(run, *profile, err) != 0 ||
            model_check_program(model->runs.items, run, err) != 0)
            return -1;
    }
    vec_sort(model->runs.items, model->runs.count, sizeof *model->runs.items, compare_runs);
    model->base = model->runs.items;
    return 0;
}

bool model_steps_differ(const struct model *model, const struct workload *run)
{
    const struct workload *base = model->base;
    return !model->request->iterations && run->iterations && base->iterations &&
           run->iterations != base->iterations && !workloads_share_steps(base, run);
}

double model_step_ratio(const struct model *model, const struct workload *run)
{
    bool counted = workloads_count_alike(model->base, run);
    return counted && model_steps_differ(model, run) ? model->base->iterations / run->iterations
                                                     : 1;
}

/* Sizes of messages are exact, and so are asked first. */
static bool runs_look_strong(const struct model *model, const struct workload *small)
{
    const struct workload *base = model->base;
    double computation =
        workload_computation(base) / workload_computation(small) / model_step_ratio(model, small);
    return messages_face_bytes(&base->messages) <
               SHRUNK_FACE * messages_face_bytes(&small->messages) ||
           log(computation) / log((double)base->layout.ranks / small->layout.ranks) <
               STRONG_EXPONENT;
}

/* Amdahl's law through the base, by least squares of the other runs' relative errors. */
static double fit_serial(const struct model *model, bool kernels)
{
    const struct workload *base = model->base;
    double own = kernels ? base->kernels : base->host, product = 0, square = 0;
    VEC_FOR (run, &model->runs) {
        double times = (double)base->layout.ranks / run->layout.ranks;
        double seconds = (kernels ? run->kernels : run->host) * model_step_ratio(model, run);
        if (!(seconds > 0))
            continue;
        double slope = own * (1 - times) / seconds;
        product += slope * (1 - own * times / seconds);
        square += slope * slope;
    }
    return square > 0 ? fmin(fmax(product / square, 0), 1) : 0;
}

/* The mean block of a kind's calls, or NaN. */
static double mean_bytes(const struct workload *run, const struct operation *like)
{
    double calls = 0, bytes = 0;
    VEC_FOR (each, &run->messages.operations) {
        if (each->kind == like->kind && each->by_hand == like->by_hand) {
            calls += each->calls;
            bytes += each->calls * each->bytes;
        }
    }
    return bytes > 0 ? bytes / calls : NAN;
}

static void fit_sizes(struct model *model, const struct workload *small)
{
    struct workload *base = model->base;
    VEC_FOR (operation, &base->messages.operations)
        operation->exponent = log(mean_bytes(base, operation) / mean_bytes(small, operation)) /
                              log((double)base->layout.ranks / small->layout.ranks);
}

static void fit_scaling(struct model *model)
{
    const struct predict_request *request = model->request;
    const struct workload *base = model->base, *small = &model->runs.items[model->runs.count - 1];
    model->several_sizes = small->layout.ranks < base->layout.ranks;
    model->looks_strong = model->several_sizes && runs_look_strong(model, small);
    model->strong = request->scaling ? request->scaling == SCALING_STRONG : model->looks_strong;
    if (!model->strong) {
        model->host_serial = model->kernel_serial = 1;
    } else if (model->looks_strong) {
        model->host_serial = fit_serial(model, false);
        model->kernel_serial = fit_serial(model, true);
    } else if (base->kernels > 0) {
        model->host_serial = base->kernels > base->host;
        model->kernel_serial =
            fmin(base->launches * gpu_empty_kernel_seconds(request->gpu) / base->kernels, 1);
    }
    if (model->several_sizes && model->strong == model->looks_strong)
        fit_sizes(model, small);
}

static void split_communication(struct model *model)
{
    const struct predict_request *request = model->request;
    const struct workload *base = model->base;
    struct growth growth = {.boundaries = request->growth.boundaries};
    struct messages messages = messages_grown(&base->messages, growth, base->layout.ranks);
    const struct algorithm *any[COLLECTIVE_KINDS] = {0};
    model->priced =
        messages_price(&messages, &base->layout,
                       request->recorded_on ? request->recorded_on : request->network, any);
    messages_clear(&messages);
    model->imbalance = fmin(base->imbalance, base->communication);
    if (!request->recorded_on)
        return;

    double priced = model->priced.halo + model->priced.collectives;
    double rest = base->communication - priced;
    double room = CALIBRATION_SLACK * priced;
    if (base->messages.may_overlap)
        room += fmin(priced, workload_computation(base));
    if (-rest > room) {
        model->excess = fmin(model->imbalance - rest, priced);
        return;
    }
    /* The slowest rank need not be the one with the most messages, so imbalance gives way first. */
    model->hidden = fmax(-rest, 0);
    rest = fmax(rest, 0);
    model->imbalance = fmin(model->imbalance, rest);
    model->jitter = fmin(rest - model->imbalance, fmax(base->sync - model->imbalance, 0));
    model->other = rest - model->imbalance - model->jitter;
}

static int check_request(const struct model *model, struct error *err)
{
    const struct predict_request *request = model->request;
    const struct workload *base = model->base;
    const struct lattice *lattice = base->messages.lattices.items;
    const struct gpu_speeds *gpu = request->gpu;
    if (base->layout.ranks == 1 && !(request->terms[PART_HALO] && request->terms[PART_COLLECTIVES]))
        return error_set(err,
                         "%s has one rank, and so shows no communication: record 8 ranks or more, "
                         "or give a --term for halo and for collectives",
                         base->name);
    if (!lattice && (request->growth.dims || request->placement == LAYOUT_TILES))
        return error_set(err, "%s shows no grid of ranks, which --grid and --placement tiles need",
                         base->name);
    if (lattice && request->growth.axes && request->growth.axes < lattice->axes)
        return error_set(err, "the grid of %s has %d axes, and cannot be given fewer", base->name,
                         lattice->axes);
    if (request->staging == STAGING_HOST && !(base->staged > 0) &&
        !(gpu && isfinite(gpu->to_host + gpu->to_device + gpu->copy_latency_seconds)))
        return error_set(err, "--staging host needs the speeds of copies, which \"sonde calibrate "
                              "gpu\" adds to the machine file");
    return 0;
}

int model_build(struct model *model, const struct predict_request *request, struct error *err)
{
    *model = (struct model){request, .iterations = request->iterations, .gpu = GPU_UNCHANGED,
                            .strong = request->scaling == SCALING_STRONG};
    if (!request->runs.count)
        return 0;
    if (read_runs(model, err) != 0 || check_request(model, err) != 0 ||
        (request->gpu_move &&
         gpu_change_for(model->base->context, request->gpu_move, &model->gpu, err) != 0))
        return -1;
    if (!model->iterations)
        model->iterations = model->base->iterations;
    fit_scaling(model);
    split_communication(model);
    return 0;
}

void model_clear(struct model *model)
{
    VEC_FOR (run, &model->runs)
        workload_clear(run);
    free(model->runs.items);
}

/* The main lattice, if it was not declared and no axis of it is longer than 2. */
static const struct lattice *small_lattice(const struct model *model)
{
    const struct lattice *lattice = model->base->messages.lattices.items;
    for (int axis = 0; lattice && axis < lattice->axes; axis++)
        if (lattice->declared || lattice->dims[axis] > 2)
            return NULL;
    return lattice;
}

bool model_may_have_more_axes(const struct model *model)
{
    const struct lattice *lattice = small_lattice(model);
    return lattice && lattice->axes < 3 && !model->request->growth.axes;
}

/* Diagonals would show a stencil. */
bool model_may_be_butterfly(const struct model *model)
{
    const struct lattice *lattice = small_lattice(model);
    if (!lattice || lattice->axes < 3 || model->request->growth.axes || model->request->growth.dims)
        return false;
    VEC_FOR (direction, &lattice->directions) {
        int moves = 0;
        for (int axis = 0; axis < lattice->axes; axis++)
            moves += direction->offset[axis] != 0;
        if (moves > 1)
            return false;
    }
    return true;
}

/* One message a step to each neighbour cannot be the messages of two faces. */
bool model_may_be_periodic(const struct model *model)
{
    const struct lattice *lattice = small_lattice(model);
    bool counted = model->request->iterations || !model->base->bare_count;
    return lattice && !model->request->growth.boundaries &&
           (!counted || lattice->directions.items->messages >= 2 * model->iterations);
}
