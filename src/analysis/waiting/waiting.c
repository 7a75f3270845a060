/* Sums the last arrivals of the sync analysis by rank and by host. */
#include "analysis/waiting/waiting.h"

#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/waiting/slow_node.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct tally {
    struct index ranks, nodes;
};

/* `share` holds a number of instances until finish_list. */
static void add_to(latecomers *list, struct index *index, int32_t id,
                   const struct sync_late_rank *late)
{
    uint32_t number = index_add(index, 0, (uint64_t)id, NULL);
    if (number >= list->count)
        VEC_PUSH(list, (struct latecomer){.id = id});
    list->items[number].share += late->times;
    list->items[number].rank_seconds += late->seconds;
}

static void add_row(const struct profile *profile, struct waiting_site *site, struct tally *tally,
                    const struct sync_row *row)
{
    site->instances += row->instances;
    site->estimated |= row->estimated;
    VEC_FOR (late, &row->late) {
        if (!profile_has_rank(profile, late->rank))
            continue;
        site->rank_seconds += late->seconds;
        add_to(&site->ranks, &tally->ranks, late->rank, late);
        add_to(&site->nodes, &tally->nodes, (int32_t)profile->ranks[late->rank].node, late);
    }
}

static int compare_latecomers(const void *left, const void *right)
{
    const struct latecomer *a = left, *b = right;
    int order = COMPARE(b->rank_seconds, a->rank_seconds);
    return order ? order : COMPARE(a->id, b->id);
}

static void finish_list(latecomers *list, struct index *index, double instances)
{
    VEC_FOR (late, list)
        late->share /= instances;
    vec_sort(list->items, list->count, sizeof *list->items, compare_latecomers);
    index_clear(index);
}

static void finish_site(struct waiting_site *site, struct tally *tally)
{
    finish_list(&site->ranks, &tally->ranks, site->instances);
    finish_list(&site->nodes, &tally->nodes, site->instances);
}

static int compare_sites(const void *left, const void *right)
{
    const struct waiting_site *a = left, *b = right;
    int order = COMPARE(b->rank_seconds, a->rank_seconds);
    return order ? order : COMPARE(a->site, b->site);
}

static enum waiting_cause cause_of(struct analysis_context *context, const struct waiting *waiting)
{
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct slow_node *slow = analysis_get(context, &slow_node_analysis);
    double mean = waiting->total.rank_seconds / context->profile->measured_ranks;
    if (!(mean >= 0.01 * context->profile->elapsed))
        return WAITING_SLIGHT;
    if (slow->nodes.count)
        return WAITING_SLOW_NODE;
    if (balance->imbalance.seconds >= mean / 2)
        return WAITING_UNEVEN_WORK;
    return waiting->shared_seconds >= mean / 4 ? WAITING_VARYING : WAITING_PASSED_ON;
}

static double shared_wait(struct analysis_context *context, const struct sync *sync)
{
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct spread *waits = &sync->total.seconds;
    return fmax(0, fmin(waits->min, waits->mean - balance->imbalance.seconds));
}

static void *compute(struct analysis_context *context)
{
    const struct sync *sync = analysis_get(context, &sync_analysis);
    struct waiting *waiting = xcalloc(1, sizeof *waiting);
    struct tally all = {0};
    waiting->total.site = INDEX_NONE;
    for (uint32_t id = 0; id < sync->sites.count; id++) {
        const struct sync_row *row = &sync->sites.items[id];
        if (!row->late.count || !(row->instances > 0))
            continue;
        struct waiting_site site = {.site = id};
        struct tally own = {0};
        add_row(context->profile, &site, &own, row);
        add_row(context->profile, &waiting->total, &all, row);
        finish_site(&site, &own);
        if (site.ranks.count)
            VEC_PUSH(&waiting->sites, site);
    }
    finish_site(&waiting->total, &all);
    vec_sort(waiting->sites.items, waiting->sites.count, sizeof(struct waiting_site),
             compare_sites);
    if (waiting->sites.count) {
        waiting->shared_seconds = shared_wait(context, sync);
        waiting->cause = cause_of(context, waiting);
    }
    return waiting;
}

static void clear_site(struct waiting_site *site)
{
    free(site->ranks.items);
    free(site->nodes.items);
}

static void destroy(void *result)
{
    struct waiting *waiting = result;
    clear_site(&waiting->total);
    VEC_FOR (site, &waiting->sites)
        clear_site(site);
    free(waiting->sites.items);
    free(waiting);
}

const struct analysis waiting_analysis = {compute, destroy};
