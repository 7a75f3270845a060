/* Where the time went, and how evenly. */
#include "analysis/balance/balance.h"

#include "base/measured.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct row_sums {
    struct sparse_spread seconds, count, bytes_sent;
};

struct region_sums {
    struct sparse_spread seconds, mpi, computation, count;
};

struct work {
    const struct profile *profile;
    int32_t *measured;
    struct row_sums *calls, *sites;
    struct region_sums *regions;
    struct profile_totals *by_call; /* of one rank */
};

static struct efficiency efficiency_of(const struct spread *computation, double elapsed)
{
    if (!computation->ranks || !(elapsed > 0))
        return (struct efficiency){NAN, NAN, NAN};
    return (struct efficiency){
        .load_balance = computation->max > 0 ? computation->mean / computation->max : NAN,
        .communication = computation->max / elapsed,
        .parallel = computation->mean / elapsed,
    };
}

static void add_to_group(struct balance_group *group, int32_t r, const struct profile_rank *rank)
{
    spread_add(&group->elapsed, r, rank->elapsed);
    spread_add(&group->computation, r, rank->computation);
    spread_add(&group->mpi, r, rank->mpi);
    spread_add(&group->startup, r, rank->startup);
    spread_add(&group->cpu, r, rank->user_seconds + rank->system_seconds);
    spread_add(&group->peak_resident_bytes, r, measured_value(rank->peak_resident_bytes));
    spread_add(&group->virtual_bytes, r, measured_value(rank->virtual_bytes));
    spread_add(&group->bytes_sent, r, (double)rank->totals.bytes_sent);
    spread_add(&group->bytes_received, r, (double)rank->totals.bytes_received);
    group->traffic.on_node_bytes += rank->traffic.on_node_bytes;
    group->traffic.on_node_messages += rank->traffic.on_node_messages;
    group->traffic.off_node_bytes += rank->traffic.off_node_bytes;
    group->traffic.off_node_messages += rank->traffic.off_node_messages;
    group->traffic.unplaced_bytes += rank->traffic.unplaced_bytes;
    group->traffic.unplaced_messages += rank->traffic.unplaced_messages;
}

static void add_to_row(struct row_sums *sums, int32_t position, int32_t rank,
                       const struct profile_totals *totals)
{
    if (!totals->count && !totals->ns)
        return;
    spread_add_sparse(&sums->seconds, position, rank, seconds_of(totals->ns));
    spread_add_sparse(&sums->count, position, rank, (double)totals->count);
    spread_add_sparse(&sums->bytes_sent, position, rank, (double)totals->bytes_sent);
}

static void add_calls(struct work *work, int32_t position, int32_t r)
{
    const struct profile *profile = work->profile;
    const struct profile_rank *rank = &profile->ranks[r];
    VEC_FOR (use, &rank->sites) {
        add_to_row(&work->sites[use->site], position, r, &use->totals);
        totals_add(&work->by_call[profile->sites.items[use->site].call], use->totals);
    }
    VEC_FOR (use, &rank->sites) {
        uint32_t call = profile->sites.items[use->site].call;
        add_to_row(&work->calls[call], position, r, &work->by_call[call]);
        work->by_call[call] = (struct profile_totals){0};
    }
}

static void add_regions(struct work *work, int32_t position, int32_t r)
{
    VEC_FOR (region, &work->profile->ranks[r].regions) {
        struct region_sums *sums = &work->regions[region->region];
        uint64_t mpi_ns = region->mpi_ns < region->ns ? region->mpi_ns : region->ns;
        spread_add_sparse(&sums->seconds, position, r, seconds_of(region->ns));
        spread_add_sparse(&sums->mpi, position, r, seconds_of(mpi_ns));
        spread_add_sparse(&sums->computation, position, r, seconds_of(region->ns - mpi_ns));
        spread_add_sparse(&sums->count, position, r, (double)region->count);
    }
}

