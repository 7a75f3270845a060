/* Loads the runs and machine files of a prediction at scale, and writes it. */
#include "cli/predict/scaling.h"

#include "analysis/placement/rank_order.h"
#include "base/json_out.h"
#include "base/limits.h"
#include "cli/command.h"
#include "cli/predict/choices.h"
#include "cli/predict/kernels.h"
#include "cli/selection.h"
#include "report/page/page.h"
#include "report/prediction_view.h"

#include <stdlib.h>
#include <string.h>

enum {
    DOUBLINGS = 10
};

struct machine {
    struct network network;
    struct gpu_speeds gpu;
    bool has_gpu;
};

/* The request, and all that it refers to. */
struct inputs {
    struct predict_request request;
    struct extents grid;
    struct machine target, origin;
    struct kernel_inputs kernels;
    struct gpu_move move;
    int32_t *order;
    VEC(struct profile *) profiles;
};

static int load_machine(struct machine *machine, const char *path, struct error *err)
{
    json_t *document = machine_load(path, err);
    if (!document)
        return -1;
    const json_t *gpu = json_object_get(document, "gpu");
    machine->has_gpu = gpu && !json_is_null(gpu);
    int result = network_from_json(&machine->network, json_object_get(document, "network"), err);
    if (result == 0 && machine->has_gpu)
        result = gpu_speeds_from_json(&machine->gpu, gpu, err);
    json_decref(document);
    return result == 0 ? 0 : error_prefix(err, "%s", path);
}

/* `origin` is the GPU of the machine that the runs were on, or NULL. */
static int load_gpus(struct inputs *inputs, const struct settings *settings,
                     const struct gpu_speeds *origin, struct error *err)
{
    struct predict_request *request = &inputs->request;
    struct kernel_inputs *kernels = &inputs->kernels;
    const char *path = settings_text(settings, "gpu");
    bool counters = settings_given(settings, "kernels");
    request->gpu = inputs->target.has_gpu ? &inputs->target.gpu : NULL;
    bool moved = origin && request->gpu && strcmp(origin->name, request->gpu->name) != 0;
    if (!path && !counters && !moved)
        return 0;
    if (kernel_inputs_load(kernels, settings, path ? path : settings_text(settings, "machine"),
                           err))
        return -1;
    request->gpu = &kernels->gpu;
    inputs->move =
        (struct gpu_move){&kernels->gpu, kernels->profiled_on ? kernels->profiled_on : origin,
                          counters ? &kernels->profile : NULL, kernels->model};
    request->gpu_move = &inputs->move;
    return 0;
}

static int load_machines(struct inputs *inputs, const struct settings *settings, struct error *err)
{
    const char *recorded_on = settings_text(settings, "recorded-on");
    const struct machine *origin = recorded_on ? &inputs->origin : &inputs->target;
    bool known = !recorded_on || strcmp(recorded_on, "unknown") != 0;
    if (load_machine(&inputs->target, settings_text(settings, "machine"), err) != 0 ||
        (recorded_on && known && load_machine(&inputs->origin, recorded_on, err) != 0))
        return -1;
    inputs->request.network = &inputs->target.network;
    inputs->request.recorded_on = known ? &origin->network : NULL;
    /* With --kernels alone, the machine's GPU is the one to predict for, and not the run's. */
    bool gpu_known = origin->has_gpu && (recorded_on || settings_given(settings, "gpu"));
    return load_gpus(inputs, settings, gpu_known ? &origin->gpu : NULL, err);
}

static int load_order(struct inputs *inputs, const char *path, struct error *err)
{
    struct line_reader *lines = line_reader_open(path, err);
    inputs->order = lines ? rank_order_read(lines, inputs->request.ranks.items[0], err) : NULL;
    inputs->request.order = inputs->order;
    line_reader_close(lines);
    return inputs->order ? 0 : error_prefix(err, "--placement");
}

static int load_run(struct inputs *inputs, const struct settings *settings, const char *path,
                    profile_list *list, struct error *err)
{
    struct profile *profile;
    int status = selection_load(settings, path, &profile, err);
    if (status != EXIT_SUCCESS)
        return status;
    selection_mention(profile);
    VEC_PUSH(&inputs->profiles, profile);
    VEC_PUSH(list, profile);
    return status;
}

static void add_usual_ranks(struct predict_request *request)
{
    int32_t ranks = 1;
    VEC_FOR (run, &request->runs)
        ranks = (*run)->rank_count > ranks ? (*run)->rank_count : ranks;
    for (int i = 0; i <= DOUBLINGS && ranks <= LIMIT_RANKS; i++, ranks *= 2)
        VEC_PUSH(&request->ranks, ranks);
}

static int load(struct inputs *inputs, const struct settings *settings, struct error *err)
{
    struct predict_request *request = &inputs->request;
    int count, status = EXIT_SUCCESS;
    char **runs = settings_operands(settings, &count);
    if (choices_read(settings, request, &inputs->grid, err) != 0)
        return EXIT_USAGE;
    if (count ? !settings_given(settings, "machine") : !request->ranks.count) {
        error_set(err, count ? "give --machine, a file that \"sonde calibrate network\" writes"
                             : "without a run, give --ranks");
        return EXIT_USAGE;
    }
    if ((count && load_machines(inputs, settings, err) != 0) ||
        (request->placement == LAYOUT_LISTED &&
         load_order(inputs, settings_text(settings, "placement"), err) != 0))
        return EXIT_FAILURE;
    for (int i = 0; i < count && status == EXIT_SUCCESS; i++)
        status = load_run(inputs, settings, runs[i], &request->runs, err);
    const char *path;
    for (size_t i = 0; status == EXIT_SUCCESS && (path = settings_text_at(settings, "check", i));
         i++)
        status = load_run(inputs, settings, path, &request->checks, err);
    if (!request->ranks.count && !request->checks.count)
        add_usual_ranks(request);
    return status;
}

static int write_prediction(const struct prediction *prediction, const char *format, FILE *out,
                            struct error *err)
{
    if (strcmp(format, "text") == 0) {
        prediction_view_text(prediction, out);
        return 0;
    }
    json_t *document = prediction_view_json(prediction);
    int result = strcmp(format, "html") == 0 ? page_write(document, out, err)
                                             : json_out_write(document, out, err);
    json_decref(document);
    return result;
}

static void clear(struct inputs *inputs)
{
    VEC_FOR (profile, &inputs->profiles)
        profile_destroy(*profile);
    free((void *)inputs->profiles.items);
    free((void *)inputs->request.runs.items);
    free((void *)inputs->request.checks.items);
    free(inputs->request.ranks.items);
    free(inputs->order);
    network_clear(&inputs->target.network);
    network_clear(&inputs->origin.network);
    kernel_profile_clear(&inputs->kernels.profile);
}

int predict_scaling(const struct settings *settings, FILE *out, struct error *err)
{
    struct inputs inputs = {0};
    int status = load(&inputs, settings, err);
    if (status == EXIT_SUCCESS) {
        struct prediction *prediction = predict(&inputs.request, err);
        if (!prediction ||
            write_prediction(prediction, settings_text(settings, "format"), out, err))
            status = EXIT_FAILURE;
        prediction_destroy(prediction);
    }
    clear(&inputs);
    return status;
}
