/* The run over time: of all ranks, or of the chosen node or rank. */
#include "analysis/findings/describe.h"
#include "base/memory.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_BINS_IN_TEXT = 8,
    MOST_COLUMNS = 80,
    MOST_BANDS = 64, /* rows of the ranks-by-time map */
};

/* Ranks and bins, each from the first up to but not including the end. */
struct window {
    int32_t first_rank, end_rank;
    uint32_t first_bin, end_bin;
};

/* Sums over a window. `cpu` and `resident_bytes` stay NaN unless something in it has them. */
struct sums {
    double computation, mpi, cpu, bytes_sent, bytes_received, resident_bytes;
    int32_t ranks;
};

static const char *missing(struct report *report)
{
    if (!report->profile->measured_ranks)
        return report_needs_ranks(report);
    return report->profile->series.bins ? NULL : "no interval was recorded";
}

static bool is_chosen(const struct report *report, int32_t rank)
{
    if (!profile_has_rank(report->profile, rank) || !report->profile->ranks[rank].series)
        return false;
    if (report->options.view == VIEW_RANK)
        return rank == report->options.rank;
    return report->node == INDEX_NONE || report->profile->ranks[rank].node == report->node;
}

static void add_if_measured(double *sum, double value)
{
    if (!isnan(value))
        *sum = isnan(*sum) ? value : *sum + value;
}

static struct sums sum_window(const struct report *report, struct window window)
{
    struct sums sums = {.cpu = NAN, .resident_bytes = NAN};
    for (int32_t rank = window.first_rank; rank < window.end_rank; rank++) {
        if (!is_chosen(report, rank))
            continue;
        sums.ranks++;
        for (uint32_t i = window.first_bin; i < window.end_bin; i++) {
            const struct rank_bin *bin = &report->profile->ranks[rank].series[i];
            sums.computation += bin->computation;
            sums.mpi += bin->mpi;
            sums.bytes_sent += bin->bytes_sent;
            sums.bytes_received += bin->bytes_received;
            add_if_measured(&sums.cpu, bin->cpu);
            sums.resident_bytes = fmax(sums.resident_bytes, bin->resident_bytes);
        }
    }
    return sums;
}

static double mpi_share(const struct sums *sums)
{
    return sums->mpi / (sums->mpi + sums->computation);
}

static void print_text(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    uint32_t bins = profile->series.bins;
    if (bins < LEAST_BINS_IN_TEXT || !profile_communicates(profile))
        return;
    uint32_t step = (bins + MOST_COLUMNS - 1) / MOST_COLUMNS;
    char *remark = xformat("a digit for each %s: 0 is under 10%%, 9 is 90%% or more",
                           units_duration(step * profile->series.width).text);
    render_heading(out, "Share of MPI over time", remark);
    free(remark);
    fputs("  ", out);
    for (uint32_t bin = 0; bin < bins; bin += step) {
        struct window window = {0, profile->rank_count, bin, bin + step < bins ? bin + step : bins};
        struct sums sums = sum_window(report, window);
        double share = mpi_share(&sums);
        fputc(isfinite(share) ? '0' + (int)fmax(0, fmin(9, share * 10)) : '.', out);
    }
    fputc('\n', out);
}

static json_t *rows_of(struct report *report)
{
    const struct profile *profile = report->profile;
    bool mpi = profile_communicates(profile);
    json_t *rows = json_array();
    for (uint32_t bin = 0; bin < profile->series.bins; bin++) {
        struct sums sums =
            sum_window(report, (struct window){0, profile->rank_count, bin, bin + 1});
        json_t *row = json_push_object(rows);
        json_put_number(row, "from_seconds", profile->series.from + bin * profile->series.width);
        json_put_number(row, "computation_seconds", sums.computation / sums.ranks);
        json_put_number(row, "mpi_seconds", mpi ? sums.mpi / sums.ranks : NAN);
        json_put_number(row, "cpu_seconds", sums.cpu / sums.ranks);
        json_put_number(row, "bytes_sent", mpi ? sums.bytes_sent : NAN);
        json_put_number(row, "bytes_received", mpi ? sums.bytes_received : NAN);
        json_put_number(row, "max_resident_bytes", sums.resident_bytes);
    }
    return rows;
}

static void put_band(struct report *report, struct window window, json_t *bands)
{
    window.first_bin = window.end_bin = 0;
    if (!sum_window(report, window).ranks)
        return;
    json_t *band = json_push_object(bands);
    json_put_integer(band, "first_rank", window.first_rank);
    json_put_integer(band, "last_rank", window.end_rank - 1);
    json_t *shares = json_put_array(band, "mpi_share");
    for (uint32_t bin = 0; bin < report->profile->series.bins; bin++) {
        window.first_bin = bin;
        window.end_bin = bin + 1;
        struct sums sums = sum_window(report, window);
        json_array_append_new(shares, json_out_number(mpi_share(&sums)));
    }
}

static void put_json(struct report *report, json_t *document)
{
    const struct profile *profile = report->profile;
    json_t *series = json_put_object(document, "series");
    json_put_number(series, "bin_seconds", profile->series.width);
    json_object_set_new(series, "bins", rows_of(report));
    if (!profile_communicates(profile)) {
        json_put_null(series, "bands");
        return;
    }
    int64_t ranks = profile->rank_count;
    int64_t count = report->node != INDEX_NONE
                        ? ranks
                        : (int64_t)report_limit(report, "series.bands", (size_t)ranks, MOST_BANDS);
    json_t *bands = json_put_array(series, "bands");
    for (int64_t band = 0; band < count; band++)
        put_band(report,
                 (struct window){.first_rank = (int32_t)(band * ranks / count),
                                 .end_rank = (int32_t)((band + 1) * ranks / count)},
                 bands);
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv,
               "from_seconds computation_seconds mpi_seconds cpu_seconds bytes_sent "
               "bytes_received max_resident_bytes",
               rows_of(report));
}

const struct section section_series = {
    .name = "series",
    .order = 1600,
    .missing = missing,
    .text = print_text,
    .node_text = print_text,
    .rank_text = print_text,
    .json = put_json,
    .csv = write_csv,
};
