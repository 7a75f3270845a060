/* Spreads I/O events over bins of time, and joins the busy bins into phases. */
#include "analysis/io/timeline.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_BINS = 2000,
    LEAST_BINS = 16,
    MOST_CELLS = 1 << 22, /* ranks times bins */
    MOST_COLUMNS = 100,
};

static const double least_width = 1e-3;

/* A pause ends a phase if it is longer than both of these: seconds, and a share of the step. */
static const double pause_seconds = 0.02, pause_share = 0.002;

/* A bin with less than this share of the fullest one's bytes and time holds only a trickle, such
 * as a log, which would join every phase into one. */
static const double trickle = 0.002;

/* When a bin's reads and writes began and ended. */
struct io_extent {
    double from, to;
    struct io_flow flow;
};

/* The least of 1, 2, 5, 10, 20... times least_width that is at least `wanted`. */
static double round_width(double wanted)
{
    double decade = pow(10, floor(log10(fmax(wanted, least_width))));
    double factor = wanted / decade;
    return decade * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

struct time_axis time_axis_fine(const struct profile *profile)
{
    double most = fmin(MOST_BINS, fmax(LEAST_BINS, MOST_CELLS / fmax(1, profile->measured_ranks)));
    double length = profile->to - profile->from, width = round_width(length / most);
    return (struct time_axis){profile->from, width, (uint32_t)fmax(1, ceil(length / width))};
}

struct time_axis time_axis_chart(const struct profile *profile)
{
    struct time_axis fine = time_axis_fine(profile);
    uint32_t step = (fine.bins + MOST_COLUMNS - 1) / MOST_COLUMNS;
    return (struct time_axis){fine.from, fine.width * step, (fine.bins + step - 1) / step};
}

uint32_t time_axis_bin(const struct time_axis *axis, double seconds)
{
    double position = (seconds - axis->from) / axis->width;
    return position <= 0 ? 0 : position < axis->bins ? (uint32_t)position : axis->bins - 1;
}

double time_axis_share(const struct time_axis *axis, uint32_t bin, double from, double to)
{
    if (to <= from)
        return 1;
    double low = bin ? fmax(from, time_axis_edge(axis, bin)) : from;
    double high = bin + 1 < axis->bins ? fmin(to, time_axis_edge(axis, bin + 1)) : to;
    return fmax(0, high - low) / (to - from);
}

void io_timeline_begin(struct io_timeline *timeline, const struct profile *profile,
                       const struct io_totals *totals)
{
    struct time_axis axis = time_axis_fine(profile);
    size_t files =
        totals->files.count < IO_TIMELINE_FILES ? totals->files.count : IO_TIMELINE_FILES;
    *timeline = (struct io_timeline){
        .axis = axis,
        .layers = xcalloc((size_t)IO_LAYERS * axis.bins, sizeof(struct io_flow)),
        .files = xcalloc(files * axis.bins, sizeof(struct io_flow)),
        .ranks = xcalloc((size_t)profile->rank_count, sizeof(struct io_flow *)),
        .file_count = files,
        .profile = profile,
        .totals = totals,
        .extents = xcalloc(axis.bins, sizeof(struct io_extent)),
    };
    for (uint32_t bin = 0; bin < axis.bins; bin++)
        timeline->extents[bin] = (struct io_extent){INFINITY, -INFINITY};
}

static struct io_flow *file_series(const struct io_timeline *timeline, uint32_t file)
{
    for (size_t i = 0; i < timeline->file_count; i++)
        if (timeline->totals->files.items[i] == file)
            return &timeline->files[i * timeline->axis.bins];
    return NULL;
}

void io_timeline_add(struct io_timeline *timeline, const struct io_event *event)
{
    const struct time_axis *axis = &timeline->axis;
    const struct io_profile *io = timeline->totals->io;
    const struct io_use *use = &io->uses.items[event->use];
    struct io_flow *layer =
        &timeline->layers[(size_t)io->files.items[use->file].layer * axis->bins];
    struct io_flow *file = file_series(timeline, use->file), **rank = &timeline->ranks[use->rank];
    if (event->own && !*rank)
        *rank = xcalloc(axis->bins, sizeof **rank);

    double bytes = (double)event->sum.bytes;
    struct io_flow flow = {seconds_of(event->sum.ns), event->op == IO_READ ? bytes : 0,
                           event->op == IO_WRITE ? bytes : 0};
    double from = (double)event->from / 1e9, to = (double)event->to / 1e9;
    uint32_t first = time_axis_bin(axis, from), last = time_axis_bin(axis, to);
    for (uint32_t bin = first; bin <= last; bin++) {
        double share = first == last ? 1 : time_axis_share(axis, bin, from, to);
        io_flow_add(&layer[bin], flow, share);
        if (file)
            io_flow_add(&file[bin], flow, share);
        if (!event->own)
            continue;
        io_flow_add(&(*rank)[bin], flow, share);
        struct io_extent *extent = &timeline->extents[bin];
        io_flow_add(&extent->flow, flow, share);
        extent->from = from < extent->from ? from : extent->from;
        extent->to = to > extent->to ? to : extent->to;
    }
}

static struct io_flow sum_bins(const struct io_flow *series, uint32_t first, uint32_t end)
{
    struct io_flow sum = {0};
    for (uint32_t bin = first; series && bin < end; bin++)
        io_flow_add(&sum, series[bin], 1);
    return sum;
}

struct io_flow io_timeline_column(const struct io_timeline *timeline, const struct io_flow *series,
                                  const struct time_axis *chart, uint32_t column)
{
    uint32_t step = (uint32_t)lround(chart->width / timeline->axis.width),
             end = (column + 1) * step;
    return sum_bins(series, column * step, end < timeline->axis.bins ? end : timeline->axis.bins);
}

static double bytes_of(struct io_flow flow)
{
    return flow.bytes_read + flow.bytes_written;
}

static void add_phase(struct io_timeline *timeline, uint32_t first, uint32_t last)
{
    struct io_phase phase = {timeline->extents[first].from, timeline->extents[last].to};
    for (int32_t rank = 0; rank < timeline->profile->rank_count; rank++) {
        if (!profile_has_rank(timeline->profile, rank))
            continue;
        struct io_flow flow = sum_bins(timeline->ranks[rank], first, last + 1);
        io_flow_add(&phase.flow, flow, 1);
        spread_add(&phase.seconds, rank, flow.seconds);
        phase.ranks += flow.seconds > 0 || bytes_of(flow) > 0;
    }
    VEC_PUSH(&timeline->phases, phase);
}

static void find_phases(struct io_timeline *timeline)
{
    const struct time_axis *axis = &timeline->axis;
    const struct io_extent *extents = timeline->extents;
    double most_bytes = 0, most_seconds = 0;
    for (uint32_t bin = 0; bin < axis->bins; bin++) {
        most_bytes = fmax(most_bytes, bytes_of(extents[bin].flow));
        most_seconds = fmax(most_seconds, extents[bin].flow.seconds);
    }
    double pause = fmax(pause_seconds, pause_share * axis->width * axis->bins);
    uint32_t first = INDEX_NONE, last = 0;
    for (uint32_t bin = 0; bin < axis->bins; bin++) {
        /* Time counts for less than bytes: one slow call of a log is no phase. */
        if (bytes_of(extents[bin].flow) <= trickle * most_bytes &&
            extents[bin].flow.seconds <= sqrt(trickle) * most_seconds)
            continue;
        if (first != INDEX_NONE && extents[bin].from - extents[last].to > pause) {
            add_phase(timeline, first, last);
            first = INDEX_NONE;
        }
        first = first == INDEX_NONE ? bin : first;
        last = bin;
    }
    if (first != INDEX_NONE)
        add_phase(timeline, first, last);
}

static void find_rates(struct io_timeline *timeline)
{
    double bytes = 0;
    VEC_FOR (phase, &timeline->phases) {
        bytes += bytes_of(phase->flow);
        timeline->active_seconds += phase->to - phase->from;
        if (phase->to - phase->from >= least_width)
            timeline->peak_rate =
                fmax(timeline->peak_rate, bytes_of(phase->flow) / (phase->to - phase->from));
    }
    timeline->mean_rate = timeline->active_seconds > 0 ? bytes / timeline->active_seconds : NAN;
    timeline->peak_rate = timeline->peak_rate > 0 ? fmax(timeline->peak_rate, timeline->mean_rate)
                                                  : timeline->mean_rate;
}

void io_timeline_end(struct io_timeline *timeline)
{
    find_phases(timeline);
    find_rates(timeline);
    free(timeline->extents);
}

void io_timeline_clear(struct io_timeline *timeline)
{
    for (int32_t rank = 0; rank < timeline->profile->rank_count; rank++)
        free(timeline->ranks[rank]);
    free(timeline->ranks);
    free(timeline->layers);
    free(timeline->files);
    free(timeline->phases.items);
}
