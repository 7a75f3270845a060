/* The seconds of computation and of each call, site and function, along the ranks. */
#include "analysis/balance/balance.h"
#include "analysis/functions/functions.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "report/page/page.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_BANDS = 64,
    MOST_ROWS = 200, /* of each table: the longest */
};

/* The first rows of one of the report's tables, by bands of consecutive ranks. */
struct strips {
    size_t rows, bands;
    double own[MOST_ROWS]; /* of the rank being added */
    double sum[MOST_ROWS][MOST_BANDS], max[MOST_ROWS][MOST_BANDS];
    int32_t ranks[MOST_BANDS];
};

enum {
    TABLE_TIME, /* computation, then MPI */
    TABLE_CALLS,
    TABLE_SITES,
    TABLE_FUNCTIONS,
    TABLES,
};

struct gathering {
    const struct profile *profile;
    const struct functions *functions; /* may be NULL */
    uint32_t *call_row, *site_row;     /* by id: the position in the report's list, from 1 */
    struct strips strips[TABLES];
};

static void add_seconds(struct strips *strips, size_t row, double seconds)
{
    if (row < strips->rows)
        strips->own[row] += seconds;
}

static void end_rank(struct strips *strips, size_t band)
{
    strips->ranks[band]++;
    for (size_t row = 0; row < strips->rows; row++) {
        strips->sum[row][band] += strips->own[row];
        if (strips->own[row] > strips->max[row][band])
            strips->max[row][band] = strips->own[row];
        strips->own[row] = 0;
    }
}

static void add_rank(struct gathering *gathering, int32_t number, size_t band)
{
    const struct profile *profile = gathering->profile;
    const struct profile_rank *rank = &profile->ranks[number];
    struct strips *strips = gathering->strips;
    add_seconds(&strips[TABLE_TIME], 0, rank->computation);
    add_seconds(&strips[TABLE_TIME], 1, rank->mpi);
    VEC_FOR (use, &rank->sites) {
        double seconds = seconds_of(use->totals.ns);
        uint32_t call = profile->sites.items[use->site].call;
        add_seconds(&strips[TABLE_CALLS], gathering->call_row[call] - 1, seconds);
        add_seconds(&strips[TABLE_SITES], gathering->site_row[use->site] - 1, seconds);
    }
    for (int table = 0; table < TABLE_FUNCTIONS; table++)
        end_rank(&strips[table], band);

    if (!gathering->functions || !gathering->functions->ranks[number].sampled)
        return;
    VEC_FOR (use, &gathering->functions->ranks[number].list)
        add_seconds(&strips[TABLE_FUNCTIONS], use->function, use->seconds);
    end_rank(&strips[TABLE_FUNCTIONS], band);
}

static uint32_t *positions_by_id(const struct balance_row *rows, size_t count, size_t ids)
{
    uint32_t *positions = xcalloc(ids + 1, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[rows[i].id] = (uint32_t)i + 1;
    return positions;
}

/* Where a band is one rank, its maximum is its mean and is left out. */
static void put_strips(json_t *array, const struct strips *strips, bool with_max)
{
    for (size_t row = 0; row < strips->rows; row++) {
        json_t *strip = json_push_object(array);
        json_t *means = json_put_array(strip, "mean");
        json_t *maxima = with_max ? json_put_array(strip, "max") : NULL;
        for (size_t band = 0; band < strips->bands; band++) {
            int32_t ranks = strips->ranks[band];
            json_array_append_new(means,
                                  page_rounded(ranks ? strips->sum[row][band] / ranks : NAN));
            if (maxima)
                json_array_append_new(maxima, page_rounded(ranks ? strips->max[row][band] : NAN));
        }
    }
}

static json_t *build(struct report *report)
{
    static const char *const keys[TABLES] = {"time", "calls", "sites", "functions"};
    const struct profile *profile = report->profile;
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct functions *functions = functions_of(report->analysis);
    struct gathering *gathering = xcalloc(1, sizeof *gathering);
    gathering->profile = profile;
    gathering->functions = functions;
    gathering->call_row =
        positions_by_id(balance->calls.items, balance->calls.count, profile->calls.count);
    gathering->site_row =
        positions_by_id(balance->sites.items, balance->sites.count, profile->sites.count);

    size_t ranks = (size_t)profile->rank_count, bands = ranks < MOST_BANDS ? ranks : MOST_BANDS;
    size_t rows[TABLES] = {2, balance->calls.count, balance->sites.count,
                           functions ? functions->list.count : 0};
    for (int table = 0; table < TABLES; table++) {
        gathering->strips[table].rows = rows[table] < MOST_ROWS ? rows[table] : MOST_ROWS;
        gathering->strips[table].bands = bands;
    }

    json_t *spreads = json_object();
    json_t *firsts = json_put_array(spreads, "first_ranks");
    for (size_t band = 0; band < bands; band++) {
        json_array_append_new(firsts, json_out_count(band * ranks / bands));
        for (size_t rank = band * ranks / bands; rank < (band + 1) * ranks / bands; rank++)
            if (profile_has_rank(profile, (int32_t)rank))
                add_rank(gathering, (int32_t)rank, band);
    }
    for (int table = 0; table < TABLES; table++)
        put_strips(json_put_array(spreads, keys[table]), &gathering->strips[table], bands < ranks);
    free(gathering->call_row);
    free(gathering->site_row);
    free(gathering);
    return spreads;
}

const struct page_part page_part_spreads = {.name = "spreads", .build = build};
