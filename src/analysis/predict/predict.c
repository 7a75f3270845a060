/* Evaluates the model at each size that was asked for, and scores it on real runs. */
#include "analysis/predict/model.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* A doubling that saves less than this share of the time is no quicker. */
static const double LEAST_SAVING = 0.01;

struct job {
    struct model model;
    struct prediction *prediction;
    double reference_seconds;
};

static double efficiency_of_row(const struct job *job, const struct prediction_row *row)
{
    double share = job->model.strong ? (double)job->prediction->reference / row->ranks : 1;
    return job->reference_seconds * share / row->seconds;
}

static int finish_row(const struct job *job, const struct scenario *scenario,
                      struct prediction_row *row, struct error *err)
{
    if (model_evaluate(&job->model, scenario, row, err) != 0)
        return -1;
    model_range(&job->model, scenario, row);
    row->efficiency = efficiency_of_row(job, row);
    return 0;
}

static int score(const struct job *job, const struct workload *run, bool as_recorded,
                 struct prediction_score *result, struct error *err)
{
    const struct model *model = &job->model;
    const struct lattice *own = run->messages.lattices.items;
    const struct lattice *seen = model->base ? model->base->messages.lattices.items : NULL;
    struct scenario scenario = model_scenario(model, run->layout.ranks);
    scenario.placement = LAYOUT_LISTED;
    scenario.listed = &run->layout;
    scenario.as_recorded = as_recorded;
    if (as_recorded && model->request->recorded_on)
        scenario.network = *model->request->recorded_on;
    if (as_recorded && run != model->base && own && seen && own->axes == seen->axes &&
        scenario.growth.axes <= own->axes)
        scenario.growth.dims = own->dims;
    double ratio = 1;
    if (model->base)
        ratio = model_step_ratio(model, run);
    else if (run->iterations && !model->request->iterations)
        ratio = fmax(model->iterations, 1) / run->iterations;
    *result = (struct prediction_score){run->name, .seconds = run->elapsed * ratio,
                                        .computation = workload_computation(run) * ratio,
                                        .step_factor = ratio};
    int status = as_recorded ? model_evaluate(model, &scenario, &result->predicted, err)
                             : finish_row(job, &scenario, &result->predicted, err);
    result->error = result->predicted.seconds / result->seconds - 1;
    return status;
}

static void score_inputs(struct job *job)
{
    struct model *model = &job->model;
    VEC_FOR (run, &model->runs) {
        struct prediction_score result;
        score(job, run, true, &result, NULL);
        if (!model->request->recorded_on)
            result.error = NAN;
        if (run != model->base)
            model->input_error = fmax(model->input_error, fabs(result.error));
        VEC_PUSH(&job->prediction->inputs, result);
    }
}

static int score_check(struct job *job, const struct profile *profile, struct error *err)
{
    struct workload run;
    struct prediction_score result;
    int status = workload_read(&run, profile, err);
    if (status == 0 && job->model.base)
        status = model_check_program(job->model.base, &run, err);
    VEC_FOR (input, &job->model.request->runs)
        if (status == 0 && (*input)->step->world == profile->step->world &&
            (*input)->step->started == profile->step->started &&
            (*input)->rank_count == profile->rank_count && (*input)->elapsed == profile->elapsed)
            status = error_set(err,
                               "%s is one of the runs that the model is made from, so it "
                               "cannot check the model",
                               profile->name);
    if (status == 0 && (status = score(job, &run, false, &result, err)) == 0) {
        VEC_PUSH(&job->prediction->checks, result);
        model_warn_of_check(&job->model, &run, job->prediction);
    }
    workload_clear(&run);
    return status;
}

