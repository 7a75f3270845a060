/* Compares each collective instance across ranks.
 *
 * The first pass gathers each instance's members, and bounds the clocks. The second charges each
 * rank its wait. A scan's waits depend on arrivals that need the clocks, so scans take a third. */
#include "analysis/balance/waits.h"

#include "analysis/balance/clocks.h"
#include "analysis/balance/instances.h"
#include "base/inline.h"
#include "base/memory.h"
#include "profile/part.h"
#include "record/rows_mpi.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_LEVEL = 32,
    MARKS = 1 << 20,
};

/* One rank's part in one instance. Times are nanoseconds. */
struct visit {
    int32_t rank, root;
    uint32_t site, comm, clock, sequence, level;
    enum call_family family;
    double began, ns; /* `began` is on the rank's own clock */
    double when;      /* from the step's start, whatever that clock reads */
    bool selected;
};

struct wait {
    double ns, error;  /* before either is limited to the call's duration */
    int32_t late_rank; /* PEER_NONE for a rank that waits for nobody */
};

struct late_sums {
    uint32_t site;
    struct sync_late_rank late;
};

/* What every visit needs of its site, close together. */
struct site_note {
    enum call_family family;
    uint32_t use; /* where the last rank had it among its own */
};

struct matcher {
    const struct profile *profile;
    struct waits *waits;
    struct sync *sync;
    struct instances instances;
    struct clocks *clocks;
    bool *one_clock; /* by communicator */
    struct index comm_ranks;
    VEC(int32_t) comm_rank_values;
    struct index late_index;
    VEC(struct late_sums) late;
    bool has_prefix;
    bool *marks; /* by a hash of the frame: one like it has a scan */
    size_t mark; /* the frame's own */
    struct site_note *sites;
};

/* Inlined into each pass, with what that does to a visit. */
ALWAYS_INLINE void read_table(void *state, const struct scan *scan, const struct table *table,
                              void (*take)(struct matcher *matcher, const struct visit *visit))
{
    struct matcher *matcher = state;
    const struct profile *profile = matcher->profile;
    struct table_cursor cursor;
    if (!scan_open(&cursor, table, &instance_table))
        return;
    struct visit visit = {.rank = PEER_NONE, .comm = INDEX_NONE};
    visit.clock = profile->nodes.items[scan->node].clock;
    uint64_t comm = 0;
    uint32_t process = 0, region = 0;
    int64_t started = profile->step->started, origin = scan->origin;
    visit.selected = scan_selects(scan, region);
    for (const struct instance_row *row; (row = table_next(&cursor));) {
        if (row->region != region)
            visit.selected = scan_selects(scan, region = row->region);
        if (row->process != process)
            visit.rank = scan_rank(scan, process = row->process);
        if (row->comm != comm)
            visit.comm = profile_find_comm(profile, comm = row->comm);
        visit.site = scan_site(scan, row->site);
        if (visit.rank == PEER_NONE || visit.comm == INDEX_NONE || visit.site == INDEX_NONE ||
            row->began < 0 || row->level > MAX_LEVEL)
            continue;
        visit.family = matcher->sites[visit.site].family;
        visit.root = row->root;
        visit.sequence = row->sequence;
        visit.level = row->level;
        visit.began = (double)(row->began - started);
        visit.when = (double)(row->began - origin);
        visit.ns = (double)row->ns;
        if (family_has_sync(visit.family))
            take(matcher, &visit);
    }
}

/* The first pass. */

static void keep_event(struct sync *sync, const struct visit *visit)
{
    if (sync->events.count == SYNC_MAX_EVENTS)
        return;
    if (sync->unbroken_events == sync->events.count && !visit->level)
        sync->unbroken_events++;
    VEC_PUSH(&sync->events, (struct sync_event){visit->site, visit->when / 1e9, visit->ns / 1e9});
}

/* Everybody leaves at about the same time, so the shortest stay is that of the last to come. */
static void gather_all_to_all(struct matcher *matcher, struct instance *instance,
                              const struct visit *visit)
{
    bool is_first = instance->members == 1;
    if (is_first || visit->ns < instance->all.shortest) {
        instance->all.shortest = visit->ns;
        instance->awaited.rank = visit->rank;
    }
    double began = visit->began, ended = began + visit->ns;
    if (!is_first && visit->clock != instance->all.anchor)
        clocks_bound(matcher->clocks, visit->clock, instance->all.anchor, visit->when + visit->ns,
                     began - instance->all.first_end, ended - instance->all.last_start);
    if (is_first || visit->clock < instance->all.anchor) {
        instance->all.anchor = visit->clock;
        instance->all.last_start = began;
        instance->all.first_end = ended;
    } else if (visit->clock == instance->all.anchor) {
        instance->all.last_start = fmax(instance->all.last_start, began);
        instance->all.first_end = fmin(instance->all.first_end, ended);
    }
}

