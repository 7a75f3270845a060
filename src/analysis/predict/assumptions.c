/* Says what a prediction assumes. */
#include "analysis/predict/model.h"
#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

static const double NOTABLE_JITTER = 0.01; /* of the run */

static void assume_scaling(const struct model *model, sentences *list)
{
    const char *source = model->request->scaling ? ""
                         : model->several_sizes  ? ", as the runs show"
                                                 : ". For one problem at every size, give "
                                                   "--scaling strong";
    if (!model->strong) {
        sentences_add(list, "Weak scaling: each rank's work stays the same%s.", source);
        return;
    }
    sentences_add(list, "Strong scaling: the problem stays the same%s.", source);
    const char *basis =
        model->looks_strong ? "by the runs" : "which a run of another size would test";
    if (model->base->kernels > 0)
        sentences_add(list, "%s of the host's time and %s of the kernels' does not shrink, %s.",
                      units_percent(model->host_serial).text,
                      units_percent(model->kernel_serial).text, basis);
    else if (model->host_serial == 0)
        sentences_add(list, "All the computation shrinks with the ranks, %s.", basis);
    else
        sentences_add(list, "%s of the computation does not shrink, %s.",
                      units_percent(model->host_serial).text, basis);
}

static void assume_shapes(const struct model *model, sentences *list)
{
    const struct messages *messages = &model->base->messages;
    const struct lattice *lattice = messages->lattices.items;
    if (lattice) {
        struct buffer dims = {0};
        for (int axis = 0; axis < lattice->axes; axis++)
            buffer_printf(&dims, "%s%d", axis ? "x" : "", lattice->dims[axis]);
        sentences_add(
            list,
            "The grid of %s, with messages in %zu direction%s, grows as listed, numbered row by "
            "row. A rank sends %s.",
            buffer_text(&dims), lattice->directions.count,
            text_plural((double)lattice->directions.count),
            messages->serial < 0.1   ? "to all its neighbours at once"
            : messages->serial > 0.9 ? "to one neighbour after another"
                                     : "to some neighbours at a time");
        free(dims.data);
    }
    if (lattice && lattice->sweep)
        sentences_add(list, "Waiting in the sweep grows with the hops from corner to corner.");
    bool groups = false, by_hand = messages->transposed.messages > 0;
    VEC_FOR (operation, &messages->operations) {
        groups |= operation->size < messages->ranks && !operation->per_node;
        by_hand |= operation->by_hand != NULL;
    }
    if (by_hand)
        sentences_add(
            list,
            "Sends that form a tree, butterfly, transpose or many-to-many keep that form, and "
            "count as halo.");
    if (groups)
        sentences_add(
            list,
            "Smaller groups grow as the same power of the ranks: rows of a square stay rows.");
}

static void assume_algorithms(const struct prediction_row *row, sentences *list)
{
    struct buffer used = {0};
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
        if (row->algorithms[kind])
            buffer_printf(&used, "%s%s by %s", used.length ? ", " : "", collective_name(kind),
                          algorithm_name(row->algorithms[kind]));
    if (used.length)
        sentences_add(list, "Collectives at %s ranks: %s.", units_exact((uint64_t)row->ranks).text,
                      buffer_text(&used));
    free(used.data);
}

static void assume_machine(const struct model *model, const struct prediction_row *row,
                           sentences *list)
{
    static const char *const placements[] = {"in rank order", "dealt out in turn",
                                             "each holding the best box of the grid where one fits",
                                             "in the order listed"};
    const struct predict_request *request = model->request;
    sentences_add(
        list, "Nodes have %d rank%s%s, %s. A rank computes as quickly as it did in the run.",
        row->per_node, text_plural(row->per_node),
        request->per_node ? "" : " as in the run (--per-node)", placements[request->placement]);
    sentences_add(
        list, "Switches add no delay beyond that between two nodes, and the program takes as many "
              "steps at every size.");
    if (request->latency != 1 || request->bandwidth != 1)
        sentences_add(list,
                      "Between nodes, latency is %g times and bandwidth %g times that calibrated.",
                      request->latency, request->bandwidth);
    if (!request->recorded_on)
        sentences_add(
            list, "The run's own network is unknown, so of its time in MPI only the imbalance is "
                  "kept.");
    if (model->jitter > NOTABLE_JITTER * model->base->elapsed)
        sentences_add(
            list,
            "Waiting for ranks that are late by turns grows as the latest of more ranks does.");
}

static void assume_gpu(const struct model *model, sentences *list)
{
    const struct predict_request *request = model->request;
    if (request->gpu_move)
        sentences_add(list, "On %s, kernels take %.3g times as long, by %s.",
                      *request->gpu->name ? request->gpu->name : "the other GPU", model->gpu.factor,
                      request->gpu_move->counters ? "their counters" : "memory bandwidth");
    if (request->staging == STAGING_GPU_AWARE)
        sentences_add(list, "MPI sends from the GPU's memory as quickly as from the host's%s.",
                      model->base->staged > 0 ? "" : "; the run shows no staging to save");
    else if (request->staging == STAGING_HOST || model->base->staged > 0)
        sentences_add(list, "Each halo message is copied to the host and back to a GPU.");
}

void model_assume(const struct model *model, const struct prediction_row *row, sentences *list)
{
    if (model->base) {
        assume_scaling(model, list);
        assume_shapes(model, list);
        assume_algorithms(row, list);
        assume_machine(model, row, list);
        assume_gpu(model, list);
    } else {
        sentences_add(list, "The terms are the whole model, so there is no range.");
    }
    for (enum part part = 0; part < PARTS; part++)
        if (model->request->terms[part])
            sentences_add(
                list, "As given, %s takes %s %s.", part_name(part), model->request->terms[part],
                model->iterations || !model->base ? "a step" : "in all, since no loop was found");
}
