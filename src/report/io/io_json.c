/* The io section's totals as JSON and CSV. */
#include "report/io/io_report.h"

#include <math.h>

enum {
    MOST_FILES = 2000, /* with every key */
    MOST_BRIEF_FILES = 150000,
    MOST_GROUPS = 1024,
};

static void put_if(json_t *object, const char *key, bool measured, uint64_t count)
{
    json_object_set_new(object, key, measured ? json_out_count(count) : json_null());
}

static void put_counts(json_t *object, const struct io_totals *totals, enum io_layer layer,
                       const struct io_counts *counts)
{
    static const char *const count_keys[IO_OPS] = {"opens",   "closes", "reads", "writes",
                                                   "flushes", "seeks",  "stats", "changes"};
    json_put_text(object, "layer", io_layer_name(layer));
    json_put_count(object, "bytes_read", counts->ops[IO_READ].bytes);
    json_put_count(object, "bytes_written", counts->ops[IO_WRITE].bytes);
    for (int op = 0; op < IO_OPS; op++)
        put_if(object, count_keys[op], io_is_measured(totals, layer, op), counts->ops[op].count);
    put_if(object, "failed", io_is_measured(totals, layer, IO_STAT), counts->failed);
    json_put_number(object, "seconds", io_seconds(counts));
    json_put_number(object, "read_seconds", seconds_of(counts->ops[IO_READ].ns));
    json_put_number(object, "write_seconds", seconds_of(counts->ops[IO_WRITE].ns));
    json_put_number(object, "flush_seconds",
                    io_is_measured(totals, layer, IO_FLUSH) ? seconds_of(counts->ops[IO_FLUSH].ns)
                                                            : NAN);
    json_put_number(object, "metadata_seconds",
                    io_is_measured(totals, layer, IO_OPEN) ? seconds_of(io_metadata(counts->ops).ns)
                                                           : NAN);
    if (io_layer_is_lowest(layer))
        return;
    put_if(object, "collective", totals->knows_collectives, counts->collective.count);
    put_if(object, "collective_bytes", totals->knows_collectives, counts->collective.bytes);
    put_if(object, "independent", totals->knows_collectives,
           io_data(counts->ops).count - counts->collective.count);
}

static void put_streams(json_t *object, unsigned kinds)
{
    static const char *const names[IO_FILE_KINDS] = {
        [IO_STDIN] = "stdin", [IO_STDOUT] = "stdout", [IO_STDERR] = "stderr"};
    json_t *streams = json_put_array(object, "streams");
    for (int kind = 0; kind < IO_FILE_KINDS; kind++)
        if (names[kind] && kinds & 1U << kind)
            json_array_append_new(streams, json_string(names[kind]));
}

static void push_file(json_t *rows, const struct io_totals *totals, const struct io_file *file,
                      const struct io_access *access)
{
    json_t *row = json_push_object(rows);
    json_put_text(row, "path", file->path);
    put_counts(row, totals, file->layer, &file->counts);
    json_put_integer(row, "ranks", file->ranks);
    json_put_known(row, "mount", file->mount);
    json_put_known(row, "fs_type", file->fs_type);
    if (file->layer == IO_STDIO)
        put_streams(row, file->kinds);
    json_put_text(row, "pattern", io_access_pattern(access));
    for (enum io_order order = 0; order < IO_ORDERS; order++)
        json_put_count(row, io_order_name(order), access->orders[order].count);
    json_put_count(row, "small", access->small.count);
    json_put_natural(row, "reread_bytes",
                     io_layer_is_lowest(file->layer) ? (int64_t)access->reread_bytes : -1);
}

static json_t *file_rows(struct report *report, size_t count)
{
    const struct io_totals *totals = analysis_get(report->analysis, &io_totals_analysis);
    const struct io_events *events = analysis_get(report->analysis, &io_events_analysis);
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        uint32_t file = totals->files.items[i];
        push_file(rows, totals, &totals->io->files.items[file], &events->accesses.files[file]);
    }
    return rows;
}

static void push_brief(json_t *rows, const char *path, enum io_layer layer,
                       const struct io_counts *counts)
{
    json_t *row = json_push_object(rows);
    json_put_text(row, "path", path);
    json_put_text(row, "layer", io_layer_name(layer));
    json_put_count(row, "bytes_read", counts->ops[IO_READ].bytes);
    json_put_count(row, "bytes_written", counts->ops[IO_WRITE].bytes);
}

/* However many files there are, a layer's rows add up to its bytes, except on a page. */
static void put_files(struct report *report, json_t *io, const struct io_totals *totals)
{
    size_t count = totals->files.count;
    size_t in_full = report_limit(report, "io.files in full", count, MOST_FILES);
    size_t named =
        report_limit(report, "io.files", count, report->for_page ? MOST_FILES : MOST_BRIEF_FILES);
    json_t *rows = file_rows(report, in_full);
    json_object_set_new(io, "files", rows);
    if (report->for_page)
        return;
    struct io_counts rest[IO_LAYERS] = {0};
    for (size_t i = in_full; i < count; i++) {
        const struct io_file *file = &totals->io->files.items[totals->files.items[i]];
        if (i < named)
            push_brief(rows, file->path, file->layer, &file->counts);
        else
            io_counts_add(&rest[file->layer], &file->counts);
    }
    for (enum io_layer layer = 0; layer < IO_LAYERS; layer++)
        if (io_data(rest[layer].ops).bytes)
            push_brief(rows, "<OTHER FILES>", layer, &rest[layer]);
}