ALWAYS_INLINE void gather(struct matcher *matcher, const struct visit *visit)
{
    matcher->waits->sampled |= visit->level > 0;
    if (visit->rank == matcher->sync->events_rank && visit->selected)
        keep_event(matcher->sync, visit);
    if (matcher->profile->comms.items[visit->comm].size == 1)
        return;
    struct instance *instance = instances_find(&matcher->instances, visit->comm, visit->sequence);
    if (!instance && !(instance = instances_add(&matcher->instances, visit->comm, visit->sequence)))
        return;
    if (!instance->members++) {
        instance->family = visit->family;
        instance->awaited = (struct arrival){-INFINITY, PEER_NONE, 0};
    } else if (instance->family != visit->family) {
        instance->family = FAMILY_OTHER;
    }
    if (visit->level > instance->level)
        instance->level = visit->level;
    if (instance->family == FAMILY_ALL_TO_ALL)
        gather_all_to_all(matcher, instance, visit);
    else if (instance->family == FAMILY_FROM_ROOT && visit->rank == visit->root)
        instance->awaited = (struct arrival){visit->began, visit->rank, 0};
    if (visit->family == FAMILY_PREFIX)
        matcher->has_prefix = matcher->marks[matcher->mark] = true;
}

static size_t mark_of(const struct scan *scan)
{
    return hash_combine(scan->stream, (uint64_t)scan->time) % MARKS;
}

static void gather_table(void *state, const struct scan *scan, const struct table *table)
{
    ((struct matcher *)state)->mark = mark_of(scan);
    read_table(state, scan, table, gather);
}

/* The later passes. */

ALWAYS_INLINE struct wait_sums *sums_for(struct matcher *matcher, int32_t rank, uint32_t site)
{
    const struct profile_rank *own = &matcher->profile->ranks[rank];
    uint32_t *at = &matcher->sites[site].use;
    if (*at >= own->sites.count || own->sites.items[*at].site != site) {
        const struct rank_site *use = profile_rank_site(own, site);
        if (!use)
            return NULL;
        *at = (uint32_t)(use - own->sites.items);
    }
    return &matcher->waits->uses[own->first_site_use + *at];
}

static uint32_t late_entry(struct matcher *matcher, uint32_t site, int32_t rank)
{
    bool added;
    uint32_t at = index_add(&matcher->late_index, site, (uint64_t)rank, &added);
    if (added)
        VEC_PUSH(&matcher->late, (struct late_sums){site, {.rank = rank}});
    return at;
}

/* An instance counts once at each site that it was called from, however many ranks waited there. */
ALWAYS_INLINE void blame(struct matcher *matcher, struct instance *instance, uint32_t site,
                         struct wait wait, double weight)
{
    struct instance_site *seen = &instance->sites[0];
    if (seen->site_plus_one && seen->site_plus_one != site + 1)
        seen++;
    if (seen->site_plus_one != site + 1) {
        *seen = (struct instance_site){site + 1, 0};
        matcher->sync->sites.items[site].instances += weight;
    }
    if (wait.ns <= 0)
        return;
    uint32_t at = seen->late_plus_one - 1;
    if (!seen->late_plus_one) {
        at = late_entry(matcher, site, wait.late_rank);
        seen->late_plus_one = at + 1;
        matcher->late.items[at].late.times += weight;
    } else if (matcher->late.items[at].late.rank != wait.late_rank) {
        at = late_entry(matcher, site, wait.late_rank);
    }
    matcher->late.items[at].late.seconds += weight * wait.ns / 1e9;
}

static double limited(double wait, double duration)
{
    return wait < 0 ? 0 : wait < duration ? wait : duration;
}

/* `instance` is NULL on a communicator of one rank. */
ALWAYS_INLINE void charge(struct matcher *matcher, struct instance *instance,
                          const struct visit *visit, struct wait wait)
{
    struct wait_sums *sums = visit->selected ? sums_for(matcher, visit->rank, visit->site) : NULL;
    if (!sums)
        return;
    uint32_t level = instance ? instance->level : visit->level;
    uint32_t floor = matcher->instances.comms.items[visit->comm].level;
    double weight = (double)(UINT64_C(1) << (level > floor ? level : floor));
    double ns = limited(wait.ns, visit->ns);
    if (wait.error != 0)
        sums->error_ns += weight * fmax(limited(wait.ns + wait.error, visit->ns) - ns,
                                        ns - limited(wait.ns - wait.error, visit->ns));
    wait.ns = ns;

    sums->matched++;
    sums->weight += weight;
    sums->ns += weight * visit->ns;
    sums->wait_ns += weight * wait.ns;
    sums->could_wait |= wait.late_rank != PEER_NONE;
    if (instance)
        blame(matcher, instance, visit->site, wait, weight);
}

