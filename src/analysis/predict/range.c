/* How far a prediction may be off: other readings of the runs, and a margin on each part.
 *
 * The margins are judgement, not statistics. docs/predict.md lists them. */
#include "analysis/predict/model.h"

#include <math.h>

static const double COMPUTATION_MARGIN = 0.03;
static const double CACHE_GAIN = 0.1;      /* of computation, as a rank's part shrinks */
static const double UNSEEN_SERIAL = 0.05;  /* of one run's computation */
static const double NODE_SHARING = 0.15;   /* of computation, for each doubling of ranks a node */
static const double THICK_FACES = 0.25;    /* of a halo that shrinks: its corners do not */
static const double MESSAGE_MARGIN = 0.1;  /* beyond the calibration's own error */
static const double SWITCH_MARGIN = 0.05;  /* for each doubling of two nodes */
static const double UNMEASURED_LINK = 10;  /* times slower or faster than its stand-in */
static const double MOST_OTHER_GROWTH = 4; /* of unexplained time */

static void cover(const struct model *model, const struct scenario *other,
                  struct prediction_row *row)
{
    struct prediction_row result;
    if (model_evaluate(model, other, &result, NULL) != 0)
        return;
    row->low = fmin(row->low, result.seconds);
    row->high = fmax(row->high, result.seconds);
}

static void cover_readings(const struct model *model, const struct scenario *scenario,
                           struct prediction_row *row)
{
    struct scenario most = *scenario, least = *scenario;
    most.growth.dense = true;
    if (model_may_have_more_axes(model))
        most.growth.axes = 3;
    if (model_may_be_periodic(model))
        least.growth.boundaries = BOUNDARIES_PERIODIC;
    for (enum side side = 0; side < SIDES; side++) {
        if (scenario->network.links[side].measured)
            continue;
        most.network = network_changed(&most.network, side, UNMEASURED_LINK, 1 / UNMEASURED_LINK);
        least.network = network_changed(&least.network, side, 0.5, 2);
    }
    cover(model, &most, row);
    cover(model, &least, row);
}

static void widen(const struct model *model, enum part part, double down, double up,
                  struct prediction_row *row)
{
    if (model->request->terms[part])
        return;
    row->low -= fmin(down, row->parts[part]);
    row->high += up;
}

/* From 0 to 1: how much of a rank's part is gone. */
static double shrunk_by(const struct model *model, const struct prediction_row *row)
{
    return model->strong ? fmax(1 - (double)model->base->layout.ranks / row->ranks, 0) : 0;
}

static void widen_computation(const struct model *model, struct prediction_row *row)
{
    const struct workload *base = model->base;
    const struct gpu_change *gpu = &model->gpu;
    double shrunk = shrunk_by(model, row);
    double down = COMPUTATION_MARGIN + CACHE_GAIN * shrunk;
    double serial = (model->looks_strong ? COMPUTATION_MARGIN : UNSEEN_SERIAL) * shrunk;
    double host = row->parts[PART_COMPUTATION], kernels = row->parts[PART_KERNELS];
    /* Ranks on a node share its caches and memory, and its cores' clock. */
    double sharing = pow(1 + NODE_SHARING, log2((double)row->per_node / base->layout.per_node));
    widen(model, PART_COMPUTATION, (down + fmax(1 - sharing, 0)) * host,
          (COMPUTATION_MARGIN + fmax(sharing - 1, 0)) * host + serial * base->host, row);
    widen(model, PART_KERNELS, (down + 1 - gpu->low / gpu->factor) * kernels,
          (COMPUTATION_MARGIN + gpu->high / gpu->factor - 1) * kernels +
              serial * base->kernels * gpu->factor,
          row);
    double copies = MESSAGE_MARGIN * row->parts[PART_COPIES];
    widen(model, PART_COPIES, copies, copies, row);
}

static void widen_communication(const struct model *model, const struct network *network,
                                struct prediction_row *row)
{
    const double *parts = row->parts;
    double priced = model->priced.halo + model->priced.collectives;
    const struct network_link *link = &network->links[row->nodes > 1];
    double down = MESSAGE_MARGIN + fit_mean(link->halo) + link->cpu_wait;
    double up = down + SWITCH_MARGIN * fmax(log2(row->nodes / 2.0), 0);
    if (model->excess > 0)
        down = fmax(down, model->excess / priced);
    widen(model, PART_HALO, down * parts[PART_HALO],
          (up + THICK_FACES * shrunk_by(model, row)) * parts[PART_HALO] + model->hidden, row);
    /* Libraries change their algorithms with the number of ranks. And in an all-to-all, several
     * nodes may send to one at once, which two cannot show. */
    double contended = row->nodes > 2 ? row->all_to_all : 0;
    widen(model, PART_COLLECTIVES, 2 * down * parts[PART_COLLECTIVES],
          2 * up * parts[PART_COLLECTIVES] + contended, row);

    double unknown =
        model->request->recorded_on ? 0 : fmax(model->base->sync - model->imbalance, 0);
    unknown *= model->strong ? (double)model->base->layout.ranks / row->ranks : 1;
    widen(model, PART_WAITING, parts[PART_WAITING] / 2, parts[PART_WAITING] / 2 + unknown, row);
    double growth = priced > 0 ? (parts[PART_HALO] + parts[PART_COLLECTIVES]) / priced : 1;
    widen(model, PART_OTHER, parts[PART_OTHER] / 2,
          parts[PART_OTHER] * fmin(fmax(growth - 1, 0.5), MOST_OTHER_GROWTH), row);
}

void model_range(const struct model *model, const struct scenario *scenario,
                 struct prediction_row *row)
{
    if (!model->base)
        return;
    row->low = row->high = row->seconds;
    cover_readings(model, scenario, row);
    double least = row->low;
    row->low = row->seconds;
    widen_computation(model, row);
    widen_communication(model, &scenario->network, row);
    row->low *= least / fmax(row->seconds, 1e-300) / (1 + model->input_error);
    row->low *= 1 - model->base->cpu_wait;
    row->high *= 1 + model->input_error;
}
