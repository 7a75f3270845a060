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

enum grouping {
    BY_LAYER,
    BY_RANK,
    BY_NODE,
    BY_FILE_SYSTEM,
};

static int compare_groups(const void *left, const void *right)
{
    const struct io_group *a = left, *b = right;
    int order = a->mount ? strcmp(a->mount, b->mount) : COMPARE(a->id, b->id);
    return order ? order : COMPARE(a->layer, b->layer);
}

static void group_uses(const struct profile *profile, enum grouping grouping, io_groups *groups)
{
    const struct io_profile *io = profile_io(profile);
    struct index index = {0};
    VEC_FOR (use, &io->uses) {
        const struct io_file *file = &io->files.items[use->file];
        struct io_group group = {.layer = file->layer};
        if (grouping == BY_FILE_SYSTEM) {
            group.mount = file->mount;
            group.fs_type = file->fs_type;
        } else if (grouping != BY_LAYER) {
            group.id = grouping == BY_RANK ? (uint32_t)use->rank : profile->ranks[use->rank].node;
        }
        uint32_t at =
            index_add(&index, (uintptr_t)group.mount, (uint64_t)group.id << 8 | group.layer, NULL);
        if (at >= groups->count)
            VEC_PUSH(groups, group);
        io_counts_add(&groups->items[at].counts, &use->counts);
    }
    index_clear(&index);
    vec_sort(groups->items, groups->count, sizeof(struct io_group), compare_groups);
}

static int most_time_first(const void *left, const void *right, void *files)
{
    const struct io_file *a = (struct io_file *)files + *(const uint32_t *)left;
    const struct io_file *b = (struct io_file *)files + *(const uint32_t *)right;
    int order = COMPARE(io_seconds(&b->counts), io_seconds(&a->counts));
    if (!order)
        order = COMPARE(io_data(b->counts.ops).bytes, io_data(a->counts.ops).bytes);
    if (!order)
        order = strcmp(a->path, b->path);
    return order ? order : COMPARE(a->layer, b->layer);
}

static void order_files(struct io_totals *totals)
{
    const struct io_profile *io = totals->io;
    VEC_RESERVE(&totals->files, io->files.count);
    for (uint32_t file = 0; file < io->files.count; file++)
        if (io->files.items[file].ranks)
            VEC_PUSH(&totals->files, file);
    qsort_r(totals->files.items, totals->files.count, sizeof(uint32_t), most_time_first,
            io->files.items);
}

static void spread_over_ranks(const struct profile *profile, struct io_totals *totals)
{
    totals->rank_seconds = xcalloc((size_t)profile->rank_count, sizeof(double));
    totals->scale = xcalloc((size_t)profile->rank_count, sizeof(double));
    size_t next = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank))
            continue;
        double seconds = 0;
        for (enum io_layer layer = 0; layer < IO_LAYERS; layer++) {
            const struct io_group *group = &totals->ranks.items[next];
            struct io_counts counts = {0};
            if (next < totals->ranks.count && group->id == (uint32_t)rank && group->layer == layer)
                counts = totals->ranks.items[next++].counts;
            seconds += seconds_of(counts.own_ns);
            spread_add(&totals->bytes_read[layer], rank, (double)counts.ops[IO_READ].bytes);
            spread_add(&totals->bytes_written[layer], rank, (double)counts.ops[IO_WRITE].bytes);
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
    group_uses(profile, BY_LAYER, &totals->layers);
    group_uses(profile, BY_RANK, &totals->ranks);
    group_uses(profile, BY_NODE, &totals->nodes);
    group_uses(profile, BY_FILE_SYSTEM, &totals->file_systems);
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