static const struct wait no_wait = {0, 0, PEER_NONE};

static struct clock_offset offset_at(const struct matcher *matcher, const struct visit *visit,
                                     uint32_t clock)
{
    return matcher->one_clock[visit->comm] ? (struct clock_offset){0, 0}
                                           : clocks_offset(matcher->clocks, clock, visit->when);
}

static void charge_from_root(struct matcher *matcher, struct instance *instance,
                             const struct visit *visit)
{
    const struct profile *profile = matcher->profile;
    struct arrival root = instance->awaited;
    if (root.rank == PEER_NONE)
        return;
    struct wait wait = {root.time - visit->began, 0, root.rank};
    uint32_t root_clock = profile->nodes.items[profile->ranks[root.rank].node].clock;
    if (root_clock != visit->clock) {
        struct clock_offset own = offset_at(matcher, visit, visit->clock);
        struct clock_offset other = offset_at(matcher, visit, root_clock);
        wait.ns += own.offset - other.offset;
        wait.error = own.error + other.error;
    }
    charge(matcher, instance, visit, root.rank == visit->rank ? no_wait : wait);
}

/* The root is charged when all have been seen: see charge_roots. */
static void arrive_at_root(struct matcher *matcher, struct instance *instance,
                           const struct visit *visit)
{
    struct clock_offset own = offset_at(matcher, visit, visit->clock);
    double began = visit->began - own.offset;
    if (visit->rank == visit->root) {
        instance->root.began = began;
        instance->root.ns = visit->ns;
        instance->root.error = own.error;
        instance->root.rank = visit->rank;
        instance->root.site_plus_one = visit->selected ? visit->site + 1 : 0;
        return;
    }
    if (began > instance->awaited.time)
        instance->awaited = (struct arrival){began, visit->rank, 0};
    instance->clock_error = fmax(instance->clock_error, own.error);
    charge(matcher, instance, visit, no_wait);
}

static bool is_whole(const struct matcher *matcher, uint32_t comm, const struct instance *instance)
{
    return instance && instance->members == matcher->profile->comms.items[comm].members.count;
}

static void charge_roots(struct matcher *matcher)
{
    for (uint32_t comm = 0; comm < matcher->instances.comms.count; comm++) {
        VEC_FOR (instance, &matcher->instances.comms.items[comm].list) {
            if (instance->family != FAMILY_TO_ROOT || !instance->root.site_plus_one ||
                instance->awaited.rank == PEER_NONE)
                continue;
            struct visit root = {.rank = instance->root.rank,
                                 .site = instance->root.site_plus_one - 1,
                                 .comm = comm,
                                 .ns = instance->root.ns,
                                 .selected = true};
            charge(matcher, instance, &root,
                   (struct wait){instance->awaited.time - instance->root.began,
                                 instance->clock_error + instance->root.error,
                                 instance->awaited.rank});
        }
    }
}

/* Only scans need a rank's place in its communicator, so the table is filled when first asked. */
static int32_t comm_rank_of(struct matcher *matcher, const struct visit *visit)
{
    bool added;
    index_add(&matcher->comm_ranks, visit->comm, UINT64_MAX, &added);
    if (added) {
        VEC_FOR (member, &matcher->profile->comms.items[visit->comm].members) {
            size_t at = index_add(&matcher->comm_ranks, visit->comm, (uint64_t)member->rank, NULL);
            VEC_EXTEND(&matcher->comm_rank_values, at + 1)[at] = member->comm_rank;
        }
    }
    uint32_t at = index_find(&matcher->comm_ranks, visit->comm, (uint64_t)visit->rank);
    return at == INDEX_NONE ? 0 : matcher->comm_rank_values.items[at];
}

static void arrive_in_prefix(struct matcher *matcher, struct instance *instance,
                             const struct visit *visit)
{
    struct clock_offset own = offset_at(matcher, visit, visit->clock);
    instance->clock_error = fmax(instance->clock_error, own.error);
    staircase_add(&instance->prefix, (struct arrival){visit->began - own.offset, visit->rank,
                                                      comm_rank_of(matcher, visit)});
}

ALWAYS_INLINE void settle(struct matcher *matcher, const struct visit *visit)
{
    const struct profile_comm *comm = &matcher->profile->comms.items[visit->comm];
    if (comm->size == 1) {
        charge(matcher, NULL, visit, no_wait);
        return;
    }
    if (comm->members.count < (size_t)comm->size)
        matcher->sync->sites.items[visit->site].partial = true;
    struct instance *instance = instances_find(&matcher->instances, visit->comm, visit->sequence);
    if (!is_whole(matcher, visit->comm, instance) || instance->members < 2)
        return;
    if (instance->family == FAMILY_ALL_TO_ALL)
        charge(matcher, instance, visit,
               (struct wait){visit->ns - instance->all.shortest, 0, instance->awaited.rank});
    else if (instance->family == FAMILY_FROM_ROOT)
        charge_from_root(matcher, instance, visit);
    else if (instance->family == FAMILY_TO_ROOT)
        arrive_at_root(matcher, instance, visit);
    else if (instance->family == FAMILY_PREFIX)
        arrive_in_prefix(matcher, instance, visit);
}

