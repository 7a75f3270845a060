/* Says what a prediction assumes, and why it may be far off. */
#include "analysis/predict/model.h"
#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Shares from which a doubt is worth a warning. */
static const double NOTABLE_TIME = 0.1, NOTABLE_BYTES = 0.2, POOR_FIT = 0.25, FEW_COUNTERS = 0.9;

static __attribute__((format(printf, 2, 3))) void say(sentences *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(list, text_vformat(format, arguments));
    va_end(arguments);
}

static void assume_scaling(const struct model *model, sentences *list)
{
    const char *source = model->request->scaling ? ""
                         : model->several_sizes  ? ", as the runs show"
                                                 : ". For one problem at every size, give "
                                                   "--scaling strong";
    if (!model->strong) {
        say(list, "Weak scaling: each rank's work stays the same%s.", source);
        return;
    }
    say(list, "Strong scaling: the problem stays the same%s.", source);
    const char *basis =
        model->looks_strong ? "by the runs" : "which a run of another size would test";
    if (model->base->kernels > 0)
        say(list, "%s of the host's time and %s of the kernels' does not shrink, %s.",
            units_percent(model->host_serial).text, units_percent(model->kernel_serial).text,
            basis);
    else
        say(list, "%s of the computation does not shrink, %s.",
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
        say(list,
            "The grid of %s, with messages in %zu directions, grows as listed, numbered row by "
            "row. A rank sends %s.",
            buffer_text(&dims), lattice->directions.count,
            messages->serial < 0.1   ? "to all its neighbours at once"
            : messages->serial > 0.9 ? "to one neighbour after another"
                                     : "to some neighbours at a time");
        free(dims.data);
    }
    if (lattice && lattice->sweep)
        say(list, "Waiting in the sweep grows with the hops from corner to corner.");
    bool groups = false, by_hand = messages->transposed.messages > 0;
    VEC_FOR (operation, &messages->operations) {
        groups |= operation->size < messages->ranks && !operation->per_node;
        by_hand |= operation->by_hand != NULL;
    }
    if (by_hand)
        say(list,
            "Sends that form a tree, butterfly, transpose or many-to-many keep that form, and "
            "count as halo.");
    if (groups)
        say(list,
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
        say(list, "Collectives at %s ranks: %s.", units_exact((uint64_t)row->ranks).text,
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
    say(list, "Nodes have %d rank%s%s, %s. A rank computes as quickly as it did in the run.",
        row->per_node, text_plural(row->per_node),
        request->per_node ? "" : " as in the run (--per-node)", placements[request->placement]);
    say(list, "Switches add no delay beyond that between two nodes, and the program takes as many "
              "steps at every size.");
    if (request->latency != 1 || request->bandwidth != 1)
        say(list, "Between nodes, latency is %g times and bandwidth %g times that calibrated.",
            request->latency, request->bandwidth);
    if (!request->recorded_on)
        say(list, "The run's own network is unknown, so of its time in MPI only the imbalance is "
                  "kept.");
    if (model->jitter > NOTABLE_TIME / 10 * model->base->elapsed)
        say(list,
            "Waiting for ranks that are late by turns grows as the latest of more ranks does.");
}

static void assume_gpu(const struct model *model, sentences *list)
{
    const struct predict_request *request = model->request;
    if (request->gpu_move)
        say(list, "On %s, kernels take %.3g times as long, by %s.",
            *request->gpu->name ? request->gpu->name : "the other GPU", model->gpu.factor,
            request->gpu_move->counters ? "their counters" : "memory bandwidth");
    if (request->staging == STAGING_GPU_AWARE)
        say(list, "MPI sends from the GPU's memory as quickly as from the host's%s.",
            model->base->staged > 0 ? "" : "; the run shows no staging to save");
    else if (request->staging == STAGING_HOST || model->base->staged > 0)
        say(list, "Each halo message is copied to the host and back to a GPU.");
}

static void warn_of_pattern(const struct model *model, sentences *list)
{
    const struct workload *base = model->base;
    if (model->request->terms[PART_HALO])
        return;
    if (base->messages.unknown_share > NOTABLE_BYTES)
        say(list,
            "The pattern is unknown: %s of the point-to-point bytes fit none. Each rank is "
            "taken to keep its %.1f peers, and the range allows for more, all on other nodes.",
            units_percent(base->messages.unknown_share).text, base->messages.irregular.peers);
    if (model_may_have_more_axes(model))
        say(list,
            "%d ranks are too few to show whether the grid has more axes. The range allows "
            "for three: give --axes, or record 8 ranks or more.",
            base->layout.ranks);
    if (model_may_be_butterfly(model))
        say(list, "A grid with only axes of 2 is also a butterfly, which would gain a partner with "
                  "each doubling. Times and range are for a grid: confirm that with --axes, or "
                  "record more ranks.");
    if (model_may_be_periodic(model))
        say(list,
            "Axes of 2 do not show whether they wrap around, and are taken as open. The range "
            "allows for both: give --boundaries.");
    if (base->nccl > 0)
        say(list, "NCCL's traffic is priced as MPI's, since only MPI was calibrated.");
}

static void warn_of_inputs(const struct model *model, sentences *list)
{
    const struct workload *base = model->base;
    struct quantity priced = units_seconds(model->priced.halo + model->priced.collectives);
    struct quantity spent = units_seconds(base->communication);
    VEC_FOR (run, &model->runs) {
        const char *status = profile_fact(run->context->profile, "exit_status");
        if (status && strcmp(status, "0") != 0)
            say(list, "The command of %s ended with status %s, so it may not have done its work.",
                run->name, status);
    }
    if (model->excess > 0)
        say(list,
            "The inputs disagree: by the machine file the run's messages take %s, but it "
            "spent only %s in MPI. The file is believed. If the run was on another network, "
            "give --recorded-on.",
            priced.text, spent.text);
    if (model->hidden > NOTABLE_TIME * base->elapsed)
        say(list,
            "By the machine file the run's messages take %s, but it spent only %s in MPI. The "
            "difference is taken as hidden behind computation. If the run was on another "
            "network, give --recorded-on.",
            priced.text, spent.text);
    if (model->other + model->jitter > 2 * NOTABLE_TIME * base->elapsed)
        say(list,
            "Messages and steady imbalance explain only %s of the run's %s in MPI. The rest "
            "is carried over as waiting and other. A busy machine, I/O or a slower network "
            "(--recorded-on) can cause that.",
            units_seconds(base->communication - model->other - model->jitter).text, spent.text);
    if (model->several_sizes && model->strong != model->looks_strong)
        say(list, "The inputs disagree: the runs look like %s scaling.",
            model->strong ? "weak" : "strong");
    if (model->input_error > NOTABLE_TIME)
        say(list, "The runs disagree: the model of the largest misses another by %s.",
            units_percent(model->input_error).text);
}

static void warn_of_machine(const struct model *model, const struct prediction_row *row,
                            sentences *list)
{
    const struct predict_request *request = model->request;
    const struct network_link *on = &request->network->links[ON_NODE];
    const struct network_link *off = &request->network->links[OFF_NODE];
    if (row->nodes > 1 && !off->measured)
        say(list, "The network between nodes was not measured. One of 1.5 us and 100 Gbit/s stands "
                  "in, and the range allows for ten times slower. Calibrate on two nodes.");
    if (row->per_node > 1 && !on->measured)
        say(list,
            "Messages within a node were not measured; 0.5 us and 10 GB/s stand in. Calibrate "
            "with two ranks or more a node.");
    double fit = fit_mean((row->nodes > 1 && off->measured ? off : on)->halo);
    if (fit > POOR_FIT)
        say(list, "The calibration misses its own timings by %s on average.",
            units_percent(fit).text);
    if (request->gpu_move && model->gpu.covered < FEW_COUNTERS)
        say(list, "%s of the kernels' time has no counters (--kernels), so its change is a guess.",
            units_percent(1 - model->gpu.covered).text);
}

void model_remarks(const struct model *model, struct prediction *prediction)
{
    const struct prediction_row *largest = prediction->rows.items;
    VEC_FOR (row, &prediction->rows)
        largest = row->ranks > largest->ranks ? row : largest;
    if (!largest)
        largest = &prediction->checks.items->predicted;
    if (model->base) {
        assume_scaling(model, &prediction->assumptions);
        assume_shapes(model, &prediction->assumptions);
        assume_algorithms(largest, &prediction->assumptions);
        assume_machine(model, largest, &prediction->assumptions);
        assume_gpu(model, &prediction->assumptions);
        warn_of_pattern(model, &prediction->warnings);
        warn_of_inputs(model, &prediction->warnings);
        warn_of_machine(model, largest, &prediction->warnings);
    } else {
        say(&prediction->assumptions, "The terms are the whole model, so there is no range.");
    }
    for (enum part part = 0; part < PARTS; part++)
        if (model->request->terms[part])
            say(&prediction->assumptions, "As given, %s takes %s %s.", part_name(part),
                model->request->terms[part],
                model->iterations || !model->base ? "a step" : "in all, since no loop was found");
}
