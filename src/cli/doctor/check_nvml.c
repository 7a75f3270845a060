/* Whether NVIDIA's management library is there, and sees a GPU. */
#include "base/text.h"
#include "cli/doctor/doctor.h"

#include <dlfcn.h>

/* Each returns 0 for success. */
typedef int nvml_call(void);
typedef int nvml_count(unsigned *count);

static enum check_status count_gpus(void *library, struct check_result *result)
{
    nvml_call *start = (nvml_call *)dlsym(library, "nvmlInit_v2");
    nvml_call *stop = (nvml_call *)dlsym(library, "nvmlShutdown");
    nvml_count *count = (nvml_count *)dlsym(library, "nvmlDeviceGetCount_v2");
    unsigned gpus = 0;
    int status = start && stop && count ? start() : -1;
    if (status == 0) {
        status = count(&gpus);
        stop();
    }
    if (status == 0 && gpus) {
        buffer_printf(&result->found, "NVML sees %u GPU%s.", gpus, text_plural(gpus));
        return CHECK_OK;
    }
    if (status == 0)
        buffer_printf(&result->found, "NVML sees no GPU.");
    else
        buffer_printf(&result->found, "NVML is installed, but fails with error %d.", status);
    result->remedy =
        "Run this within a job that has a GPU, and see whether nvidia-smi works there.";
    return CHECK_MISSING;
}

static enum check_status run(struct check_result *result)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        buffer_printf(&result->found, "libnvidia-ml.so.1 was not found.");
        result->remedy = "It comes with NVIDIA's driver. Run this on a node with GPUs.";
        return CHECK_MISSING;
    }
    enum check_status status = count_gpus(library, result);
    dlclose(library);
    return status;
}

const struct check check_nvml = {"nvml", "GPUs (NVML)", 600, run};
