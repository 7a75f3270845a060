/* The io section's timeline and phases. */
#include "base/memory.h"
#include "report/io/io_report.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_BANDS = 32, /* rows of the ranks-by-time map */
    MOST_PHASES = 200,
    MOST_PHASES_IN_TEXT = 8,
};

void json_put_axis(json_t *object, const struct time_axis *axis)
{
    json_put_number(object, "from_seconds", axis->from);
    json_put_number(object, "bin_seconds", axis->width);
    json_put_integer(object, "bins", axis->bins);
}

static void put_series(json_t *row, const struct io_timeline *timeline,
                       const struct time_axis *chart, const struct io_flow *series)
{
    json_t *read = json_put_array(row, "bytes_read");
    json_t *written = json_put_array(row, "bytes_written");
    for (uint32_t column = 0; column < chart->bins; column++) {
        struct io_flow flow = io_timeline_column(timeline, series, chart, column);
        json_array_append_new(read, json_out_number(flow.bytes_read));
        json_array_append_new(written, json_out_number(flow.bytes_written));
    }
}

static void push_band(json_t *bands, const struct io_timeline *timeline,
                      const struct time_axis *chart, int32_t first, int32_t end)
{
    json_t *band = json_push_object(bands);
    json_put_integer(band, "first_rank", first);
    json_put_integer(band, "last_rank", end - 1);
    json_t *shares = json_put_array(band, "io_share");
    struct io_flow *sums = xcalloc(timeline->axis.bins, sizeof *sums);
    double ranks = 0;
    for (int32_t rank = first; rank < end; rank++) {
        ranks += profile_has_rank(timeline->profile, rank);
        for (uint32_t bin = 0; timeline->ranks[rank] && bin < timeline->axis.bins; bin++)
            sums[bin].seconds += timeline->ranks[rank][bin].seconds;
    }
    for (uint32_t column = 0; column < chart->bins; column++) {
        double seconds = io_timeline_column(timeline, sums, chart, column).seconds;
        json_array_append_new(
            shares, json_out_number(ranks ? fmin(1, seconds / ranks / chart->width) : NAN));
    }
    free(sums);
}

static void put_timeline(struct report *report, json_t *object, const struct io_timeline *timeline)
{
    const struct io_totals *totals = timeline->totals;
    struct time_axis chart = time_axis_chart(report->profile);
    size_t bins = timeline->axis.bins;
    json_put_axis(object, &chart);
    json_t *rows = json_put_array(object, "layers");
    VEC_FOR (group, &totals->layers) {
        json_t *row = json_push_object(rows);
        json_put_text(row, "layer", io_layer_name(group->layer));
        put_series(row, timeline, &chart, &timeline->layers[group->layer * bins]);
    }
    rows = json_put_array(object, "files");
    for (size_t i = 0; i < timeline->file_count; i++) {
        const struct io_file *file = &totals->io->files.items[totals->files.items[i]];
        json_t *row = json_push_object(rows);
        json_put_text(row, "path", file->path);
        json_put_text(row, "layer", io_layer_name(file->layer));
        put_series(row, timeline, &chart, &timeline->files[i * bins]);
    }
    rows = json_put_array(object, "ranks");
    int32_t ranks = report->profile->rank_count, height = (ranks + MOST_BANDS - 1) / MOST_BANDS;
    for (int32_t first = 0; first < ranks; first += height)
        push_band(rows, timeline, &chart, first, first + height < ranks ? first + height : ranks);
}

static double rate_of(const struct io_phase *phase)
{
    double seconds = phase->to - phase->from;
    return seconds > 0 ? (phase->flow.bytes_read + phase->flow.bytes_written) / seconds : NAN;
}

