/* The GPUs: how busy they were, their links, and the kernels and copies that ran on them. */
#include "analysis/findings/describe.h"
#include "base/memory.h"
#include "report/render.h"
#include "report/sections/gpu_json.h"

#include <stdlib.h>

enum {
    MOST_DEVICES = 16,
    MOST_KERNELS = 10,
    MOST_PERIODS = 10,
};

static const char *missing(struct report *report)
{
    const struct profile_gpus *gpus = profile_gpus(report->profile);
    if (report->profile->options.region)
        return "GPU work is not recorded by region";
    return gpus->devices.count || gpus->uses.count ? NULL : "the run has no record of a GPU";
}

static void gaps(struct report *report)
{
    const struct profile_gpus *gpus = profile_gpus(report->profile);
    if (!gpus->traced)
        report_gap(report, "GPU kernels", "no rank ran CUDA work that CUPTI traced");
    if (gpus->devices.count && !gpus->devices.items[0].samples)
        report_gap(report, "GPU levels", "the run was shorter than one interval");
}

static void level_cell(struct text_table *table, double value, const char *unit)
{
    if (isnan(value))
        text_table_text(table, "-");
    else
        text_table_cell(table, "%.0f %s", value, unit);
}

static bool is_on(const struct gpu_device *device, uint32_t node)
{
    return node == INDEX_NONE || device->node == node;
}

static void print_devices(struct report *report, FILE *out, uint32_t node)
{
    const struct profile_gpus *gpus = profile_gpus(report->profile);
    struct text_table *table = text_table_create(
        "<Device|?<Model|<Ranks|Busy|Peak memory|?Power|?Clock|Throttled|PCIe in|PCIe out");
    size_t total = node == INDEX_NONE ? gpus->devices.count : 0;
    size_t shown = report_limit(report, "gpu.devices", total, MOST_DEVICES);
    for (uint32_t id = 0; id < (total ? shown : gpus->devices.count); id++) {
        const struct gpu_device *device = &gpus->devices.items[id];
        const struct gpu_mean *levels = device->levels;
        if (!is_on(device, node))
            continue;
        render_owned(table, gpu_describe(report->profile, id));
        text_table_text(table, device->row.name);
        render_owned(table, describe_ranks(device->ranks.items, device->ranks.count, 3));
        text_table_text(table, units_percent(gpu_mean_of(levels[GPU_BUSY])).text);
        text_table_text(table, units_binary_bytes(device->peak_memory_bytes).text);
        level_cell(table, gpu_mean_of(levels[GPU_WATTS]), "W");
        level_cell(table, gpu_mean_of(levels[GPU_SM_MHZ]), "MHz");
        text_table_text(table, units_percent(gpu_mean_of(levels[GPU_THROTTLED])).text);
        text_table_text(table, units_byte_rate(gpu_mean_of(levels[GPU_PCIE_RECEIVED])).text);
        text_table_text(table, units_byte_rate(gpu_mean_of(levels[GPU_PCIE_SENT])).text);
    }
    render_rest(table, shown, total);
    text_table_finish(table, out);
}

static void print_kernels(struct report *report, FILE *out, const struct gpu_summary *summary)
{
    static const char *const names[GPU_WORK_KINDS] = {"Kernels",
                                                      "Copies to the GPU",
                                                      "Copies to the host",
                                                      "Copies within a GPU",
                                                      "Copies between GPUs",
                                                      "Other copies",
                                                      "Host waiting for it"};
    render_heading(out, "GPU work", "counts and bytes of all ranks; time of one rank");
    struct text_table *table =
        text_table_create("<Work|Count|?Bytes|" SPREAD_HEADINGS "|" IMBALANCE_HEADINGS);
    size_t shown = report_limit(report, "gpu.kernels", summary->kernels.count, MOST_KERNELS);
    for (size_t kind = 0; kind < GPU_WORK_KINDS; kind++) {
        for (size_t i = 0; i <= (kind == GPU_KERNEL ? shown : 0); i++) {
            const struct gpu_kernel_summary *kernel = i ? &summary->kernels.items[i - 1] : NULL;
            const struct gpu_work_summary *work = kernel ? &kernel->work : &summary->work[kind];
            if (!work->totals.count)
                continue;
            if (kernel)
                text_table_cell(table, "  %s",
                                *kernel->kernel->name ? kernel->kernel->name : "(others)");
            else
                text_table_text(table, names[kind]);
            text_table_text(table, units_count((double)work->totals.count).text);
            text_table_text(table,
                            work->totals.bytes ? units_bytes((double)work->totals.bytes).text : "");
            render_spread(table, &work->seconds, units_seconds);
            render_imbalance(table, imbalance_of(&work->seconds));
        }
        if (kind == GPU_KERNEL)
            render_rest(table, shown, summary->kernels.count);
    }
    text_table_finish(table, out);
}

