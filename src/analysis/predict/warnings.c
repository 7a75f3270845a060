/* Says why a prediction may be far off, or is of no use. */
#include "analysis/predict/model.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Shares from which a doubt is worth a warning. */
static const double NOTABLE_TIME = 0.1, NOTABLE_BYTES = 0.2, POOR_FIT = 0.25, FEW_COUNTERS = 0.9;
static const double NOTABLE_HALO = 0.01, NOTABLE_SET_UP = 0.25, NOTABLE_CPU_WAIT = 0.15;

static void warn_of_pattern(const struct model *model, sentences *list)
{
    const struct workload *base = model->base;
    if (base->nccl > 0)
        sentences_add(list, "NCCL's traffic is priced as MPI's, since only MPI was calibrated.");
    if (model->request->terms[PART_HALO] ||
        model->priced.halo < NOTABLE_HALO * model->priced.collectives)
        return;
    if (base->messages.unknown_share > NOTABLE_BYTES)
        sentences_add(
            list,
            "The pattern is unknown: %s of the point-to-point bytes fit none. Each rank is "
            "taken to keep its %.1f peers, and the range allows for more, all on other nodes.",
            units_percent(base->messages.unknown_share).text, base->messages.irregular.peers);
    if (model_may_have_more_axes(model))
        sentences_add(
            list,
            "%d ranks are too few to show whether the grid has more axes. The range allows "
            "for three: give --axes, or record 8 ranks or more.",
            base->layout.ranks);
    if (model_may_be_butterfly(model))
        sentences_add(
            list, "A grid with only axes of 2 is also a butterfly, which would gain a partner with "
                  "each doubling. Times and range are for a grid: confirm that with --axes, or "
                  "record more ranks.");
    if (model_may_be_periodic(model))
        sentences_add(
            list,
            "Axes of 2 do not show whether they wrap around, and are taken as open. The range "
            "allows for both: give --boundaries.");
}

static void warn_of_status(const struct workload *run, sentences *list)
{
    const char *status = profile_fact(run->context->profile, "exit_status");
    if (status && strcmp(status, "0") != 0)
        sentences_add(list,
                      "The command of %s ended with status %s, so it may not have done its work.",
                      run->name, status);
}

static void warn_of_inputs(const struct model *model, sentences *list)
{
    const struct workload *base = model->base;
    struct quantity priced = units_seconds(model->priced.halo + model->priced.collectives);
    struct quantity spent = units_seconds(base->communication);
    VEC_FOR (run, &model->runs)
        warn_of_status(run, list);
    if (model->excess > 0)
        sentences_add(
            list,
            "The inputs disagree: by the machine file the run's messages take %s, but it "
            "spent only %s in MPI. The file is believed. If the run was on another network, "
            "give --recorded-on.",
            priced.text, spent.text);
    if (model->hidden > NOTABLE_TIME * base->elapsed)
        sentences_add(
            list,
            "By the machine file the run's messages take %s, but it spent only %s in MPI. The "
            "difference is taken as hidden behind computation. If the run was on another "
            "network, give --recorded-on.",
            priced.text, spent.text);
    if (model->other + model->jitter > 2 * NOTABLE_TIME * base->elapsed)
        sentences_add(
            list,
            "Messages and steady imbalance explain only %s of the run's %s in MPI. The rest "
            "is carried over as waiting and other. A busy machine, I/O or a slower network "
            "(--recorded-on) can cause that.",
            units_seconds(base->communication - model->other - model->jitter).text, spent.text);
    if (model->several_sizes && model->strong != model->looks_strong)
        sentences_add(list, "The inputs disagree: the runs look like %s scaling.",
                      model->strong ? "weak" : "strong");
    if (model->input_error > NOTABLE_TIME)
        sentences_add(list, "The runs disagree: the model of the largest misses another by %s.",
                      units_percent(model->input_error).text);
}

static void warn_of_machine(const struct model *model, const bool used[SIDES], sentences *list)
{
    const struct predict_request *request = model->request;
    const struct network_link *on = &request->network->links[ON_NODE];
    const struct network_link *off = &request->network->links[OFF_NODE];
    if (used[OFF_NODE] && !off->measured)
        sentences_add(
            list, "The network between nodes was not measured. One of 1.5 us and 100 Gbit/s stands "
                  "in, and the range allows for ten times slower. Calibrate on two nodes.");
    if (used[ON_NODE] && !on->measured)
        sentences_add(
            list,
            "Messages within a node were not measured; 0.5 us and 10 GB/s stand in. Calibrate "
            "with two ranks or more a node.");
    double fit = fit_mean((used[OFF_NODE] && off->measured ? off : on)->halo);
    if (fit > POOR_FIT)
        sentences_add(list, "The calibration misses its own timings by %s on average.",
                      units_percent(fit).text);
    if (request->gpu_move && model->gpu.covered < FEW_COUNTERS)
        sentences_add(
            list, "%s of the kernels' time has no counters (--kernels), so its change is a guess.",
            units_percent(1 - model->gpu.covered).text);
}

