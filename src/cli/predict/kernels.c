/* The two forms of `sonde predict` that concern GPU kernels alone. */
#include "cli/predict/kernels.h"

#include "analysis/predict/kernels/ncu_command.h"
#include "analysis/timestep/timestep.h"
#include "base/json_out.h"
#include "base/units.h"
#include "cli/command.h"
#include "report/kernel_view.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int load_profile(struct kernel_profile *profile, const struct settings *settings,
                        struct error *err)
{
    VEC(const char *) paths = {0};
    for (const char *path; (path = settings_text_at(settings, "kernels", paths.count));)
        VEC_PUSH(&paths, path);
    profile->device = "";
    int result = paths.count ? kernel_profile_load(profile, paths.items, paths.count, err) : 0;
    free(paths.items);
    return result;
}

int kernel_inputs_load(struct kernel_inputs *inputs, const struct settings *settings,
                       const char *gpu_path, struct error *err)
{
    *inputs = (struct kernel_inputs){.model = MODEL_ROOFLINE};
    while (inputs->model < MODEL_SCALED &&
           strcmp(kernel_model_name(inputs->model), settings_text(settings, "model")) != 0)
        inputs->model++;
    if (load_profile(&inputs->profile, settings, err) != 0 ||
        gpu_speeds_load(&inputs->gpu, gpu_path, settings_text(settings, "gpu-name"), err) != 0)
        return -1;
    const char *device = inputs->profile.device, *other = settings_text(settings, "profiled-on");
    if (other) {
        inputs->profiled_on = &inputs->other;
        return gpu_speeds_load(&inputs->other, other, NULL, NULL) == 0
                   ? 0
                   : gpu_speeds_load(&inputs->other, other, *device ? device : NULL, err);
    }
    if (*device && strcasecmp(device, inputs->gpu.name) == 0)
        inputs->profiled_on = &inputs->gpu;
    return 0;
}

int predict_kernels(const struct settings *settings, const char *format, FILE *out,
                    struct error *err)
{
    struct kernel_inputs inputs;
    int result = kernel_inputs_load(&inputs, settings, settings_text(settings, "gpu"), err);
    struct kernel_view view = {&inputs.profile, inputs.model, &inputs.gpu, inputs.profiled_on};
    if (result == 0 && strcmp(format, "json") == 0) {
        json_t *document = kernel_view_json(&view);
        result = json_out_write(document, out, err);
        json_decref(document);
    } else if (result == 0) {
        kernel_view_text(&view, out);
    }
    kernel_profile_clear(&inputs.profile);
    return result;
}

int predict_ncu_command(const struct settings *settings, const struct profile *profile, FILE *out,
                        struct error *err)
{
    struct analysis_context *context = analysis_create(profile, settings);
    const struct timestep *loop = timestep_of(context);
    struct ncu_command command;
    int result = ncu_command_for(context, settings_number(settings, "kernel-share") / 100,
                                 loop ? loop->iterations : 0, &command, err);
    if (result == 0) {
        command_say(
            "%zu kernels make up %s of the GPU time in a loop of %s steps%s. Run this as one "
            "rank, with the others as they were:",
            command.kernels, units_percent(command.share).text,
            units_exact(command.iterations).text,
            loop ? "" : " (guessed from the kernels' counts)");
        fprintf(out, "%s\n", command.text);
        free(command.text);
    }
    analysis_destroy(context);
    return result;
}