static struct spread filled(const struct work *work, const struct sparse_spread *sparse)
{
    return spread_fill(sparse, work->measured, work->profile->measured_ranks);
}

static struct balance_row make_row(const struct work *work, const struct row_sums *sums, size_t id)
{
    struct balance_row row = {
        .id = (uint32_t)id,
        .callers = sums->seconds.spread.ranks,
        .seconds = filled(work, &sums->seconds),
        .count = filled(work, &sums->count),
        .bytes_sent = filled(work, &sums->bytes_sent),
    };
    row.imbalance = imbalance_of(&row.seconds);
    return row;
}

static struct balance_region make_region(const struct work *work, size_t id)
{
    const struct region_sums *sums = &work->regions[id];
    struct balance_region region = {
        .id = (uint32_t)id,
        .seconds = filled(work, &sums->seconds),
        .mpi = filled(work, &sums->mpi),
        .computation = filled(work, &sums->computation),
        .count = filled(work, &sums->count),
    };
    region.imbalance = imbalance_of(&region.computation);
    return region;
}

static int compare_rows(const void *left, const void *right)
{
    const struct balance_row *a = left, *b = right;
    return a->seconds.sum != b->seconds.sum ? COMPARE(b->seconds.sum, a->seconds.sum)
                                            : COMPARE(a->id, b->id);
}

static void list_rows(struct balance *balance, const struct work *work)
{
    const struct profile *profile = work->profile;
    for (size_t id = 0; id < profile->calls.count; id++) {
        if (work->calls[id].seconds.spread.ranks)
            VEC_PUSH(&balance->calls, make_row(work, &work->calls[id], id));
    }
    for (size_t id = 0; id < profile->sites.count; id++) {
        if (work->sites[id].seconds.spread.ranks)
            VEC_PUSH(&balance->sites, make_row(work, &work->sites[id], id));
    }
    for (size_t id = 0; id < profile->regions.count; id++) {
        if (work->regions[id].seconds.spread.ranks)
            VEC_PUSH(&balance->regions, make_region(work, id));
    }
    vec_sort(balance->calls.items, balance->calls.count, sizeof(struct balance_row), compare_rows);
    vec_sort(balance->sites.items, balance->sites.count, sizeof(struct balance_row), compare_rows);
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    struct balance *balance = xcalloc(1, sizeof *balance);
    struct work work = {
        .profile = profile,
        .measured = spread_measured_ranks(profile),
        .calls = xcalloc(profile->calls.count, sizeof *work.calls),
        .sites = xcalloc(profile->sites.count, sizeof *work.sites),
        .regions = xcalloc(profile->regions.count, sizeof *work.regions),
        .by_call = xcalloc(profile->calls.count, sizeof *work.by_call),
    };
    VEC_EXTEND(&balance->nodes, profile->nodes.count);
    for (int32_t position = 0; position < profile->measured_ranks; position++) {
        int32_t r = work.measured[position];
        const struct profile_rank *rank = &profile->ranks[r];
        add_to_group(&balance->job, r, rank);
        add_to_group(&balance->nodes.items[rank->node], r, rank);
        add_calls(&work, position, r);
        add_regions(&work, position, r);
    }
    list_rows(balance, &work);
    for (size_t node = 0; node < balance->nodes.count; node++)
        spread_add(&balance->node_computation, (int32_t)node,
                   balance->nodes.items[node].computation.sum);
    balance->efficiency = efficiency_of(&balance->job.computation, profile->elapsed);
    balance->imbalance = imbalance_of(&balance->job.computation);

    free(work.measured);
    free(work.calls);
    free(work.sites);
    free(work.regions);
    free(work.by_call);
    return balance;
}

static void destroy(void *result)
{
    struct balance *balance = result;
    free(balance->calls.items);
    free(balance->sites.items);
    free(balance->regions.items);
    free(balance->nodes.items);
    free(balance);
}

const struct analysis balance_analysis = {compute, destroy};
