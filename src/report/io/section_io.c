/* File I/O by layer, file, file system, node and rank. */
#include "base/memory.h"
#include "report/io/io_report.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 10
};

#define COUNT_HEADINGS "<Layer|Read|Written|Requests|?Metadata|Time"

static const struct io_totals *totals_of(struct report *report)
{
    return analysis_get(report->analysis, &io_totals_analysis);
}

static const char *missing(struct report *report)
{
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    return totals_of(report) ? NULL : "no file I/O was recorded";
}

static void gaps(struct report *report)
{
    const struct io_events *events = analysis_get(report->analysis, &io_events_analysis);
    uint64_t folded = totals_of(report)->io->folded;
    if (folded)
        report_gap(report, "io events",
                   "%s operations came too fast and were folded: totals include them, but sizes, "
                   "patterns and exports do not",
                   units_exact(folded).text);
    if (events->problem.text[0])
        report_gap(report, "io events", "%s", events->problem.text);
}

static void add_counts(struct text_table *table, const struct io_totals *totals,
                       enum io_layer layer, const struct io_counts *counts)
{
    text_table_text(table, io_layer_title(layer));
    text_table_text(table, units_bytes((double)counts->ops[IO_READ].bytes).text);
    text_table_text(table, units_bytes((double)counts->ops[IO_WRITE].bytes).text);
    text_table_text(table, units_count((double)io_data(counts->ops).count).text);
    text_table_text(table, io_is_measured(totals, layer, IO_OPEN)
                               ? units_count((double)io_metadata(counts->ops).count).text
                               : "");
    text_table_text(table, units_seconds(io_seconds(counts)).text);
}

static void print_layers(const struct io_totals *totals, FILE *out)
{
    render_heading(out, "File I/O", "sums over ranks; layers nest, so do not add them");
    struct text_table *table = text_table_create(COUNT_HEADINGS "|Mean size|?Flushes|?Collective");
    VEC_FOR (group, &totals->layers) {
        const struct io_counts *counts = &group->counts;
        struct io_sum data = io_data(counts->ops);
        add_counts(table, totals, group->layer, counts);
        text_table_text(table, units_bytes((double)data.bytes / (double)data.count).text);
        text_table_text(table, io_is_measured(totals, group->layer, IO_FLUSH)
                                   ? units_count((double)counts->ops[IO_FLUSH].count).text
                                   : "");
        if (!io_layer_is_lowest(group->layer) && totals->knows_collectives)
            text_table_text(
                table, units_percent((double)counts->collective.count / (double)data.count).text);
        else
            text_table_end_row(table);
    }
    text_table_finish(table, out);

    if (totals->seconds.ranks > 1) {
        fputc('\n', out);
        table = text_table_create("<|" SPREAD_HEADINGS "|" IMBALANCE_HEADINGS);
        text_table_text(table, "A rank's time in I/O");
        render_spread(table, &totals->seconds, units_seconds);
        render_imbalance(table, imbalance_of(&totals->seconds));
        text_table_finish(table, out);
    }
    if (totals->unseen.unseen_read || totals->unseen.unseen_written)
        text_paragraph(out, "  ",
                       "Not seen by any wrapper, but counted by the kernel over the whole step: %s "
                       "read and %s written.",
                       units_bytes((double)totals->unseen.unseen_read).text,
                       units_bytes((double)totals->unseen.unseen_written).text);
}

static void print_files(struct report *report, FILE *out)
{
    const struct io_totals *totals = totals_of(report);
    const struct io_events *events = analysis_get(report->analysis, &io_events_analysis);
    render_heading(out, "Files", "the most time first");
    struct text_table *table = text_table_create("<File|" COUNT_HEADINGS "|?Ranks|?<Pattern");
    size_t shown = report_limit(report, "io.files", totals->files.count, MOST_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const struct io_file *file = &totals->io->files.items[totals->files.items[i]];
        const char *pattern = io_access_pattern(&events->accesses.files[totals->files.items[i]]);
        text_table_text(table, file->path);
        add_counts(table, totals, file->layer, &file->counts);
        text_table_cell(table, "%d", file->ranks);
        text_table_text(table, pattern ? pattern : "");
    }
    render_rest(table, shown, totals->files.count);
    text_table_finish(table, out);
}

static void print_datasets(struct report *report, FILE *out)
{
    const struct io_profile *io = totals_of(report)->io;
    size_t used = io_used_datasets(io), listed = 0;
    if (!used)
        return;
    render_heading(out, "HDF5 datasets", NULL);
    struct text_table *table = text_table_create("<Dataset|<Dimensions|" COUNT_HEADINGS);
    size_t shown = report_limit(report, "io.datasets", used, MOST_ROWS);
    VEC_FOR (dataset, &io->datasets) {
        if (!io->files.items[dataset->file].ranks || listed++ >= shown)
            continue;
        text_table_cell(table, "%s:%s", io->files.items[dataset->file].path, dataset->name);
        text_table_text(table, dataset->dimensions);
        add_counts(table, totals_of(report), IO_HDF5, &dataset->counts);
    }
    render_rest(table, shown, used);
    text_table_finish(table, out);
}