static void warn_of_steps(const struct model *model, const struct workload *run, sentences *list)
{
    if (!model_steps_differ(model, run))
        return;
    double ratio = model_step_ratio(model, run);
    struct quantity own = units_exact((uint64_t)run->iterations);
    struct quantity base = units_exact((uint64_t)model->base->iterations);
    if (ratio != 1)
        sentences_add(list,
                      "%s made %s steps and %s made %s, so its times are multiplied by %.3g. "
                      "If they made the same steps, give --iterations.",
                      run->name, own.text, model->base->name, base.text, ratio);
    else
        sentences_add(
            list,
            "The loop of %s was counted %s times and that of %s %s times, but perhaps not in the "
            "same way. They are taken to have made the same steps.",
            run->name, own.text, model->base->name, base.text);
}

static void judge_runs(const struct model *model, struct prediction *prediction)
{
    const struct workload *base = model->base;
    VEC_FOR (run, &model->runs) {
        warn_of_steps(model, run, &prediction->warnings);
        if (run->cpu_wait > NOTABLE_CPU_WAIT)
            sentences_add(
                &prediction->unreliable,
                "%s was short of CPUs: its ranks waited for one for %s of the time. Record it "
                "again on idle nodes, with a core for each rank and thread.",
                run->name, units_percent(run->cpu_wait).text);
    }
    if (model->request->iterations)
        return;
    if (!base->iterations)
        sentences_add(
            &prediction->unreliable,
            "%s has no steady step: no loop of ten or more fills much of it, so nothing shows "
            "that a larger run repeats this work. Select one phase with --region, or --from and "
            "--to; or give --iterations if it does have steps.",
            base->name);
    else if (base->in_loop < 1 - NOTABLE_SET_UP)
        sentences_add(
            &prediction->warnings,
            "%s of the time of %s is outside its loop, yet is scaled like the steps. Record more "
            "steps, or select the loop with --region, or --from and --to.",
            units_percent(1 - base->in_loop).text, base->name);
}

/* Only the links that some job here uses. */
static void judge_network(const struct network *network, const bool used[SIDES], sentences *list)
{
    for (enum side side = 0; side < SIDES; side++) {
        char *spoilt = used[side] ? link_spoilt(&network->links[side], side) : NULL;
        if (spoilt)
            VEC_PUSH(list, spoilt);
    }
}

static void note_links(const struct prediction_row *row, bool used[SIDES])
{
    used[ON_NODE] |= row->per_node > 1;
    used[OFF_NODE] |= row->nodes > 1;
}

static void warn_of_sharing(const struct model *model, struct prediction *prediction)
{
    int32_t recorded = model->base->layout.per_node;
    bool differs = false;
    VEC_FOR (row, &prediction->rows)
        differs |= row->per_node != recorded;
    VEC_FOR (check, &prediction->checks)
        differs |= check->predicted.per_node != recorded;
    if (differs && !model->request->terms[PART_COMPUTATION])
        sentences_add(
            &prediction->warnings,
            "%s had %d rank%s a node, and what ranks cost each other in cores, caches and memory "
            "is not modelled. With another number, computation can be off by half, which is more "
            "than the range allows for.",
            model->base->name, recorded, text_plural(recorded));
}

void model_warn(const struct model *model, struct prediction *prediction)
{
    const struct predict_request *request = model->request;
    bool used[SIDES] = {0}, recorded[SIDES] = {0};
    VEC_FOR (row, &prediction->rows)
        note_links(row, used);
    VEC_FOR (check, &prediction->checks)
        note_links(&check->predicted, used);
    VEC_FOR (input, &prediction->inputs)
        note_links(&input->predicted, request->recorded_on == request->network ? used : recorded);
    judge_network(request->network, used, &prediction->unreliable);
    if (request->recorded_on)
        judge_network(request->recorded_on, recorded, &prediction->unreliable);

    warn_of_pattern(model, &prediction->warnings);
    warn_of_inputs(model, &prediction->warnings);
    warn_of_machine(model, used, &prediction->warnings);
    judge_runs(model, prediction);
    warn_of_sharing(model, prediction);
}

void model_warn_of_check(const struct model *model, const struct workload *run,
                         struct prediction *prediction)
{
    if (model->base)
        warn_of_steps(model, run, &prediction->warnings);
    warn_of_status(run, &prediction->warnings);
    if (run->cpu_wait > NOTABLE_CPU_WAIT)
        sentences_add(
            &prediction->warnings,
            "The ranks of %s waited for a CPU for %s of the time, which the prediction leaves out.",
            run->name, units_percent(run->cpu_wait).text);
}
