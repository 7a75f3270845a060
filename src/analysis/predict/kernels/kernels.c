/* Loads a kernel profile, whichever tool wrote it. */
#include "analysis/predict/kernels/counters.h"
#include "base/json_file.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int take_operation(const json_t *object, struct kernel *kernel, struct error *err)
{
    static const char *const names[] = {"integer", "fp_16", "fp_32", "fp_64"};
    const char *name = json_string_value(json_object_get(object, "dominant_op"));
    for (size_t i = 0; name && i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            kernel->operation = (enum kernel_operation)i;
            return 0;
        }
    }
    return error_set(err, "dominant_op must be integer, fp_16, fp_32 or fp_64");
}

static int take_kernel(const json_t *object, struct kernel *kernel, struct error *err)
{
    const struct {
        const char *key;
        double *value;
        double most;
        bool optional;
    } fields[] = {
        {"compute_ops", &kernel->operations, INFINITY},
        {"dram_bytes", &kernel->dram_bytes, INFINITY},
        {"opmix_efficiency", &kernel->fused_efficiency, 2},
        {"mix_compute", &kernel->compute_share, 2},
        {"mix_ldst", &kernel->memory_share, 2},
        {"l2_bytes", &kernel->l2_bytes, INFINITY, true},
        {"reference_time", &kernel->measured_seconds, INFINITY, true},
        {"count", &kernel->launches, INFINITY, true},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const json_t *value = json_object_get(object, fields[i].key);
        bool absent = !value || json_is_null(value);
        *fields[i].value = json_is_number(value) ? json_number_value(value) : NAN;
        if (absent && !fields[i].optional)
            return error_set(err, "%s is missing", fields[i].key);
        if (!absent && !(*fields[i].value >= 0 && *fields[i].value <= fields[i].most))
            return error_set(err, "%s must be a number, not negative%s", fields[i].key,
                             isinf(fields[i].most) ? "" : ", and a fraction");
    }
    if (kernel->operations > 0 && !(kernel->fused_efficiency * kernel->compute_share > 0))
        return error_set(err, "it has operations, so opmix_efficiency and mix_compute cannot be 0");
    kernel->measured_seconds = kernel->measured_seconds > 0 ? kernel->measured_seconds / 1000 : NAN;
    kernel->launches = isnan(kernel->launches) ? 1 : kernel->launches;
    return take_operation(object, kernel, err);
}

static int read_gpuroofperf(struct kernel_profile *profile, struct line_reader *lines,
                            struct error *err)
{
    json_t *document = json_file_read(lines, err), *data = json_object_get(document, "data"),
           *object;
    const char *device = json_string_value(json_object_get(document, "device")), *name;
    int result = document ? 0 : -1;
    if (document && !json_is_object(data))
        result = error_set(
            err, "%s has no \"data\" object, so it is not gpuroofperf's kernel parameters",
            line_reader_name(lines));
    if (device)
        profile->device = names_keep(&profile->texts, device);
    json_object_foreach(data, name, object)
    {
        struct kernel kernel = {.name = names_keep(&profile->texts, name)};
        if (result == 0 && take_kernel(object, &kernel, err) != 0)
            result = error_prefix(err, "%s: kernel %.80s", line_reader_name(lines), name);
        VEC_PUSH(&profile->kernels, kernel);
    }
    json_decref(document);
    return result;
}

static int read_file(struct kernel_profile *profile, struct counter_set *counters, const char *path,
                     struct error *err)
{
    struct line_reader *lines = line_reader_open(path, err);
    int is_json = lines ? json_file_follows(lines, err) : -1, result = -1;
    if (is_json >= 0)
        result = is_json ? read_gpuroofperf(profile, lines, err)
                         : counter_set_read(counters, lines, err);
    line_reader_close(lines);
    return result;
}

int kernel_profile_load(struct kernel_profile *profile, const char *const *paths, size_t count,
                        struct error *err)
{
    struct counter_set counters = {0};
    int result = 0;
    profile->device = "";
    for (size_t i = 0; i < count && result == 0; i++)
        result = read_file(profile, &counters, paths[i], err);
    if (result == 0 && counter_set_finish(&counters, profile, err) != 0)
        result = error_prefix(err, "%.100s", paths[0]);
    if (result == 0 && !profile->kernels.count)
        result = error_set(err, "%s lists no kernel", count ? paths[0] : "the profile");
    counter_set_clear(&counters);
    return result;
}

void kernel_profile_clear(struct kernel_profile *profile)
{
    free(profile->kernels.items);
    names_clear(&profile->texts);
    *profile = (struct kernel_profile){0};
}
