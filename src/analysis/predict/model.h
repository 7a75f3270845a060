/* The model that the runs give, and its figures for one job. Private to this folder. */
#ifndef SONDE_ANALYSIS_PREDICT_MODEL_H
#define SONDE_ANALYSIS_PREDICT_MODEL_H

#include "analysis/predict/predict.h"
#include "analysis/predict/pricing.h"
#include "analysis/predict/workload.h"

struct model {
    const struct predict_request *request;
    VEC(struct workload) runs; /* the largest first */
    struct workload *base;     /* that one, or NULL */
    double iterations;         /* 0 if unknown */

    bool strong;
    bool several_sizes, looks_strong;
    double host_serial, kernel_serial; /* the shares that more ranks do not shorten */
    struct gpu_change gpu;

    /* The base's communication is `priced` less `hidden`, plus the next three. */
    struct price priced;
    double hidden;    /* behind computation, or in the calibration's error */
    double imbalance; /* waiting for ranks that always have more to do */
    double jitter;    /* waiting for whichever rank is late in a step */
    double other;
    double excess; /* by which `priced` is too long to be this run's; then nothing is hidden */

    double input_error; /* the worst on the smaller runs */
};

/* One job to predict. */
struct scenario {
    int32_t ranks, per_node;
    enum layout_kind placement;
    const struct layout *listed; /* for LAYOUT_LISTED */
    struct growth growth;
    struct network network;
    bool as_recorded; /* leaves out the request's terms, algorithms and GPU */
};

/* Clear the model even on failure. */
int model_build(struct model *model, const struct predict_request *request, struct error *err);
void model_clear(struct model *model);

/* Fails unless both runs are of one program. */
int model_check_program(const struct workload *known, const struct workload *run,
                        struct error *err);

/* The request's what-ifs at `ranks`, but for its grid and its listed placement. */
struct scenario model_scenario(const struct model *model, int32_t ranks);

/* Fills all but the range and the efficiency. Fails only for a term. */
int model_evaluate(const struct model *model, const struct scenario *scenario,
                   struct prediction_row *row, struct error *err);

/* Whether a run seems to have made another number of steps than the base; and what scales its times
 * to the base's, which is 1 unless both counts are sound. */
bool model_steps_differ(const struct model *model, const struct workload *run);
double model_step_ratio(const struct model *model, const struct workload *run);

/* What a small grid left open, and the request did not settle. */
bool model_may_have_more_axes(const struct model *model);
bool model_may_be_butterfly(const struct model *model);
bool model_may_be_periodic(const struct model *model);

/* In range.c: sets an evaluated row's `low` and `high`. */
void model_range(const struct model *model, const struct scenario *scenario,
                 struct prediction_row *row);

/* In assumptions.c. `row` is the largest that was predicted. */
void model_assume(const struct model *model, const struct prediction_row *row, sentences *list);

/* In warnings.c. The first needs a base, and the prediction's rows and scores. */
void model_warn(const struct model *model, struct prediction *prediction);
void model_warn_of_check(const struct model *model, const struct workload *run,
                         struct prediction *prediction);

/* In predict.c. */
void sentences_add(sentences *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