static void settle_prefix(struct matcher *matcher, const struct visit *visit)
{
    if (visit->family != FAMILY_PREFIX)
        return;
    struct instance *instance = instances_find(&matcher->instances, visit->comm, visit->sequence);
    if (!instance || instance->family != FAMILY_PREFIX || !instance->prefix.steps.count)
        return;
    const struct arrival *last = staircase_below(&instance->prefix, comm_rank_of(matcher, visit));
    struct clock_offset own = offset_at(matcher, visit, visit->clock);
    charge(matcher, instance, visit,
           last ? (struct wait){last->time - (visit->began - own.offset),
                                instance->clock_error + own.error, last->rank}
                : no_wait);
}

static bool is_on_one_clock(const struct profile *profile, const struct profile_comm *comm)
{
    const struct profile_node *nodes = profile->nodes.items;
    VEC_FOR (member, &comm->members) {
        int32_t first = comm->members.items[0].rank;
        if (nodes[profile->ranks[member->rank].node].clock !=
            nodes[profile->ranks[first].node].clock)
            return false;
    }
    return true;
}

static void describe_clocks(const struct matcher *matcher)
{
    double duration = fmax(matcher->profile->step->seconds * 1e9, 1);
    for (size_t node = 0; node < matcher->profile->nodes.count; node++) {
        uint32_t clock = matcher->profile->nodes.items[node].clock;
        struct clock_offset middle = clocks_offset(matcher->clocks, clock, duration / 2);
        double rise = clocks_offset(matcher->clocks, clock, duration * 0.75).offset -
                      clocks_offset(matcher->clocks, clock, duration * 0.25).offset;
        if (!isinf(middle.error))
            matcher->sync->clocks.items[node] =
                (struct sync_clock){middle.offset / 1e9, middle.error / 1e9, 2 * rise / duration};
    }
}

static void settle_table(void *state, const struct scan *scan, const struct table *table)
{
    read_table(state, scan, table, settle);
}

/* Many programs make one scan as they set up, and then none. */
static void settle_prefix_table(void *state, const struct scan *scan, const struct table *table)
{
    if (((const struct matcher *)state)->marks[mark_of(scan)])
        read_table(state, scan, table, settle_prefix);
}

static int run_passes(struct matcher *matcher, struct error *err)
{
    const struct profile *profile = matcher->profile;
    if (profile_replay_events(profile, gather_table, matcher, err) != 0)
        return -1;
    clocks_solve(matcher->clocks);
    describe_clocks(matcher);
    if (profile_replay_events(profile, settle_table, matcher, err) != 0 ||
        (matcher->has_prefix &&
         profile_replay_events(profile, settle_prefix_table, matcher, err) != 0))
        return -1;
    charge_roots(matcher);
    VEC_FOR (comm, &matcher->instances.comms)
        matcher->waits->sampled |= comm->level > 0;
    VEC_FOR (sums, &matcher->late)
        VEC_PUSH(&matcher->sync->sites.items[sums->site].late, sums->late);
    return 0;
}

int waits_measure(const struct profile *profile, size_t instance_limit, struct waits *waits,
                  struct sync *sync, struct error *err)
{
    *waits = (struct waits){.uses = xcalloc_dense(profile->site_uses, sizeof *waits->uses)};
    struct matcher matcher = {
        .profile = profile,
        .waits = waits,
        .sync = sync,
        .clocks = clocks_create(profile->clocks, profile->step->seconds * 1e9),
        .one_clock = xcalloc(profile->comms.count, sizeof *matcher.one_clock),
        .marks = xcalloc(MARKS, sizeof *matcher.marks),
        .sites = xcalloc(profile->sites.count, sizeof *matcher.sites),
    };
    for (uint32_t site = 0; site < profile->sites.count; site++)
        matcher.sites[site].family = profile_site_call(profile, site)->family;
    for (size_t comm = 0; comm < profile->comms.count; comm++)
        matcher.one_clock[comm] = is_on_one_clock(profile, &profile->comms.items[comm]);
    instances_init(&matcher.instances, profile->comms.count, instance_limit);

    int status = run_passes(&matcher, err);

    instances_clear(&matcher.instances);
    clocks_destroy(matcher.clocks);
    index_clear(&matcher.comm_ranks);
    index_clear(&matcher.late_index);
    free(matcher.comm_rank_values.items);
    free(matcher.late.items);
    free(matcher.one_clock);
    free(matcher.marks);
    free(matcher.sites);
    return status;
}
