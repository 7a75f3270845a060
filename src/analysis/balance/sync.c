/* Sync time by rank, site and call, from the waits in the instances that could be matched. */
#include "analysis/balance/sync.h"

#include "analysis/balance/waits.h"
#include "base/memory.h"
#include "record/live.h"

#include <math.h>
#include <stdlib.h>

/* Shares of the time in a site or call. Past either, its sync time is not measured. */
#define MAX_CLOCK_ERROR 0.05
#define MAX_UNKNOWN 0.02

#define WHY_OFF "sync time was turned off (--sync off)"
#define WHY_NONE "no blocking collective was called"
#define WHY_UNMATCHED "too few of its calls could be compared with the other ranks'"
#define WHY_CLOCKS "the offsets between the nodes' clocks are not known closely enough"

struct row_sums {
    struct sparse_spread seconds;
    double all_seconds, unknown_seconds, error_seconds;
    const char *why; /* the unknown ones are so */

    /* Sites only. */
    int32_t callers;
    double shortest_mean; /* duration of a call, among the callers */
};

struct work {
    const struct profile *profile;
    struct sync *sync;
    struct waits waits;
    int32_t *measured;
    struct row_sums *sites, *calls, total;
};

static bool has_sync(const struct profile *profile, uint32_t site)
{
    return family_has_sync(profile_site_call(profile, site)->family);
}

static size_t number_of(const struct profile_rank *rank, const struct rank_site *use)
{
    return rank->first_site_use + (size_t)(use - rank->sites.items);
}

static void survey_use(struct work *work, const struct rank_site *use)
{
    struct row_sums *site = &work->sites[use->site];
    double seconds = seconds_of(use->totals.ns), mean = seconds / (double)use->totals.count;
    site->all_seconds += seconds;
    if (!site->callers++ || mean < site->shortest_mean)
        site->shortest_mean = mean;
}

/* A rare call in a busy program may never be sampled. The rank that was quickest at the site then
 * stands in for the transfer, which is exact for one call and otherwise understates the wait. */
static double unmatched_seconds(const struct work *work, const struct rank_site *use)
{
    const struct row_sums *site = &work->sites[use->site];
    bool comparable = profile_site_call(work->profile, use->site)->family == FAMILY_ALL_TO_ALL &&
                      site->callers > 1 && site->callers == work->profile->measured_ranks &&
                      (work->waits.sampled || use->totals.count == 1);
    if (!comparable)
        return NAN;
    return fmax(0, seconds_of(use->totals.ns) - site->shortest_mean * (double)use->totals.count);
}

/* Waits vary wildly and a sample may miss the few that matter, while transfers vary little. So it
 * is the transfer that is scaled up from the sample, and taken from the exact total. */
static double matched_seconds(const struct rank_site *use, const struct wait_sums *sums)
{
    if (!sums->could_wait)
        return 0;
    if (sums->matched == use->totals.count && sums->weight == sums->matched)
        return fmin(sums->wait_ns / 1e9, seconds_of(use->totals.ns));
    double transfer_ns = (sums->ns - sums->wait_ns) / sums->weight * (double)use->totals.count;
    return fmax(0, seconds_of(use->totals.ns) - transfer_ns / 1e9);
}

static double use_seconds(struct work *work, const struct rank_site *use,
                          const struct wait_sums *sums)
{
    struct sync_row *row = &work->sync->sites.items[use->site];
    row->calls += use->totals.count;
    if (work->profile->sync_mode == LIVE_SYNC_BARRIER) {
        row->matched += use->totals.count;
        return seconds_of(use->barrier_ns < use->totals.ns ? use->barrier_ns : use->totals.ns);
    }
    row->matched += sums->matched;
    row->estimated |= sums->matched != use->totals.count || sums->weight != sums->matched;
    if (!sums->matched)
        return unmatched_seconds(work, use);
    work->sites[use->site].error_seconds +=
        sums->error_ns / 1e9 / sums->weight * (double)use->totals.count;
    return matched_seconds(use, sums);
}