static void put_layers(struct report *report, json_t *io, const struct io_totals *totals)
{
    const struct io_events *events = analysis_get(report->analysis, &io_events_analysis);
    json_t *rows = json_put_array(io, "layers");
    VEC_FOR (group, &totals->layers) {
        json_t *row = json_push_object(rows);
        put_counts(row, totals, group->layer, &group->counts);
        json_put_spread(row, "rank_bytes_read", &totals->bytes_read[group->layer]);
        json_put_spread(row, "rank_bytes_written", &totals->bytes_written[group->layer]);
        json_object_set_new(row, "read_sizes",
                            render_sizes_json(events->accesses.read_sizes[group->layer]));
        json_object_set_new(row, "write_sizes",
                            render_sizes_json(events->accesses.write_sizes[group->layer]));
    }
}

static void put_groups(struct report *report, json_t *io, const struct io_totals *totals)
{
    json_t *rows = json_put_array(io, "file_systems");
    VEC_FOR (group, &totals->file_systems) {
        json_t *row = json_push_object(rows);
        json_put_known(row, "mount", group->mount);
        json_put_known(row, "fs_type", group->fs_type);
        put_counts(row, totals, group->layer, &group->counts);
    }
    rows = json_put_array(io, "nodes");
    size_t shown = report_limit(report, "io.nodes", totals->nodes.count, MOST_GROUPS);
    for (size_t i = 0; i < shown; i++) {
        const struct io_group *group = &totals->nodes.items[i];
        json_t *row = json_push_object(rows);
        json_put_text(row, "host", report->profile->nodes.items[group->id].host);
        put_counts(row, totals, group->layer, &group->counts);
    }
    rows = json_put_array(io, "ranks");
    shown = report_limit(report, "io.ranks", totals->ranks.count, MOST_GROUPS);
    for (size_t i = 0; i < shown; i++) {
        const struct io_group *group = &totals->ranks.items[i];
        json_t *row = json_push_object(rows);
        json_put_integer(row, "rank", group->id);
        put_counts(row, totals, group->layer, &group->counts);
    }
}

size_t io_used_datasets(const struct io_profile *io)
{
    size_t used = 0;
    VEC_FOR (dataset, &io->datasets)
        used += io->files.items[dataset->file].ranks > 0;
    return used;
}

static void put_datasets(struct report *report, json_t *io, const struct io_totals *totals)
{
    const struct io_profile *profile = totals->io;
    json_t *rows = json_put_array(io, "datasets");
    size_t shown = report_limit(report, "io.datasets", io_used_datasets(profile), MOST_FILES);
    VEC_FOR (dataset, &profile->datasets) {
        const struct io_file *file = &profile->files.items[dataset->file];
        if (!file->ranks || json_array_size(rows) == shown)
            continue;
        json_t *row = json_push_object(rows);
        json_put_text(row, "path", file->path);
        json_put_text(row, "name", dataset->name);
        json_put_known(row, "dimensions", dataset->dimensions);
        json_put_natural(row, "ndims", dataset->ndims);
        json_put_natural(row, "points", dataset->points);
        json_put_natural(row, "element_bytes", dataset->element_bytes);
        json_put_count(row, "point_selections", dataset->point_selections);
        json_put_count(row, "regular_hyperslabs", dataset->regular_slabs);
        json_put_count(row, "irregular_hyperslabs", dataset->irregular_slabs);
        put_counts(row, totals, IO_HDF5, &dataset->counts);
    }
}

static void put_unseen(json_t *io, const struct io_totals *totals)
{
    if (!totals->io->unseen.count) {
        json_put_null(io, "unseen");
        return;
    }
    json_t *unseen = json_put_object(io, "unseen");
    json_put_count(unseen, "bytes_read", totals->unseen.unseen_read);
    json_put_count(unseen, "bytes_written", totals->unseen.unseen_written);
    json_put_count(unseen, "kernel_bytes_read", totals->unseen.kernel_read);
    json_put_count(unseen, "kernel_bytes_written", totals->unseen.kernel_written);
}

void io_put_json(struct report *report, json_t *document)
{
    const struct io_totals *totals = analysis_get(report->analysis, &io_totals_analysis);
    const struct io_events *events = analysis_get(report->analysis, &io_events_analysis);
    json_t *io = json_put_object(document, "io");
    put_files(report, io, totals);
    json_put_count(io, "file_count", totals->files.count);
    json_put_count(io, "events", events->count);
    json_put_count(io, "folded", totals->io->folded);
    json_put_spread(io, "seconds", &totals->seconds);
    json_put_imbalance(io, imbalance_of(&totals->seconds));
    put_unseen(io, totals);
    put_layers(report, io, totals);
    put_groups(report, io, totals);
    put_datasets(report, io, totals);
    io_put_time(report, io);
    io_put_slow(report, io);
}

void io_write_csv(struct report *report, struct csv_out *csv)
{
    const struct io_totals *totals = analysis_get(report->analysis, &io_totals_analysis);
    render_csv(
        csv,
        "path layer mount fs_type ranks bytes_read bytes_written opens closes reads writes "
        "flushes seeks stats changes failed seconds read_seconds write_seconds "
        "flush_seconds metadata_seconds pattern sequential strided random small reread_bytes",
        file_rows(report, totals->files.count));
}