static void print_connection(struct text_table *table, const struct profile_gpus *gpus,
                             const struct gpu_connection *connection)
{
    static const char *const ends[] = {"a GPU out of sight", "the CPU", "NVSwitch", "unknown"};
    text_table_text(table, "");
    if (connection->peer != INDEX_NONE)
        text_table_cell(table, "GPU %d", gpus->devices.items[connection->peer].row.index);
    else
        text_table_text(table, ends[connection->end]);
    text_table_cell(table, "NVLink x%u", connection->links);
    text_table_text(table, units_byte_rate(connection->bytes_per_second).text);
    text_table_text(table, units_bytes(connection->bytes[FLOW_SENT]).text);
    text_table_text(table, units_bytes(connection->bytes[FLOW_RECEIVED]).text);
}

static void place_cell(struct text_table *table, const char *path, const char *cpus)
{
    if (*cpus)
        text_table_cell(table, "CPUs %s by %.*s", cpus, (int)strcspn(path, "/"), path);
    else
        text_table_text(table, "the host");
}

static void print_topology(const struct profile *profile, FILE *out, uint32_t node)
{
    const struct profile_gpus *gpus = profile_gpus(profile);
    char *title = xformat("GPU links on %s", profile->nodes.items[node].host);
    render_heading(out, title, "~ is estimated from rates");
    free(title);
    struct text_table *table = text_table_create("<From|<To|<Link|Each way|Sent|Received");
    VEC_FOR (device, &gpus->devices) {
        if (device->node != node || device->parent != INDEX_NONE)
            continue;
        text_table_cell(table, "GPU %d", device->row.index);
        place_cell(table, device->row.pci_path, device->row.cpus);
        if (isnan(gpu_pcie_bytes_per_second(device)))
            text_table_text(table, "PCIe");
        else
            text_table_cell(table, "PCIe %d x%d", device->row.pcie_generation,
                            device->row.pcie_width);
        text_table_text(table, units_byte_rate(gpu_pcie_bytes_per_second(device)).text);
        for (size_t level = GPU_PCIE_SENT; level <= GPU_PCIE_RECEIVED; level++) {
            double bytes = gpu_mean_of(device->levels[level]) * (profile->to - profile->from);
            text_table_cell(table, "%s%s", isnan(bytes) ? "" : "~", units_bytes(bytes).text);
        }
        VEC_FOR (connection, &device->connections)
            print_connection(table, gpus, connection);
    }
    VEC_FOR (adapter, &gpus->adapters) {
        if (adapter->node != node)
            continue;
        text_table_text(table, adapter->row.name);
        place_cell(table, adapter->row.pci_path, adapter->row.cpus);
        text_table_text(table, "PCIe");
        text_table_end_row(table);
    }
    text_table_finish(table, out);
}

struct period {
    struct gpu_mean busy, pcie;
    double nvlink_bytes, rank_bytes;
};

static void add_bin(struct period *period, const struct profile *profile, uint32_t node,
                    uint32_t bin)
{
    size_t devices = 0;
    struct gpu_mean pcie = {0};
    VEC_FOR (device, &profile_gpus(profile)->devices) {
        if (device->node != node || device->parent != INDEX_NONE)
            continue;
        const struct gpu_mean *levels = device->series[bin];
        devices++;
        period->busy.sum += levels[GPU_BUSY].sum;
        period->busy.seconds += levels[GPU_BUSY].seconds;
        pcie.sum += levels[GPU_PCIE_SENT].sum + levels[GPU_PCIE_RECEIVED].sum;
        pcie.seconds += levels[GPU_PCIE_SENT].seconds;
        VEC_FOR (connection, &device->connections)
            if (!isnan(connection->bytes[FLOW_SENT]))
                period->nvlink_bytes =
                    fmax(period->nvlink_bytes, 0) + connection->series[bin][FLOW_SENT];
    }
    period->pcie.sum += pcie.sum * (double)devices;
    period->pcie.seconds += pcie.seconds;
    VEC_FOR (rank, &profile->nodes.items[node].ranks)
        period->rank_bytes += profile->ranks[*rank].series[bin].bytes_sent;
}

