/* Finding the node's GPUs, their slices and links, and where they and the adapters sit. */
#include "agent/gpu/survey.h"

#include "agent/procfs.h"
#include "base/memory.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_gap(struct gpu_survey *survey, const char *what, const char *why)
{
    VEC_PUSH(&survey->gaps, what);
    VEC_PUSH(&survey->gaps, names_keep(&survey->texts, why));
}

bool gpu_survey_check(struct gpu_survey *survey, const struct surveyed_gpu *gpu, const char *what,
                      int result)
{
    if (result == NV_SUCCESS)
        return true;
    char why[256];
    if (gpu && result == NV_GPU_IS_LOST) {
        what = "a GPU";
        snprintf(why, sizeof why, "GPU %d is lost: it has fallen off the bus", gpu->row.index);
    } else {
        snprintf(why, sizeof why, "NVML answered \"%s\"%s", survey->nvml.ErrorString(result),
                 gpu && gpu->row.sliced ? " for a GPU in MIG mode" : "");
    }
    add_gap(survey, what, why);
    return false;
}

static const char *text_of(struct gpu_survey *survey, nv_device device,
                           int (*query)(nv_device, char *, unsigned))
{
    char text[NV_TEXT_BYTES + 1] = "";
    return query(device, text, NV_TEXT_BYTES) == NV_SUCCESS ? names_keep(&survey->texts, text) : "";
}

static int32_t number_of(nv_device device, int (*query)(nv_device, unsigned *))
{
    unsigned number;
    return query(device, &number) == NV_SUCCESS ? (int32_t)number : -1;
}

static const char *pci_text(struct gpu_survey *survey, const struct nv_pci *pci)
{
    char text[40];
    snprintf(text, sizeof text, "%04x:%02x:%02x.0", pci->domain, pci->bus, pci->device);
    return names_keep(&survey->texts, text);
}

/* The kernel's PCI tree, which is also where hwloc reads it. */
static struct gpu_adapter_row locate(struct gpu_survey *survey, const char *link)
{
    struct gpu_adapter_row place = {"", "", "", "", -1};
    char text[4096];
    char *path = realpath(link, NULL);
    char *top = path ? strstr(path, "/devices/") : NULL, *slash = path ? strrchr(path, '/') : NULL;
    top = top ? strstr(top, "/pci") : NULL;
    if (top && top < slash) {
        if (procfs_read(text, sizeof text, path, "local_cpulist")) {
            text[strcspn(text, "\n")] = '\0';
            place.cpus = names_keep(&survey->texts, text);
        }
        if (procfs_read(text, sizeof text, path, "numa_node"))
            place.numa = (int32_t)strtol(text, NULL, 10);
        place.pci = names_keep(&survey->texts, slash + 1);
        *slash = '\0';
        place.pci_path = names_keep(&survey->texts, top + 1);
    }
    free(path);
    return place;
}

static void find_adapters(struct gpu_survey *survey)
{
    glob_t found;
    char *pattern = xformat("%s/sys/class/infiniband/*", survey->root);
    if (glob(pattern, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            char *link = xformat("%s/device", found.gl_pathv[i]);
            struct gpu_adapter_row adapter = locate(survey, link);
            adapter.name = names_keep(&survey->texts, strrchr(found.gl_pathv[i], '/') + 1);
            VEC_PUSH(&survey->adapters, adapter);
            free(link);
        }
        globfree(&found);
    }
    free(pattern);
}

static int64_t link_speed(const struct nvml *nvml, nv_device device, unsigned link)
{
    struct nv_field fields[] = {{NV_FIELD_LINK_SPEED, link}, {NV_FIELD_COMMON_LINK_SPEED, link}};
    if (nvml->DeviceGetFieldValues(device, COUNT_OF(fields), fields) != NV_SUCCESS)
        return -1;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        int64_t megabytes = nvml_field_value(&fields[i]);
        if (megabytes > 0 && megabytes < INT32_MAX)
            return megabytes * 1000000;
    }
    return -1;
}

static void find_links(struct gpu_survey *survey, struct surveyed_gpu *gpu)
{
    const struct nvml *nvml = &survey->nvml;
    for (unsigned link = 0; link < NV_MAX_LINKS; link++) {
        int active = 0, end = LINK_TO_UNKNOWN;
        struct nv_pci pci;
        if (nvml->DeviceGetNvLinkState(gpu->handle, link, &active) != NV_SUCCESS || !active)
            continue;
        if (nvml->DeviceGetNvLinkRemoteDeviceType(gpu->handle, link, &end) != NV_SUCCESS ||
            end < LINK_TO_GPU || end > LINK_TO_SWITCH)
            end = LINK_TO_UNKNOWN;
        bool placed = nvml->DeviceGetNvLinkRemotePciInfo_v2(gpu->handle, link, &pci) == NV_SUCCESS;
        struct gpu_link_row row = {gpu->row.gpu, link, (uint32_t)end,
                                   placed ? pci_text(survey, &pci) : "",
                                   link_speed(nvml, gpu->handle, link)};
        VEC_PUSH(&gpu->links, (struct surveyed_link){row, {-1, -1, -1, -1}});
    }
}

