/* Predicted kernel times, as text and as JSON. */
#include "report/kernel_view.h"

#include "report/render.h"

#include <math.h>

static struct kernel_time time_of(const struct kernel_view *view, const struct kernel *kernel)
{
    return kernel_predict(kernel, view->model, view->gpu, view->profiled_on);
}

static const char *bound_of(struct kernel_time time)
{
    return time.why ? NULL : time.compute_bound ? "compute" : "memory";
}

json_t *kernel_view_json(const struct kernel_view *view)
{
    json_t *document = json_out_document();
    json_put_known(document, "gpu", view->gpu->name);
    json_put_known(document, "profiled_on", view->profile->device);
    json_t *rows = json_put_array(document, "kernels");
    double total = 0;
    VEC_FOR (kernel, &view->profile->kernels) {
        struct kernel_time time = time_of(view, kernel);
        json_t *row = json_push_object(rows);
        json_put_text(row, "name", kernel->name);
        json_put_number(row, "seconds", time.seconds);
        json_put_text(row, "bound", bound_of(time));
        json_put_text(row, "model", kernel_model_name(time.model));
        json_put_count(row, "launches", (uint64_t)fmin(kernel->launches, 1e18));
        json_put_number(row, "measured_seconds", kernel->measured_seconds);
        json_put_number(row, "compute_seconds", time.compute_seconds);
        json_put_number(row, "dram_seconds", time.dram_seconds);
        json_put_number(row, "l2_seconds", time.l2_seconds);
        json_put_number(row, "launch_seconds", time.launch_seconds);
        json_put_text(row, "not_predicted", time.why);
        total += time.seconds;
    }
    json_put_number(document, "seconds", total);
    return document;
}

static void explain(const struct kernel_view *view, const size_t used[], bool timed, FILE *out)
{
    if (used[MODEL_SCALED] && view->profiled_on == view->gpu)
        render_note(out, "The kernels were timed on this same GPU, so \"scaled\" is the measured "
                         "time. --model counters predicts it from the counters alone.");
    else if (used[MODEL_SCALED])
        render_note(out, "\"scaled\" is the measured time, times the ratio that the counters give "
                         "between the two GPUs.");
    if (used[MODEL_COUNTERS] || used[MODEL_ROOFLINE])
        render_note(out, "Counters miss latency, atomics and tensor cores: single kernels can take "
                         "twice as long as predicted.");
    if (view->model == MODEL_SCALED && timed && !view->profiled_on)
        render_note(out, "With --profiled-on, the measured times would be scaled instead.");
}

void kernel_view_text(const struct kernel_view *view, FILE *out)
{
    text_paragraph(out, "", "Kernels on %s, over all launches",
                   *view->gpu->name ? view->gpu->name : "the GPU");
    struct text_table *table =
        text_table_create("<Kernel|Launches|Predicted|<Bound|<Model|Measured");
    size_t used[MODEL_SCALED + 1] = {0};
    double total = 0, measured = 0;
    bool timed = false;
    VEC_FOR (kernel, &view->profile->kernels) {
        struct kernel_time time = time_of(view, kernel);
        text_table_text(table, kernel->name);
        text_table_text(table, units_count(kernel->launches).text);
        text_table_text(table, units_seconds(time.seconds).text);
        if (time.why) {
            text_table_note(table, "  not predicted: %s", time.why);
        } else {
            text_table_text(table, bound_of(time));
            text_table_text(table, kernel_model_name(time.model));
            text_table_text(table, units_seconds(kernel->measured_seconds).text);
            used[time.model]++;
        }
        total += time.seconds;
        measured += kernel->measured_seconds;
        timed |= !isnan(kernel->measured_seconds);
    }
    struct quantity sums[] = {units_seconds(total), units_seconds(measured)};
    const char *const last[] = {"All", "", sums[0].text, "", "", sums[1].text};
    for (size_t i = 0; i < sizeof last / sizeof last[0]; i++)
        text_table_text(table, last[i]);
    text_table_finish(table, out);
    explain(view, used, timed, out);
}