static int add_row(struct job *job, int32_t ranks, struct error *err)
{
    const struct predict_request *request = job->model.request;
    struct scenario scenario = model_scenario(&job->model, ranks);
    struct layout listed = {0};
    scenario.growth.dims = request->growth.dims;
    if (request->order) {
        int32_t *node_of = xcalloc((size_t)ranks, sizeof *node_of);
        for (int32_t slot = 0; slot < ranks; slot++)
            node_of[request->order[slot]] = slot / scenario.per_node;
        listed = layout_listed(node_of, ranks, (ranks - 1) / scenario.per_node + 1);
        scenario.placement = LAYOUT_LISTED;
        scenario.listed = &listed;
    }
    struct prediction_row row;
    int status = finish_row(job, &scenario, &row, err);
    if (status == 0)
        VEC_PUSH(&job->prediction->rows, row);
    layout_clear(&listed);
    return status;
}

/* Ends early, with nothing found, at a size for which a term has no value. */
static void find_limits(struct job *job)
{
    struct prediction *prediction = job->prediction;
    int32_t ranks = prediction->reference, fastest = ranks;
    double least = job->reference_seconds;
    for (; ranks <= LIMIT_RANKS / 2; ranks *= 2) {
        struct scenario scenario = model_scenario(&job->model, 2 * ranks);
        struct prediction_row row;
        if (model_evaluate(&job->model, &scenario, &row, NULL) != 0)
            break;
        double efficiency = efficiency_of_row(job, &row);
        if (!prediction->pays_until && efficiency < prediction->least_efficiency)
            prediction->pays_until = ranks;
        if (!prediction->surely_until) {
            model_range(&job->model, &scenario, &row);
            if (efficiency * fmin(row.seconds / row.high, 1) < prediction->least_efficiency)
                prediction->surely_until = ranks;
        }
        if (row.seconds < least * (1 - LEAST_SAVING)) {
            least = row.seconds;
            fastest = row.ranks;
        }
    }
    prediction->fastest = job->model.strong && fastest < ranks ? fastest : 0;
}

static const struct prediction_row *largest_row(const struct prediction *prediction)
{
    const struct prediction_row *largest = NULL;
    VEC_FOR (row, &prediction->rows)
        largest = !largest || row->ranks > largest->ranks ? row : largest;
    VEC_FOR (check, &prediction->checks)
        largest = !largest || check->predicted.ranks > largest->ranks ? &check->predicted : largest;
    return largest;
}

static int work(struct job *job, struct error *err)
{
    const struct model *model = &job->model;
    const struct predict_request *request = model->request;
    struct prediction *prediction = job->prediction;
    *prediction =
        (struct prediction){model->strong, model->iterations,
                            model->base ? model->base->layout.ranks : request->ranks.items[0],
                            request->least_efficiency};
    score_inputs(job);
    struct scenario scenario = model_scenario(model, prediction->reference);
    struct prediction_row reference;
    if (model_evaluate(model, &scenario, &reference, err) != 0)
        return -1;
    job->reference_seconds = reference.seconds;
    VEC_FOR (ranks, &request->ranks)
        if (add_row(job, *ranks, err) != 0)
            return -1;
    VEC_FOR (profile, &request->checks)
        if (score_check(job, *profile, err) != 0)
            return -1;
    find_limits(job);
    model_assume(model, largest_row(prediction), &prediction->assumptions);
    if (model->base)
        model_warn(model, prediction);
    return 0;
}

struct prediction *predict(const struct predict_request *request, struct error *err)
{
    struct job job = {.prediction = xcalloc(1, sizeof *job.prediction)};
    if (model_build(&job.model, request, err) != 0 || work(&job, err) != 0) {
        prediction_destroy(job.prediction);
        job.prediction = NULL;
    }
    model_clear(&job.model);
    return job.prediction;
}

void sentences_add(sentences *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(list, text_vformat(format, arguments));
    va_end(arguments);
}

static void free_sentences(sentences *list)
{
    VEC_FOR (sentence, list)
        free(*sentence);
    free((void *)list->items);
}

void prediction_destroy(struct prediction *prediction)
{
    if (!prediction)
        return;
    free(prediction->rows.items);
    free(prediction->inputs.items);
    free(prediction->checks.items);
    free_sentences(&prediction->assumptions);
    free_sentences(&prediction->warnings);
    free_sentences(&prediction->unreliable);
    free(prediction);
}
