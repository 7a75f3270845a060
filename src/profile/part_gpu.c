/* Loads what ranks did on GPUs, and joins it to the devices by UUID. */
#include "base/memory.h"
#include "profile/gpu_loader.h"

#include <stdlib.h>
#include <string.h>

static void *create(struct profile *profile)
{
    struct gpu_loader *loader = xcalloc(1, sizeof *loader);
    loader->profile = profile;
    return loader;
}

/* Work can come before its device's UUID, so uses are kept by process until the end. */
static struct gpu_use *use_of(struct gpu_loader *loader, const struct scan *scan, uint32_t process,
                              uint64_t which)
{
    int32_t rank = scan_rank(scan, process);
    if (rank == PEER_NONE)
        return NULL;
    bool added;
    uint32_t id = index_add(&loader->uses, (uint64_t)scan->stream << 32 | process, which, &added);
    if (added)
        VEC_PUSH(&loader->gpus.uses, (struct gpu_use){rank, "", INDEX_NONE, NAN});
    return &loader->gpus.uses.items[id];
}

static void read_use(struct gpu_loader *loader, const struct scan *scan,
                     const struct gpu_use_row *row)
{
    bool from_cuda = row->ordinal >= 0;
    if (!from_cuda && !scan->in_range)
        return;
    uint64_t which = from_cuda ? (uint64_t)row->ordinal : hash_text(row->uuid) | 1ULL << 63;
    struct gpu_use *use = use_of(loader, scan, row->process, which);
    if (!use)
        return;
    use->uuid = names_keep(&loader->profile->texts, row->uuid);
    loader->gpus.traced |= from_cuda;
    if (!from_cuda && row->memory_bytes >= 0)
        use->peak_memory_bytes = fmax(use->peak_memory_bytes, (double)row->memory_bytes);
}

static uint32_t kernel_named(struct gpu_loader *loader, const char *name, const char *mangled)
{
    struct names *texts = &loader->profile->texts;
    uint32_t id = names_add(&loader->kernels, mangled);
    if (id == loader->gpus.kernels.count)
        VEC_PUSH(&loader->gpus.kernels,
                 (struct gpu_kernel){names_keep(texts, name), names_keep(texts, mangled)});
    return id;
}

static void read_work(struct gpu_loader *loader, const struct scan *scan,
                      const struct gpu_work_row *row)
{
    uint64_t which = row->kind == GPU_HOST_WAIT ? UINT32_MAX + 1ULL : row->ordinal;
    struct gpu_use *use =
        row->kind < GPU_WORK_KINDS ? use_of(loader, scan, row->process, which) : NULL;
    if (!use)
        return;
    struct gpu_totals totals = {row->count, row->ns, row->bytes};
    loader->gpus.traced = true;
    gpu_totals_add(&use->work[row->kind], totals);
    if (row->kind != GPU_KERNEL)
        return;
    uint32_t kernel =
        row->kernel ? stream_ids_find(&loader->kernel_ids, scan, row->kernel) : INDEX_NONE;
    if (kernel == INDEX_NONE)
        kernel = kernel_named(loader, "", "");
    bool added;
    uint32_t id = index_add(&loader->kernel_uses, (uint64_t)use->rank, kernel, &added);
    if (added)
        VEC_PUSH(&loader->gpus.kernel_uses, (struct gpu_kernel_use){use->rank, kernel});
    gpu_totals_add(&loader->gpus.kernel_uses.items[id].totals, totals);
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct gpu_loader *loader = state;
    struct table_cursor cursor;
    const void *row;
    if (strncmp(table->name, "gpu_", 4) != 0 || scan->profile->options.region)
        return;
    if (scan_open(&cursor, table, &gpu_kernel_table)) {
        for (const struct gpu_kernel_row *kernel; (kernel = scan_next(scan, &cursor));)
            stream_ids_define(&loader->kernel_ids, scan, kernel->kernel,
                              kernel_named(loader, kernel->name, kernel->mangled));
    } else if (scan_open(&cursor, table, &gpu_work_table)) {
        while (scan->in_range && (row = scan_next(scan, &cursor)))
            read_work(loader, scan, row);
    } else if (scan_open(&cursor, table, &gpu_use_table)) {
        while ((row = scan_next(scan, &cursor)))
            read_use(loader, scan, row);
    } else {
        gpu_devices_read(loader, scan, table);
    }
}

