/* Sums a step's file I/O, and reads its events again for the analyses. */
#include "base/memory.h"
#include "profile/io.h"
#include "profile/loader.h"

#include <stdlib.h>

extern const struct profile_part part_io;

const struct io_profile *profile_io(const struct profile *profile)
{
    return profile_part_state(profile, &part_io);
}

const char *io_layer_name(enum io_layer layer)
{
    static const char *const names[IO_LAYERS] = {"posix", "stdio", "mpiio", "hdf5"};
    return names[layer];
}

const char *io_op_name(enum io_op op)
{
    static const char *const names[IO_OPS] = {"open",  "close", "read", "write",
                                              "flush", "seek",  "stat", "meta"};
    return names[op];
}

void io_counts_add(struct io_counts *sum, const struct io_counts *more)
{
    for (int op = 0; op < IO_OPS; op++)
        io_sum_add(&sum->ops[op], more->ops[op]);
    io_sum_add(&sum->collective, more->collective);
    sum->failed += more->failed;
    sum->own_ns += more->own_ns;
}

static void *create(struct profile *profile)
{
    struct io_profile *io = xcalloc(1, sizeof *io);
    io->profile = profile;
    VEC_EXTEND(&io->target_ids, profile->loader->streams.count);
    return io;
}

static uint32_t define_dataset(struct io_profile *io, uint32_t file, const struct io_file_row *row)
{
    const char *name = names_keep(&io->profile->texts, row->dataset);
    uint32_t id = index_add(&io->dataset_index, file, (uintptr_t)name, NULL);
    VEC_EXTEND(&io->datasets, id + 1);
    struct io_dataset *dataset = &io->datasets.items[id];
    dataset->file = file;
    dataset->name = name;
    dataset->dimensions = names_keep(&io->profile->texts, row->dimensions);
    dataset->ndims = row->ndims;
    dataset->points = row->points;
    dataset->element_bytes = row->element_bytes;
    return id;
}

static void define_file(struct io_profile *io, const struct scan *scan,
                        const struct io_file_row *row)
{
    if (row->layer >= IO_LAYERS || row->kind >= IO_FILE_KINDS) {
        scan_reject(scan);
        return;
    }
    struct names *texts = &io->profile->texts;
    const char *path = names_keep(texts, row->path);
    bool added;
    uint32_t file = index_add(&io->file_index, row->layer, (uintptr_t)path, &added);
    if (added)
        VEC_PUSH(&io->files, (struct io_file){path, names_keep(texts, row->mount),
                                              names_keep(texts, row->fs_type), row->layer});
    io->files.items[file].kinds |= 1U << row->kind;

    uint32_t dataset = row->kind == IO_DATASET ? define_dataset(io, file, row) : INDEX_NONE;
    id_map_set(&io->target_ids.items[scan->stream], row->file, (uint32_t)io->targets.count);
    VEC_PUSH(&io->targets,
             (struct io_target){file, dataset, row->kind == IO_STDIN && path[0] != '/'});
}

/* INDEX_NONE, and a problem, for a row that makes no sense. */
static uint32_t find_target(const struct io_profile *io, const struct scan *scan, uint32_t file,
                            uint32_t op)
{
    uint32_t target = id_map_get(&io->target_ids.items[scan->stream], file);
    if (target != INDEX_NONE && op < IO_OPS)
        return target;
    scan_reject(scan);
    return INDEX_NONE;
}

static bool is_own(const struct io_target *target, uint32_t flags)
{
    return !(flags & IO_INNER) && !target->is_input;
}

static void count_row(struct io_counts *counts, const struct io_total_row *row, bool own)
{
    struct io_sum sum = {row->count, row->bytes, row->ns};
    io_sum_add(&counts->ops[row->op], sum);
    if (row->flags & IO_COLLECTIVE && io_moves_data(row->op))
        io_sum_add(&counts->collective, sum);
    counts->failed += row->flags & IO_FAILED ? row->count : 0;
    counts->own_ns += own ? row->ns : 0;
}

static void count_in_dataset(struct io_dataset *dataset, const struct io_total_row *row, bool own)
{
    count_row(&dataset->counts, row, own);
    dataset->point_selections += row->flags & IO_POINTS ? row->count : 0;
    dataset->regular_slabs += row->flags & IO_REGULAR_SLAB ? row->count : 0;
    dataset->irregular_slabs += row->flags & IO_IRREGULAR_SLAB ? row->count : 0;
}

