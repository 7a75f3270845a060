/* The run over time: of all ranks, or of the chosen node or rank. */
#include "analysis/findings/describe.h"
#include "base/measured.h"
#include "base/memory.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_BINS_IN_TEXT = 8,
    MOST_COLUMNS = 80,
    MOST_BANDS = 64, /* rows of the ranks-by-time map */
};

/* Sums over some ranks and bins. `cpu` and `resident_bytes` stay NaN unless one of those has them.
 */
struct sums {
    double computation, mpi, cpu, bytes_sent, bytes_received, resident_bytes;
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

static void add_bin(struct sums *sums, const struct rank_bin *bin)
{
    sums->computation += bin->computation;
    sums->mpi += bin->mpi;
    sums->bytes_sent += bin->bytes_sent;
    sums->bytes_received += bin->bytes_received;
    measured_add(&sums->cpu, bin->cpu);
    if (bin->resident_bytes > sums->resident_bytes || isnan(sums->resident_bytes))
        sums->resident_bytes = bin->resident_bytes;
}

struct columns {
    struct sums *items; /* the caller frees them */
    uint32_t count;
    int32_t ranks;
};

/* The chosen ranks from `first` and below `end`, in a column for each `step` bins. */
static struct columns sum_columns(const struct report *report, int32_t first, int32_t end,
                                  uint32_t step)
{
    uint32_t bins = report->profile->series.bins, count = (bins + step - 1) / step;
    struct columns columns = {xcalloc(count, sizeof(struct sums)), count};
    for (uint32_t column = 0; column < count; column++)
        columns.items[column] = (struct sums){.cpu = NAN, .resident_bytes = NAN};
    for (int32_t rank = first; rank < end; rank++) {
        if (!is_chosen(report, rank))
            continue;
        columns.ranks++;
        for (uint32_t bin = 0; bin < bins; bin++)
            add_bin(&columns.items[bin / step], &report->profile->ranks[rank].series[bin]);
    }
    return columns;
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
    struct columns columns = sum_columns(report, 0, profile->rank_count, step);
    for (uint32_t column = 0; column < columns.count; column++) {
        double share = mpi_share(&columns.items[column]);
        fputc(isfinite(share) ? '0' + (int)fmax(0, fmin(9, share * 10)) : '.', out);
    }
    fputc('\n', out);
    free(columns.items);
}

static json_t *rows_of(struct report *report)
{
    const struct profile *profile = report->profile;
    bool mpi = profile_communicates(profile);
    json_t *rows = json_array();
    struct columns columns = sum_columns(report, 0, profile->rank_count, 1);
    for (uint32_t bin = 0; bin < columns.count; bin++) {
        struct sums sums = columns.items[bin];
        json_t *row = json_push_object(rows);
        json_put_number(row, "from_seconds", profile->series.from + bin * profile->series.width);
        json_put_number(row, "computation_seconds", sums.computation / columns.ranks);
        json_put_number(row, "mpi_seconds", mpi ? sums.mpi / columns.ranks : NAN);
        json_put_number(row, "cpu_seconds", sums.cpu / columns.ranks);
        json_put_number(row, "bytes_sent", mpi ? sums.bytes_sent : NAN);
        json_put_number(row, "bytes_received", mpi ? sums.bytes_received : NAN);
        json_put_number(row, "max_resident_bytes", sums.resident_bytes);
    }
    free(columns.items);
    return rows;
}

static void put_band(struct report *report, int32_t first, int32_t end, json_t *bands)
{
    if (end == first + 1 && !is_chosen(report, first))
        return;
    struct columns columns = sum_columns(report, first, end, 1);
    if (columns.ranks) {
        json_t *band = json_push_object(bands);
        json_put_integer(band, "first_rank", first);
        json_put_integer(band, "last_rank", end - 1);
        json_t *shares = json_put_array(band, "mpi_share");
        for (uint32_t bin = 0; bin < columns.count; bin++)
            json_array_append_new(shares, json_out_number(mpi_share(&columns.items[bin])));
    }
    free(columns.items);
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
        put_band(report, (int32_t)(band * ranks / count), (int32_t)((band + 1) * ranks / count),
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
    .early = true,
    .csv = write_csv,
};
