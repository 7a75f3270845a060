/* Groups a step's I/O totals. */
#include "analysis/io/totals.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *io_layer_title(enum io_layer layer)
{
    static const char *const titles[IO_LAYERS] = {"POSIX", "stdio", "MPI-IO", "HDF5"};
    return titles[layer];
}

double io_seconds(const struct io_counts *counts)
{
    double seconds = 0;
    for (int op = 0; op < IO_OPS; op++)
        seconds += seconds_of(counts->ops[op].ns);
    return seconds;
}

double io_node_seconds(const struct io_totals *totals, const struct profile_node *node)
{
    double sum = 0;
    VEC_FOR (rank, &node->ranks)
        sum += totals->rank_seconds[*rank];
    return sum / (double)node->ranks.count;
}

static size_t slot_of(uint32_t id, enum io_layer layer)
{
    return (size_t)id * IO_LAYERS + layer;
}

/* Makes a group for each slot that is set, in order, and leaves its position in the slot. */
static void make_groups(uint32_t *slots, size_t ids, io_groups *groups)
{
    size_t count = 0;
    for (size_t slot = 0; slot < ids * IO_LAYERS; slot++)
        count += slots[slot];
    VEC_RESERVE(groups, count);
    for (size_t slot = 0; slot < ids * IO_LAYERS; slot++) {
        if (!slots[slot])
            continue;
        slots[slot] = (uint32_t)groups->count;
        VEC_PUSH(groups,
                 (struct io_group){(uint32_t)(slot / IO_LAYERS), .layer = slot % IO_LAYERS});
    }
}

static void group_by_rank(const struct profile *profile, struct io_totals *totals)
{
    const struct io_profile *io = totals->io;
    uint32_t *slots = xcalloc((size_t)profile->rank_count * IO_LAYERS, sizeof *slots);
    VEC_FOR (use, &io->uses)
        slots[slot_of((uint32_t)use->rank, io->files.items[use->file].layer)] = 1;
    make_groups(slots, (size_t)profile->rank_count, &totals->ranks);
    VEC_FOR (use, &io->uses) {
        uint32_t at = slots[slot_of((uint32_t)use->rank, io->files.items[use->file].layer)];
        io_counts_add(&totals->ranks.items[at].counts, &use->counts);
    }
    free(slots);
}

static void group_by_node(const struct profile *profile, struct io_totals *totals)
{
    uint32_t *slots = xcalloc(profile->nodes.count * IO_LAYERS, sizeof *slots);
    VEC_FOR (rank, &totals->ranks)
        slots[slot_of(profile->ranks[rank->id].node, rank->layer)] = 1;
    make_groups(slots, profile->nodes.count, &totals->nodes);
    VEC_FOR (rank, &totals->ranks) {
        uint32_t at = slots[slot_of(profile->ranks[rank->id].node, rank->layer)];
        io_counts_add(&totals->nodes.items[at].counts, &rank->counts);
    }
    free(slots);
}

static void group_by_layer(struct io_totals *totals)
{
    uint32_t slots[IO_LAYERS] = {0};
    VEC_FOR (node, &totals->nodes)
        slots[node->layer] = 1;
    make_groups(slots, 1, &totals->layers);
    VEC_FOR (node, &totals->nodes)
        io_counts_add(&totals->layers.items[slots[node->layer]].counts, &node->counts);
}

static int by_mount(const void *left, const void *right)
{
    const struct io_group *a = left, *b = right;
    int order = strcmp(a->mount, b->mount);
    return order ? order : COMPARE(a->layer, b->layer);
}

static void group_by_file_system(struct io_totals *totals)
{
    io_groups *groups = &totals->file_systems;
    struct index index = {0};
    VEC_FOR (file, &totals->io->files) {
        if (!file->ranks)
            continue;
        uint32_t at = index_add(&index, (uintptr_t)file->mount, file->layer, NULL);
        if (at >= groups->count)
            VEC_PUSH(groups, (struct io_group){0, file->mount, file->fs_type, file->layer});
        io_counts_add(&groups->items[at].counts, &file->counts);
    }
    index_clear(&index);
    vec_sort(groups->items, groups->count, sizeof(struct io_group), by_mount);
}