static struct surveyed_gpu identify(struct gpu_survey *survey, nv_device handle, unsigned index)
{
    const struct nvml *nvml = &survey->nvml;
    struct nv_memory memory;
    bool sized = nvml->DeviceGetMemoryInfo(handle, &memory) == NV_SUCCESS;
    return (struct surveyed_gpu){
        .handle = handle,
        .row = {.gpu = (uint32_t)survey->gpus.count + 1,
                .index = (int32_t)index,
                .uuid = text_of(survey, handle, nvml->DeviceGetUUID),
                .name = text_of(survey, handle, nvml->DeviceGetName),
                .numa = -1,
                .memory_bytes = sized ? (int64_t)memory.total : -1,
                .pcie_generation = -1,
                .pcie_width = -1,
                .max_sm_mhz = -1,
                .power_limit_mw = -1},
    };
}

static void add_slices(struct gpu_survey *survey, nv_device parent, uint32_t parent_id)
{
    const struct nvml *nvml = &survey->nvml;
    int32_t most = number_of(parent, nvml->DeviceGetMaxMigDeviceCount);
    for (int32_t index = 0; index < most; index++) {
        nv_device handle;
        if (nvml->DeviceGetMigDeviceHandleByIndex(parent, (unsigned)index, &handle) != NV_SUCCESS)
            continue;
        struct surveyed_gpu slice = identify(survey, handle, (unsigned)index);
        slice.row.parent = parent_id;
        VEC_PUSH(&survey->gpus, slice);
    }
}

static void add_gpu(struct gpu_survey *survey, nv_device handle, unsigned index, const char *driver)
{
    const struct nvml *nvml = &survey->nvml;
    struct surveyed_gpu gpu = identify(survey, handle, index);
    struct gpu_device_row *row = &gpu.row;
    struct nv_pci pci;
    unsigned mhz, sliced, pending;
    row->driver = driver;
    if (nvml->DeviceGetPciInfo_v3(handle, &pci) == NV_SUCCESS) {
        row->pci = pci_text(survey, &pci);
        char *link = xformat("%s/sys/bus/pci/devices/%s", survey->root, row->pci);
        struct gpu_adapter_row place = locate(survey, link);
        row->pci_path = place.pci_path;
        row->cpus = place.cpus;
        row->numa = place.numa;
        free(link);
    }
    /* An idle link drops its generation to save power, but keeps its width. */
    row->pcie_generation = number_of(handle, nvml->DeviceGetMaxPcieLinkGeneration);
    row->pcie_width = number_of(handle, nvml->DeviceGetCurrPcieLinkWidth);
    row->power_limit_mw = number_of(handle, nvml->DeviceGetEnforcedPowerLimit);
    if (nvml->DeviceGetMaxClockInfo(handle, NV_CLOCK_SM, &mhz) == NV_SUCCESS)
        row->max_sm_mhz = (int32_t)mhz;
    row->sliced = nvml->DeviceGetMigMode(handle, &sliced, &pending) == NV_SUCCESS && sliced;
    find_links(survey, &gpu);
    VEC_PUSH(&survey->gpus, gpu);
    if (row->sliced)
        add_slices(survey, handle, row->gpu);
}

bool gpu_survey_start(struct gpu_survey *survey)
{
    struct nvml *nvml = &survey->nvml;
    struct error err;
    unsigned count = 0;
    char driver[NV_TEXT_BYTES + 1] = "";
    if (nvml_open(nvml, &err) != 0) {
        add_gap(survey, "gpu", err.text);
        return false;
    }
    if (!gpu_survey_check(survey, NULL, "gpu", nvml->DeviceGetCount_v2(&count)))
        return false;
    nvml->SystemGetDriverVersion(driver, NV_TEXT_BYTES);
    for (unsigned index = 0; index < count; index++) {
        nv_device handle;
        struct surveyed_gpu named = {.row.index = (int32_t)index};
        if (gpu_survey_check(survey, &named, "a GPU",
                             nvml->DeviceGetHandleByIndex_v2(index, &handle)))
            add_gpu(survey, handle, index, names_keep(&survey->texts, driver));
    }
    if (!survey->gpus.count) {
        add_gap(survey, "gpu", "NVML shows this job no GPU");
        return false;
    }
    find_adapters(survey);
    return true;
}

void gpu_survey_clear(struct gpu_survey *survey)
{
    if (survey->gpus.count)
        survey->nvml.Shutdown();
    VEC_FOR (gpu, &survey->gpus)
        free(gpu->links.items);
    free(survey->gpus.items);
    free(survey->adapters.items);
    free(survey->samples.items);
    free(survey->traffic.items);
    free(survey->holders.items);
    free(survey->gaps.items);
    names_clear(&survey->texts);
}