static void print_periods(const struct profile *profile, FILE *out, uint32_t node)
{
    uint32_t bins = profile->series.bins, step = (bins + MOST_PERIODS - 1) / MOST_PERIODS;
    render_heading(out, "GPU links over time", "all of the node's GPUs and ranks");
    struct text_table *table = text_table_create("From|Busy|PCIe|NVLink sent|MPI and NCCL sent");
    for (uint32_t first = 0; first < bins; first += step) {
        struct period period = {.nvlink_bytes = NAN};
        uint32_t end = first + step < bins ? first + step : bins;
        for (uint32_t bin = first; bin < end; bin++)
            add_bin(&period, profile, node, bin);
        double seconds = (end - first) * profile->series.width;
        text_table_text(table,
                        units_duration(profile->series.from + first * profile->series.width).text);
        text_table_text(table, units_percent(gpu_mean_of(period.busy)).text);
        text_table_text(table, units_byte_rate(gpu_mean_of(period.pcie)).text);
        text_table_text(table, units_byte_rate(period.nvlink_bytes / seconds).text);
        text_table_text(table, units_byte_rate(period.rank_bytes / seconds).text);
    }
    text_table_finish(table, out);
}

static void print_text(struct report *report, FILE *out)
{
    const struct gpu_summary *summary = analysis_get(report->analysis, &gpu_analysis);
    const struct profile_gpus *gpus = summary->gpus;
    if (gpus->devices.count) {
        render_heading(out, "GPUs", "means of samples; - is not measured");
        print_devices(report, out, INDEX_NONE);
    }
    if (gpus->traced)
        print_kernels(report, out, summary);
    if (gpus->devices.count && summary->ranks.count) {
        print_topology(report->profile, out, gpus->devices.items[0].node);
        render_note(out, "--node HOST shows any node's links, and their rates over time.");
    }
}

static void print_node(struct report *report, FILE *out)
{
    bool any = false;
    VEC_FOR (device, &profile_gpus(report->profile)->devices)
        any |= device->node == report->node;
    if (!any)
        return;
    render_heading(out, "GPUs", "means of samples; - is not measured");
    print_devices(report, out, report->node);
    print_topology(report->profile, out, report->node);
    print_periods(report->profile, out, report->node);
}

static void print_rank(struct report *report, FILE *out)
{
    struct text_table *table = NULL;
    const struct profile_gpus *gpus = profile_gpus(report->profile);
    VEC_FOR (use, &gpus->uses) {
        if (use->rank != report->options.rank || !*use->uuid)
            continue;
        if (!table) {
            render_heading(out, "GPUs", NULL);
            table = text_table_create("<Device|<UUID|Peak memory|Kernels|Time");
        }
        render_owned(table, use->device == INDEX_NONE ? xstrdup("")
                                                      : gpu_describe(report->profile, use->device));
        text_table_text(table, use->uuid);
        text_table_text(table, units_binary_bytes(use->peak_memory_bytes).text);
        text_table_text(table,
                        units_count(gpus->traced ? (double)use->work[GPU_KERNEL].count : NAN).text);
        text_table_text(
            table, units_seconds(gpus->traced ? seconds_of(use->work[GPU_KERNEL].ns) : NAN).text);
    }
    if (table)
        text_table_finish(table, out);
}

static void print_summary(struct report *report, FILE *out)
{
    const struct gpu_summary *summary = analysis_get(report->analysis, &gpu_analysis);
    if (summary->computing.ranks)
        fprintf(out, "GPU time:    kernels %s, copies with the host %s, host waiting %s\n",
                units_seconds(summary->work[GPU_KERNEL].seconds.mean).text,
                units_seconds(summary->host_copies.mean).text,
                units_seconds(summary->work[GPU_HOST_WAIT].seconds.mean).text);
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "gpu", gpu_json(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "name count total_seconds seconds.* imbalance_seconds imbalance_percent",
               gpu_kernels_json(report));
}

const struct section section_gpu = {
    .name = "gpu",
    .order = 1250,
    .missing = missing,
    .gaps = gaps,
    .text = print_text,
    .node_text = print_node,
    .rank_text = print_rank,
    .summary = print_summary,
    .json = put_json,
    .csv = write_csv,
};