struct timed_file {
    double seconds;
    uint64_t bytes;
    const struct io_file *file;
};

static int most_time_first(const void *left, const void *right)
{
    const struct timed_file *a = left, *b = right;
    int order = COMPARE(b->seconds, a->seconds);
    if (!order)
        order = COMPARE(b->bytes, a->bytes);
    if (!order)
        order = strcmp(a->file->path, b->file->path);
    return order ? order : COMPARE(a->file->layer, b->file->layer);
}

static void order_files(struct io_totals *totals)
{
    const struct io_profile *io = totals->io;
    struct timed_file *used = xcalloc(io->files.count, sizeof *used);
    size_t count = 0;
    VEC_FOR (file, &io->files)
        if (file->ranks)
            used[count++] = (struct timed_file){io_seconds(&file->counts),
                                                io_data(file->counts.ops).bytes, file};
    vec_sort(used, count, sizeof *used, most_time_first);
    VEC_RESERVE(&totals->files, count);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(&totals->files, (uint32_t)(used[i].file - io->files.items));
    free(used);
}

static void spread_over_ranks(const struct profile *profile, struct io_totals *totals)
{
    static const struct io_counts none = {0};
    totals->rank_seconds = xcalloc((size_t)profile->rank_count, sizeof(double));
    totals->scale = xcalloc((size_t)profile->rank_count, sizeof(double));
    size_t next = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank))
            continue;
        double seconds = 0;
        for (enum io_layer layer = 0; layer < IO_LAYERS; layer++) {
            const struct io_group *group = &totals->ranks.items[next];
            const struct io_counts *counts = &none;
            if (next < totals->ranks.count && group->id == (uint32_t)rank && group->layer == layer)
                counts = &totals->ranks.items[next++].counts;
            seconds += seconds_of(counts->own_ns);
            spread_add(&totals->bytes_read[layer], rank, (double)counts->ops[IO_READ].bytes);
            spread_add(&totals->bytes_written[layer], rank, (double)counts->ops[IO_WRITE].bytes);
        }
        double life = profile->ranks[rank].elapsed + profile->ranks[rank].startup;
        totals->rank_seconds[rank] = fmin(seconds, life);
        totals->scale[rank] = seconds > life ? life / seconds : 1;
        totals->elapsed += life / profile->measured_ranks;
        spread_add(&totals->seconds, rank, totals->rank_seconds[rank]);
    }
}

static void note_what_lacks(const struct profile *profile, struct io_totals *totals)
{
    const char *source = profile_fact(profile, "imported");
    totals->knows_collectives = !source;
    for (enum io_layer layer = 0; source && layer < IO_LAYERS; layer++) {
        unsigned known = 1U << IO_READ | 1U << IO_WRITE;
        if (strcmp(source, "connector") == 0)
            known |= 1U << IO_OPEN | 1U << IO_CLOSE | (layer == IO_STDIO ? 1U << IO_FLUSH : 0);
        totals->lacking_ops[layer] = ~known;
    }
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    const struct io_profile *io = profile_io(profile);
    if (!io->uses.count)
        return NULL;
    struct io_totals *totals = xcalloc(1, sizeof *totals);
    totals->io = io;
    group_by_rank(profile, totals);
    group_by_node(profile, totals);
    group_by_layer(totals);
    group_by_file_system(totals);
    note_what_lacks(profile, totals);
    order_files(totals);
    spread_over_ranks(profile, totals);
    VEC_FOR (process, &io->unseen) {
        totals->unseen.kernel_read += process->row.kernel_read;
        totals->unseen.kernel_written += process->row.kernel_written;
        totals->unseen.unseen_read += process->row.unseen_read;
        totals->unseen.unseen_written += process->row.unseen_written;
    }
    return totals;
}

static void destroy(void *result)
{
    struct io_totals *totals = result;
    free(totals->layers.items);
    free(totals->ranks.items);
    free(totals->nodes.items);
    free(totals->file_systems.items);
    free(totals->files.items);
    free(totals->rank_seconds);
    free(totals->scale);
    free(totals);
}

const struct analysis io_totals_analysis = {.compute = compute, .destroy = destroy};