static void measure_use(struct work *work, int32_t position, const struct rank_site *use)
{
    int32_t rank = work->measured[position];
    size_t number = number_of(&work->profile->ranks[rank], use);
    double seconds = work->sync->use_seconds[number] =
        use_seconds(work, use, &work->waits.uses[number]);
    struct row_sums *site = &work->sites[use->site];
    spread_add_sparse(&site->seconds, position, rank, seconds);
    if (isnan(seconds)) {
        site->unknown_seconds += seconds_of(use->totals.ns);
        site->why = WHY_UNMATCHED;
    }
}

static void measure_uses(struct work *work)
{
    const struct profile *profile = work->profile;
    for (int32_t position = 0; position < profile->measured_ranks; position++) {
        VEC_FOR (use, &profile->ranks[work->measured[position]].sites) {
            if (use->totals.count && has_sync(profile, use->site))
                survey_use(work, use);
        }
    }
    for (int32_t position = 0; position < profile->measured_ranks; position++) {
        VEC_FOR (use, &profile->ranks[work->measured[position]].sites) {
            if (use->totals.count && has_sync(profile, use->site))
                measure_use(work, position, use);
        }
    }
}

static void conclude(const struct work *work, struct sync_row *row, const struct row_sums *sums,
                     double max_unknown)
{
    if (!row->calls)
        return;
    if (!sums->seconds.spread.ranks || sums->unknown_seconds > max_unknown * sums->all_seconds) {
        row->why = sums->why;
    } else if (sums->error_seconds > MAX_CLOCK_ERROR * sums->all_seconds) {
        row->why = WHY_CLOCKS;
    } else {
        row->measured = true;
        row->seconds = spread_fill(&sums->seconds, work->measured, work->profile->measured_ranks);
        row->imbalance = imbalance_of_sync(&row->seconds);
        row->error_seconds = sums->error_seconds / work->profile->measured_ranks;
    }
}

static int compare_late(const void *left, const void *right)
{
    const struct sync_late_rank *a = left, *b = right;
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds) : COMPARE(a->rank, b->rank);
}

/* A long wait that happened to be sampled must not cost more than the site's whole sync time. */
static void order_late_ranks(struct sync_row *row)
{
    if (!row->measured)
        row->late.count = 0;
    double sum = 0;
    VEC_FOR (late, &row->late)
        sum += late->seconds;
    if (row->estimated && sum > row->seconds.sum) {
        VEC_FOR (late, &row->late)
            late->seconds *= row->seconds.sum / sum;
    }
    vec_sort(row->late.items, row->late.count, sizeof *row->late.items, compare_late);
}

static void add_site_to(struct sync_row *row, struct row_sums *sums, const struct sync_row *site,
                        const struct row_sums *site_sums)
{
    row->calls += site->calls;
    row->matched += site->matched;
    row->estimated |= site->measured && site->estimated;
    row->partial |= site->partial || !site->measured;
    sums->all_seconds += site_sums->all_seconds;
    sums->unknown_seconds += site->measured ? site_sums->unknown_seconds : site_sums->all_seconds;
    sums->error_seconds += site->measured ? site_sums->error_seconds : 0;
    if (!site->measured || !sums->why)
        sums->why = site->measured ? site_sums->why : site->why;
}

static void conclude_sites(struct work *work)
{
    struct sync *sync = work->sync;
    for (size_t id = 0; id < sync->sites.count; id++) {
        struct sync_row *row = &sync->sites.items[id];
        conclude(work, row, &work->sites[id], MAX_UNKNOWN);
        order_late_ranks(row);
        if (!row->calls)
            continue;
        uint32_t call = work->profile->sites.items[id].call;
        add_site_to(&sync->calls.items[call], &work->calls[call], row, &work->sites[id]);
        add_site_to(&sync->total, &work->total, row, &work->sites[id]);
    }
}

/* `by_call` is NaN throughout, before and after. */
static void sum_rank(struct work *work, int32_t position, double *by_call)
{
    const struct profile *profile = work->profile;
    struct sync *sync = work->sync;
    int32_t r = work->measured[position];
    const struct profile_rank *rank = &profile->ranks[r];
    double total = NAN;
    VEC_FOR (use, &rank->sites) {
        double *seconds = &sync->use_seconds[number_of(rank, use)];
        if (!sync->sites.items[use->site].measured)
            *seconds = NAN;
        if (isnan(*seconds))
            continue;
        double *call = &by_call[profile->sites.items[use->site].call];
        *call = isnan(*call) ? *seconds : *call + *seconds;
        total = isnan(total) ? *seconds : total + *seconds;
    }
    VEC_FOR (use, &rank->sites) {
        uint32_t call = profile->sites.items[use->site].call;
        spread_add_sparse(&work->calls[call].seconds, position, r, by_call[call]);
        by_call[call] = NAN;
    }
    spread_add_sparse(&work->total.seconds, position, r, total);
    sync->rank_seconds[r] = total;
}