static int compare_uses(const void *left, const void *right)
{
    const struct gpu_use *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->uuid, b->uuid);
}

static int compare_kernel_uses(const void *left, const void *right)
{
    const struct gpu_kernel_use *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->kernel, b->kernel);
}

/* CUDA names every visible device, used or not. */
static bool is_used(const struct gpu_use *use)
{
    bool used = !isnan(use->peak_memory_bytes);
    for (size_t kind = 0; kind < GPU_WORK_KINDS; kind++)
        used |= use->work[kind].count > 0;
    return used;
}

static void merge_uses(struct profile_gpus *gpus)
{
    struct gpu_use *uses = gpus->uses.items;
    vec_sort(uses, gpus->uses.count, sizeof *uses, compare_uses);
    size_t kept = 0;
    for (size_t i = 0; i < gpus->uses.count; i++) {
        if (!is_used(&uses[i]))
            continue;
        if (!kept || compare_uses(&uses[kept - 1], &uses[i]) != 0) {
            uses[kept++] = uses[i];
            continue;
        }
        struct gpu_use *use = &uses[kept - 1];
        use->peak_memory_bytes = fmax(use->peak_memory_bytes, uses[i].peak_memory_bytes);
        for (size_t kind = 0; kind < GPU_WORK_KINDS; kind++)
            gpu_totals_add(&use->work[kind], uses[i].work[kind]);
    }
    gpus->uses.count = kept;
}

static void finish(void *state)
{
    struct gpu_loader *loader = state;
    struct profile_gpus *gpus = &loader->gpus;
    gpu_devices_finish(loader);
    merge_uses(gpus);
    vec_sort(gpus->kernel_uses.items, gpus->kernel_uses.count, sizeof *gpus->kernel_uses.items,
             compare_kernel_uses);
    VEC_FOR (use, &gpus->uses) {
        use->device = gpu_devices_find(loader, loader->profile->ranks[use->rank].node, use->uuid);
        for (uint32_t id = use->device; id != INDEX_NONE; id = gpus->devices.items[id].parent) {
            struct gpu_device *device = &gpus->devices.items[id];
            if (!device->ranks.count || device->ranks.items[device->ranks.count - 1] != use->rank)
                VEC_PUSH(&device->ranks, use->rank);
        }
    }
}

static void destroy(void *state)
{
    struct gpu_loader *loader = state;
    VEC_FOR (device, &loader->gpus.devices) {
        VEC_FOR (connection, &device->connections)
            free(connection->series);
        free(device->connections.items);
        free(device->links.items);
        free(device->ranks.items);
        free(device->series);
    }
    free(loader->gpus.devices.items);
    free(loader->gpus.adapters.items);
    free(loader->gpus.uses.items);
    free(loader->gpus.kernels.items);
    free(loader->gpus.kernel_uses.items);
    stream_ids_clear(&loader->device_ids);
    stream_ids_clear(&loader->kernel_ids);
    index_clear(&loader->devices);
    index_clear(&loader->adapters);
    index_clear(&loader->kernel_uses);
    index_clear(&loader->uses);
    names_clear(&loader->kernels);
    free(loader);
}

const struct profile_part part_gpu = {create, read_table, NULL, finish, destroy};

const struct profile_gpus *profile_gpus(const struct profile *profile)
{
    const struct gpu_loader *loader = profile_part_state(profile, &part_gpu);
    return &loader->gpus;
}
