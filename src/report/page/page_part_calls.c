/* The seconds of each call and site over time, so that a brushed range can filter their tables. */
#include "analysis/balance/balance.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "profile/part.h"
#include "record/rows_mpi.h"
#include "report/page/page.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_BINS = 128,
    MOST_ROWS = 200, /* of each table: the longest */
};

/* Seconds summed over ranks, by id and bin. */
struct timelines {
    const struct profile *profile;
    uint32_t bins;
    double width;
    double *calls, *sites;
};

/* A frame's calls ended within it, and are spread evenly over its interval. */
static void add_row(struct timelines *lines, const struct scan *scan, uint32_t site, double seconds)
{
    const struct profile *profile = lines->profile;
    double from = (double)(scan->began - scan->origin) / 1e9 - profile->series.from;
    double to = (double)(scan->time - scan->origin) / 1e9 - profile->series.from;
    from = fmin(lines->bins, fmax(0, from / lines->width));
    to = fmin(lines->bins, fmax(from, to / lines->width));
    uint32_t bin = (uint32_t)fmin(lines->bins - 1, from);
    size_t call = profile->sites.items[site].call;
    do {
        double share = to > from ? (fmin(to, bin + 1) - fmax(from, bin)) / (to - from) : 1;
        lines->sites[(size_t)site * lines->bins + bin] += seconds * share;
        lines->calls[call * lines->bins + bin] += seconds * share;
    } while (++bin < to);
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct table_cursor cursor;
    if (!scan->in_range || !scan_open(&cursor, table, &call_table))
        return;
    for (const struct call_row *row; (row = scan_next(scan, &cursor));) {
        if (scan_selected_rank(scan, row->process, row->region) == PEER_NONE)
            continue;
        uint32_t site = scan_site(scan, row->site);
        if (site != INDEX_NONE)
            add_row(state, scan, site, seconds_of(row->ns));
    }
}

static void put_means(json_t *array, const struct timelines *lines, const double *sums,
                      const struct balance_row *rows, size_t count)
{
    for (size_t i = 0; i < count && i < MOST_ROWS; i++) {
        json_t *means = json_array();
        for (uint32_t bin = 0; bin < lines->bins; bin++)
            json_array_append_new(means, page_rounded(sums[(size_t)rows[i].id * lines->bins + bin] /
                                                      lines->profile->measured_ranks));
        json_array_append_new(array, means);
    }
}

static json_t *build(struct report *report, const json_t *document)
{
    (void)document;
    const struct profile *profile = report->profile;
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    if (!balance->sites.count || !profile->series.bins)
        return NULL;
    uint32_t merged = (profile->series.bins + MOST_BINS - 1) / MOST_BINS;
    struct timelines lines = {profile, (profile->series.bins + merged - 1) / merged,
                              profile->series.width * merged};
    lines.calls = xcalloc(profile->calls.count * lines.bins, sizeof(double));
    lines.sites = xcalloc(profile->sites.count * lines.bins, sizeof(double));

    /* If the frames are gone, the tables just keep to the whole run. */
    struct error ignored;
    json_t *part = profile_replay(profile, read_table, &lines, &ignored) < 0 ? NULL : json_object();
    if (part) {
        json_put_number(part, "from_seconds", profile->series.from);
        json_put_number(part, "bin_seconds", lines.width);
        put_means(json_put_array(part, "calls"), &lines, lines.calls, balance->calls.items,
                  balance->calls.count);
        put_means(json_put_array(part, "sites"), &lines, lines.sites, balance->sites.items,
                  balance->sites.count);
    }
    free(lines.calls);
    free(lines.sites);
    return part;
}

const struct page_part page_part_calls = {.name = "calls", .build = build};