typedef char *group_name_fn(const struct profile *profile, const struct io_group *group);

static char *name_file_system(const struct profile *profile, const struct io_group *group)
{
    (void)profile;
    if (!group->mount[0])
        return xstrdup("unknown");
    return group->fs_type[0] ? xformat("%s (%s)", group->mount, group->fs_type)
                             : xstrdup(group->mount);
}

static char *name_node(const struct profile *profile, const struct io_group *group)
{
    return xstrdup(profile->nodes.items[group->id].host);
}

static char *name_rank(const struct profile *profile, const struct io_group *group)
{
    (void)profile;
    return xformat("rank %u", group->id);
}

static int most_time_first(const void *left, const void *right)
{
    const struct io_group *a = left, *b = right;
    int order = COMPARE(io_seconds(&b->counts), io_seconds(&a->counts));
    return order ? order : COMPARE(a->id, b->id);
}

/* `only` is the one id to show, or INDEX_NONE. */
static void print_groups(struct report *report, const char *title, const io_groups *groups,
                         group_name_fn *name, uint32_t only, FILE *out)
{
    io_groups rows = {0};
    VEC_FOR (group, groups)
        if (only == INDEX_NONE || group->id == only)
            VEC_PUSH(&rows, *group);
    if (!rows.count)
        return;
    vec_sort(rows.items, rows.count, sizeof *rows.items, most_time_first);
    render_heading(out, title, "the most time first");
    struct text_table *table = text_table_create("<|" COUNT_HEADINGS);
    size_t shown = report_limit(report, title, rows.count, MOST_ROWS);
    for (size_t i = 0; i < shown; i++) {
        render_owned(table, name(report->profile, &rows.items[i]));
        add_counts(table, totals_of(report), rows.items[i].layer, &rows.items[i].counts);
    }
    render_rest(table, shown, rows.count);
    text_table_finish(table, out);
    free(rows.items);
}

static void print_sizes(struct report *report, FILE *out)
{
    const struct io_events *events = analysis_get(report->analysis, &io_events_analysis);
    struct text_table *table = NULL;
    for (enum io_layer layer = 0; layer < IO_LAYERS; layer++) {
        for (unsigned bucket = 0; bucket < SIZE_BUCKETS; bucket++) {
            uint64_t reads = events->accesses.read_sizes[layer][bucket];
            uint64_t writes = events->accesses.write_sizes[layer][bucket];
            if (!reads && !writes)
                continue;
            if (!table) {
                render_heading(out, "Sizes of I/O requests", NULL);
                table = text_table_create("<Layer|From|Reads|Writes");
            }
            text_table_text(table, io_layer_title(layer));
            text_table_text(table, units_binary_bytes((double)bucket_min_bytes(bucket)).text);
            text_table_text(table, units_count((double)reads).text);
            text_table_text(table, units_count((double)writes).text);
        }
    }
    if (table)
        text_table_finish(table, out);
}

static void print_text(struct report *report, FILE *out)
{
    const struct io_totals *totals = totals_of(report);
    bool in_full = report->options.all || report->options.section;
    print_layers(totals, out);
    print_files(report, out);
    print_datasets(report, out);
    io_print_time(report, out);
    io_print_slow(report, out);
    if (!in_full)
        return;
    print_groups(report, "I/O by file system", &totals->file_systems, name_file_system, INDEX_NONE,
                 out);
    print_groups(report, "I/O by node", &totals->nodes, name_node, INDEX_NONE, out);
    print_groups(report, "I/O by rank", &totals->ranks, name_rank, INDEX_NONE, out);
    print_sizes(report, out);
}

static void print_node(struct report *report, FILE *out)
{
    print_groups(report, "File I/O", &totals_of(report)->nodes, name_node, report->node, out);
}

static void print_rank(struct report *report, FILE *out)
{
    print_groups(report, "File I/O", &totals_of(report)->ranks, name_rank,
                 (uint32_t)report->options.rank, out);
}

/* The layer that took the most time speaks for all. */
static void print_summary(struct report *report, FILE *out)
{
    const struct io_totals *totals = totals_of(report);
    const struct io_group *most = totals->layers.items;
    for (size_t i = 1; i < totals->layers.count; i++)
        if (totals->layers.items[i].counts.own_ns > most->counts.own_ns)
            most = &totals->layers.items[i];
    if (totals->seconds.max < 0.01 * totals->elapsed && io_data(most->counts.ops).bytes < 1000000)
        return;
    fprintf(out, "File I/O: %s of the time; %s read and %s written through %s\n",
            units_percent(totals->seconds.mean / totals->elapsed).text,
            units_bytes((double)most->counts.ops[IO_READ].bytes).text,
            units_bytes((double)most->counts.ops[IO_WRITE].bytes).text,
            io_layer_title(most->layer));
}

const struct section section_io = {
    .name = "io",
    .order = 1150,
    .missing = missing,
    .gaps = gaps,
    .text = print_text,
    .node_text = print_node,
    .rank_text = print_rank,
    .summary = print_summary,
    .json = io_put_json,
    .early = true,
    .csv = io_write_csv,
};