static void read_total(struct io_profile *io, const struct scan *scan,
                       const struct io_total_row *row)
{
    int32_t rank = scan_selected_rank(scan, row->process, row->region);
    uint32_t at = rank == PEER_NONE ? INDEX_NONE : find_target(io, scan, row->file, row->op);
    if (at == INDEX_NONE)
        return;
    const struct io_target *target = &io->targets.items[at];
    struct io_file *file = &io->files.items[target->file];
    bool added, own = is_own(target, row->flags);
    uint32_t id = index_add(&io->use_index, (uint64_t)rank, target->file, &added);
    if (added) {
        VEC_PUSH(&io->uses, (struct io_use){rank, target->file});
        file->ranks++;
    }
    struct io_use *use = &io->uses.items[id];
    count_row(&use->counts, row, own);
    count_row(&file->counts, row, own);
    if (own)
        io_sum_add(&use->own[row->op], (struct io_sum){row->count, row->bytes, row->ns});
    if (target->dataset != INDEX_NONE)
        count_in_dataset(&io->datasets.items[target->dataset], row, own);
}

static void read_unseen(struct io_profile *io, const struct scan *scan,
                        const struct io_unseen_row *row)
{
    int32_t rank = scan_rank(scan, row->process);
    if (rank == PEER_NONE)
        return;
    uint32_t id = index_add(&io->unseen_index, scan->stream, row->process, NULL);
    VEC_EXTEND(&io->unseen, id + 1);
    io->unseen.items[id] = (struct io_unseen){rank, *row};
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct io_profile *io = state;
    struct table_cursor cursor;
    if (scan_open(&cursor, table, &io_file_table)) {
        for (const struct io_file_row *row; (row = scan_next(scan, &cursor));)
            define_file(io, scan, row);
    } else if (scan_open(&cursor, table, &io_total_table)) {
        for (const struct io_total_row *row; (row = scan_next(scan, &cursor));)
            read_total(io, scan, row);
    } else if (scan_open(&cursor, table, &io_fold_table)) {
        for (const struct io_fold_row *row; (row = scan_next(scan, &cursor));)
            if (scan_selected_rank(scan, row->process, row->region) != PEER_NONE)
                io->folded += row->count;
    } else if (scan_open(&cursor, table, &io_unseen_table)) {
        for (const struct io_unseen_row *row; (row = scan_next(scan, &cursor));)
            read_unseen(io, scan, row);
    }
}

static void destroy(void *state)
{
    struct io_profile *io = state;
    VEC_FOR (map, &io->target_ids)
        id_map_clear(map);
    free(io->target_ids.items);
    free(io->targets.items);
    free(io->files.items);
    free(io->datasets.items);
    free(io->uses.items);
    free(io->unseen.items);
    index_clear(&io->file_index);
    index_clear(&io->dataset_index);
    index_clear(&io->use_index);
    index_clear(&io->unseen_index);
    free(io);
}

const struct profile_part part_io = {create, read_table, NULL, NULL, destroy};

struct replay {
    const struct io_profile *io;
    io_event_fn *visit;
    void *state;
};

/* Completes an event that has its process, operation and times on the node's clock. */
static void show(const struct replay *replay, const struct scan *scan, uint32_t file,
                 uint32_t region, struct io_event *event)
{
    const struct io_profile *io = replay->io;
    int32_t rank = scan_selected_rank(scan, event->process, region);
    event->target = rank == PEER_NONE ? INDEX_NONE : find_target(io, scan, file, event->op);
    if (event->target == INDEX_NONE)
        return;
    const struct io_target *target = &io->targets.items[event->target];
    /* In a running job, an event may be a frame ahead of its file's first total. */
    event->use = index_find(&io->use_index, (uint64_t)rank, target->file);
    if (event->use == INDEX_NONE)
        return;
    event->dataset = target->dataset;
    event->stream = scan->stream;
    event->own = is_own(target, event->flags);
    event->to = bounded_time(event->to > event->from ? event->to : event->from) - scan->origin;
    event->from -= scan->origin;
    replay->visit(replay->state, event);
}

static void replay_table(void *state, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    if (scan_open(&cursor, table, &io_event_table)) {
        for (const struct io_event_row *row; (row = scan_next(scan, &cursor));)
            show(state, scan, row->file, row->region,
                 &(struct io_event){.process = row->process,
                                    .thread = row->thread,
                                    .op = row->op,
                                    .flags = row->flags,
                                    .from = bounded_time(row->began),
                                    .to = bounded_time(row->began) + bounded_count(row->ns),
                                    .offset = row->offset < 0 ? -1 : bounded_time(row->offset),
                                    .sum = {1, (uint64_t)bounded_count(row->length), row->ns}});
    } else if (scan_open(&cursor, table, &io_fold_table)) {
        for (const struct io_fold_row *row; (row = scan_next(scan, &cursor));)
            show(state, scan, row->file, row->region,
                 &(struct io_event){.process = row->process,
                                    .op = row->op,
                                    .flags = row->flags,
                                    .folded = true,
                                    .from = bounded_time(row->began),
                                    .to = row->ended,
                                    .offset = -1,
                                    .sum = {row->count, row->bytes, row->ns}});
    }
}

int profile_replay_io(const struct profile *profile, io_event_fn *visit, void *state,
                      struct error *err)
{
    struct replay replay = {profile_io(profile), visit, state};
    return replay.io->uses.count ? profile_replay_events(profile, replay_table, &replay, err) : 0;
}