static double *unknowns(size_t count)
{
    double *values = xcalloc_dense(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

static void conclude_calls(struct work *work)
{
    const struct profile *profile = work->profile;
    double *by_call = unknowns(profile->calls.count);
    for (int32_t position = 0; position < profile->measured_ranks; position++)
        sum_rank(work, position, by_call);
    free(by_call);
    for (size_t id = 0; id < profile->calls.count; id++)
        conclude(work, &work->sync->calls.items[id], &work->calls[id], MAX_UNKNOWN);
    conclude(work, &work->sync->total, &work->total, 1);
}

static void refuse(const struct profile *profile, struct sync *sync, const char *why)
{
    sync->total.why = why;
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        if (has_sync(profile, site))
            sync->sites.items[site].why = sync->calls.items[profile->sites.items[site].call].why =
                why;
    }
}

static void measure(const struct profile *profile, struct sync *sync, size_t instance_limit)
{
    struct work work = {
        .profile = profile,
        .sync = sync,
        .measured = spread_measured_ranks(profile),
        .sites = xcalloc(profile->sites.count, sizeof *work.sites),
        .calls = xcalloc(profile->calls.count, sizeof *work.calls),
    };
    sync->events_rank = work.measured[0];
    if (waits_measure(profile, instance_limit, &work.waits, sync, &sync->failure) == 0) {
        measure_uses(&work);
        conclude_sites(&work);
        conclude_calls(&work);
    } else {
        refuse(profile, sync, sync->failure.text);
    }
    free(work.waits.uses);
    free(work.measured);
    free(work.sites);
    free(work.calls);
}

static bool calls_collectives(const struct profile *profile)
{
    VEC_FOR (call, &profile->calls) {
        if (call->totals.count && family_has_sync(call->family))
            return true;
    }
    return false;
}

struct sync *sync_compute(const struct profile *profile, size_t instance_limit)
{
    const struct sync_row unmeasured = {.imbalance = {NAN, NAN}, .error_seconds = NAN};
    struct sync *sync = xcalloc(1, sizeof *sync);
    sync->method = profile->sync_mode == LIVE_SYNC_OFF       ? "off"
                   : profile->sync_mode == LIVE_SYNC_BARRIER ? "barrier"
                                                             : "instances";
    sync->total = unmeasured;
    while (sync->calls.count < profile->calls.count)
        VEC_PUSH(&sync->calls, unmeasured);
    while (sync->sites.count < profile->sites.count)
        VEC_PUSH(&sync->sites, unmeasured);
    VEC_FOR (node, &profile->nodes)
        VEC_PUSH(&sync->clocks,
                 node->clock ? (struct sync_clock){NAN, NAN, NAN} : (struct sync_clock){0});
    sync->rank_seconds = unknowns((size_t)profile->rank_count);
    sync->use_seconds = unknowns(profile->site_uses);
    sync->events_rank = PEER_NONE;

    if (profile->sync_mode == LIVE_SYNC_OFF)
        refuse(profile, sync, WHY_OFF);
    else if (!calls_collectives(profile))
        refuse(profile, sync, WHY_NONE);
    else
        measure(profile, sync, instance_limit);
    return sync;
}

void sync_destroy(struct sync *sync)
{
    VEC_FOR (site, &sync->sites)
        free(site->late.items);
    free(sync->calls.items);
    free(sync->sites.items);
    free(sync->clocks.items);
    free(sync->rank_seconds);
    free(sync->use_seconds);
    free(sync->events.items);
    free(sync);
}

static void *compute(struct analysis_context *context)
{
    return sync_compute(context->profile, SYNC_MAX_INSTANCES);
}

static void destroy(void *result)
{
    sync_destroy(result);
}

const struct analysis sync_analysis = {compute, destroy};
