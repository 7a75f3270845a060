/* The seconds of each call and site over time, so that a brushed range can filter their tables. */
#include "analysis/balance/balance.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "profile/site_series.h"
#include "report/page/page.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 200 /* of each table: the longest */
};

/* `rows` are of calls, or else of sites. */
static void put_means(json_t *array, const struct profile *profile, bool of_calls,
                      const struct balance_row *rows, size_t count)
{
    const struct site_series *series = profile_site_series(profile);
    for (size_t i = 0; i < count && i < MOST_ROWS; i++) {
        double *sums = xcalloc(series->bins, sizeof *sums);
        for (uint32_t site = 0; site < profile->sites.count; site++) {
            if ((of_calls ? profile->sites.items[site].call : site) != rows[i].id)
                continue;
            for (uint32_t bin = 0; series->sites[site] && bin < series->bins; bin++)
                sums[bin] += series->sites[site][bin];
        }
        json_t *means = json_array();
        for (uint32_t bin = 0; bin < series->bins; bin++)
            json_array_append_new(means, page_rounded(sums[bin] / profile->measured_ranks));
        json_array_append_new(array, means);
        free(sums);
    }
}

static json_t *build(struct report *report)
{
    const struct profile *profile = report->profile;
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    if (!balance->sites.count || !profile->series.bins)
        return NULL;
    json_t *part = json_object();
    json_put_number(part, "from_seconds", profile->series.from);
    json_put_number(part, "bin_seconds", profile_site_series(profile)->width);
    put_means(json_put_array(part, "calls"), profile, true, balance->calls.items,
              balance->calls.count);
    put_means(json_put_array(part, "sites"), profile, false, balance->sites.items,
              balance->sites.count);
    return part;
}

const struct page_part page_part_calls = {.name = "calls", .build = build};