void io_put_time(struct report *report, json_t *io)
{
    const struct io_events *events = analysis_get(report->analysis, &io_events_analysis);
    const struct io_timeline *timeline = &events->timeline;
    json_put_number(io, "active_seconds", timeline->active_seconds);
    json_put_number(io, "mean_bytes_per_second", timeline->mean_rate);
    json_put_number(io, "peak_bytes_per_second", timeline->peak_rate);
    json_t *rows = json_put_array(io, "phases");
    size_t shown = report_limit(report, "io.phases", timeline->phases.count, MOST_PHASES);
    for (size_t i = 0; i < shown; i++) {
        const struct io_phase *phase = &timeline->phases.items[i];
        json_t *row = json_push_object(rows);
        json_put_number(row, "from_seconds", phase->from);
        json_put_number(row, "to_seconds", phase->to);
        json_put_number(row, "bytes_read", round(phase->flow.bytes_read));
        json_put_number(row, "bytes_written", round(phase->flow.bytes_written));
        json_put_number(row, "bytes_per_second", rate_of(phase));
        json_put_integer(row, "ranks", phase->ranks);
        json_put_spread(row, "seconds", &phase->seconds);
        json_put_imbalance(row, imbalance_of(&phase->seconds));
    }
    put_timeline(report, json_put_object(io, "timeline"), timeline);
}

/* One character for each column, from "." for nothing to 9 for the layer's fullest. */
static void print_bandwidth(const struct io_timeline *timeline, enum io_layer layer, FILE *out)
{
    enum {
        COLUMNS = 64
    };
    uint32_t step = (timeline->axis.bins + COLUMNS - 1) / COLUMNS;
    struct time_axis chart = {timeline->axis.from, timeline->axis.width * step,
                              (timeline->axis.bins + step - 1) / step};
    double bytes[COLUMNS], most = 0;
    for (uint32_t column = 0; column < chart.bins; column++) {
        struct io_flow flow = io_timeline_column(
            timeline, &timeline->layers[(size_t)layer * timeline->axis.bins], &chart, column);
        bytes[column] = flow.bytes_read + flow.bytes_written;
        most = fmax(most, bytes[column]);
    }
    if (most == 0)
        return;
    fprintf(out, "  %-7s", io_layer_title(layer));
    for (uint32_t column = 0; column < chart.bins; column++)
        fputc(bytes[column] > 0 ? '0' + (int)fmin(9, 10 * bytes[column] / most) : '.', out);
    fprintf(out, "  9 is %s\n", units_byte_rate(most / chart.width).text);
}

void io_print_time(struct report *report, FILE *out)
{
    const struct io_events *events = analysis_get(report->analysis, &io_events_analysis);
    const struct io_timeline *timeline = &events->timeline;
    if (timeline->active_seconds < 0.01 * timeline->totals->elapsed && !report->options.all &&
        !report->options.section)
        return;
    render_heading(out, "I/O over time", "bandwidth from start to end, and the phases");
    VEC_FOR (group, &timeline->totals->layers)
        print_bandwidth(timeline, group->layer, out);
    struct text_table *table =
        text_table_create("From|Length|Read|Written|Rate|Ranks|?Imb.|?Imb.%");
    size_t shown = report_limit(report, "io.phases", timeline->phases.count, MOST_PHASES_IN_TEXT);
    for (size_t i = 0; i < shown; i++) {
        const struct io_phase *phase = &timeline->phases.items[i];
        text_table_text(table, units_seconds(phase->from).text);
        text_table_text(table, units_seconds(phase->to - phase->from).text);
        text_table_text(table, units_bytes(phase->flow.bytes_read).text);
        text_table_text(table, units_bytes(phase->flow.bytes_written).text);
        text_table_text(table, units_byte_rate(rate_of(phase)).text);
        text_table_cell(table, "%d", phase->ranks);
        if (phase->seconds.ranks > 1)
            render_imbalance(table, imbalance_of(&phase->seconds));
        else
            text_table_end_row(table);
    }
    render_rest(table, shown, timeline->phases.count);
    text_table_finish(table, out);
}
