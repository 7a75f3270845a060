/* What each unfinished rank waits for: which peers, or which members of a collective. */
#include "analysis/stuck/steps.h"
#include "base/memory.h"
#include "profile/progress.h"
#include "record/rows_gpu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_INSTANCES = 8 /* examined for one communicator, since each costs a pass over it */
};

/* Counts of messages and collectives can be compared only if they run from the start. */
static bool counts_are_whole(const struct profile *profile)
{
    const struct profile_options *options = &profile->options;
    return !options->region && options->from == 0 && options->to == 0 && !profile->problems.count;
}

static enum call_family family_of(const struct profile *profile, const struct rank_activity *call)
{
    return profile_site_call(profile, call->site)->family;
}

static uint32_t occurrences(const int32_t *peers, uint32_t count, int32_t peer)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += peers[i] == peer;
    return found;
}

/* Messages that `source` has sent and `destination` has not yet counted as received. */
static double in_flight(const struct profile *profile, int32_t source, int32_t destination)
{
    const struct rank_peer *out =
        profile_rank_peer(&profile->ranks[source], PEER_POINT_TO_POINT, destination);
    const struct rank_peer *in =
        profile_rank_peer(&profile->ranks[destination], PEER_POINT_TO_POINT, source);
    return (out ? (double)out->messages_sent : 0) - (in ? (double)in->messages_received : 0);
}

/* A blocking send is counted only when it returns. A Sendrecv with one partner lists it once. */
static bool is_sending_to(const struct profile *profile, int32_t source, int32_t destination)
{
    const struct rank_activity *call = call_in_progress(&profile->ranks[source]);
    if (!call || family_of(profile, call) == FAMILY_COMPLETION)
        return false;
    if (family_of(profile, call) == FAMILY_SENDRECV && !call->destination_count)
        return occurrences(call->sources, call->source_count, destination) > 0;
    return occurrences(call->destinations, call->destination_count, destination) > 0;
}

static bool has_sent(const struct profile *profile, int32_t source, int32_t rank, uint32_t wanted)
{
    return counts_are_whole(profile) && profile_has_rank(profile, source) &&
           in_flight(profile, source, rank) + is_sending_to(profile, source, rank) >= wanted;
}

/* A receive within a wait that is still in progress has been posted, but not counted. */
static bool has_received(const struct profile *profile, int32_t destination, int32_t rank)
{
    if (!counts_are_whole(profile) || !profile_has_rank(profile, destination))
        return false;
    const struct rank_activity *call = call_in_progress(&profile->ranks[destination]);
    uint32_t posted = call ? occurrences(call->sources, call->source_count, rank) : 0;
    return in_flight(profile, rank, destination) + is_sending_to(profile, rank, destination) <=
           posted;
}

static void add_peer(struct stuck_rank *own, int32_t peer)
{
    if (peer < 0)
        own->any_peer = true;
    else if (!occurrences(own->peers, own->peer_count, peer))
        own->peers[own->peer_count++] = peer;
}

/* A receive with no message surely holds the call up, while a small send may be long gone. */
static void narrow_peers(const struct profile *profile, int32_t rank,
                         const struct rank_activity *call, struct stuck_rank *own)
{
    for (uint32_t i = 0; i < call->source_count; i++) {
        int32_t source = call->sources[i];
        if (!has_sent(profile, source, rank,
                      occurrences(call->sources, call->source_count, source)))
            add_peer(own, source);
    }
    own->sending = !own->peer_count && !own->any_peer;
    for (uint32_t i = 0; own->sending && i < call->destination_count; i++)
        if (!has_received(profile, call->destinations[i], rank))
            add_peer(own, call->destinations[i]);
    own->any_peer |= call->peer_count > call->source_count + call->destination_count;
    if (own->peer_count || own->any_peer)
        return;

    own->matched = true;
    own->sending = !call->source_count;
    for (uint32_t i = 0; i < call->source_count; i++)
        add_peer(own, call->sources[i]);
    for (uint32_t i = 0; i < call->destination_count; i++)
        add_peer(own, call->destinations[i]);
}

/* A launcher ends all ranks within moments of each other, unless one died first. */
static bool died_first(const struct profile *profile, const struct profile_rank *rank,
                       int64_t last_seen)
{
    return !rank->running && (profile->running || (double)last_seen - (double)rank->ended > 0.9e9);
}

/* Nodes are seen at moments up to an interval apart, so shorter waits need not have overlapped. */
static double least_wait(const struct profile *profile)
{
    return profile->nodes.count > 1 ? fmax(0.9, profile->interval) : 0.9;
}

/* While another thread calls MPI, it may yet do what the peers wait for. */
static bool all_threads_inside(const struct profile_rank *rank)
{
    return rank->activities.items[rank->activities.count - 1].inside;
}

static void classify(const struct profile *profile, int32_t number, int64_t last_seen,
                     struct stuck_rank *own)
{
    const struct profile_rank *rank = &profile->ranks[number];
    const struct rank_activity *call = call_in_progress(rank);
    struct rank_polling polling = profile_polling(profile, number);
    own->site = rank->activities.count ? rank->activities.items[0].site : INDEX_NONE;
    own->seconds = call ? call->seconds : NAN;
    if (call && call->peer_count)
        narrow_peers(profile, number, call, own);

    bool finalizing = call && strstr(profile_site_call(profile, call->site)->name, "inalize");
    if (rank->state == RANK_FINISHED || finalizing ||
        (!call && died_first(profile, rank, last_seen))) {
        own->state = STATE_GONE;
    } else if (call && call->seconds >= least_wait(profile)) {
        enum call_family family = family_of(profile, call);
        if (family != FAMILY_STARTUP && family != FAMILY_IO && all_threads_inside(rank))
            own->state = STATE_BLOCKED;
    } else if (polling.seconds >= least_wait(profile)) {
        own->state = STATE_POLLING;
        own->site = polling.site;
        own->seconds = polling.seconds;
    }
}

static bool is_collective(enum call_family family)
{
    return (family >= FAMILY_ALL_TO_ALL && family <= FAMILY_OTHER_COLLECTIVE) ||
           family == FAMILY_COMMUNICATOR;
}

/* How many of the communicator's collectives the rank has begun. Non-blocking ones are counted as
 * they start, and blocking ones as they end. */
static uint64_t collectives_entered(const struct profile *profile, int32_t number, uint32_t comm)
{
    const struct profile_rank *rank = &profile->ranks[number];
    const struct rank_activity *call = call_in_progress(rank);
    uint64_t count = call && call->comm == comm && is_collective(family_of(profile, call));
    if (!counts_are_whole(profile))
        return count;
    VEC_FOR (own, &rank->collectives)
        if (profile->collectives.items[own->collective].comm == comm)
            count += own->totals.count;
    return count;
}

static struct stuck_collective *wait_in(const struct profile *profile, struct stuck *stuck,
                                        struct index *instances, int32_t rank, uint32_t comm)
{
    uint64_t number = collectives_entered(profile, rank, comm);
    uint32_t id = index_add(instances, comm, number, NULL);
    if (id >= stuck->collectives.count)
        VEC_PUSH(&stuck->collectives,
                 (struct stuck_collective){.comm = comm, .number = number, .odd_rank = PEER_NONE});
    VEC_PUSH(&stuck->collectives.items[id].waiting, rank);
    stuck->ranks[rank].collective = id;
    return &stuck->collectives.items[id];
}

static void join_collective(const struct profile *profile, struct stuck *stuck,
                            struct index *instances, int32_t rank)
{
    const struct rank_activity *call = call_in_progress(&profile->ranks[rank]);
    enum call_family family = family_of(profile, call);
    bool waits_for_request = family == FAMILY_COMPLETION && !call->peer_count;
    if (call->comm == INDEX_NONE || (!is_collective(family) && !waits_for_request))
        return;
    struct stuck_collective *collective = wait_in(profile, stuck, instances, rank, call->comm);
    uint32_t first_site = stuck->ranks[collective->waiting.items[0]].site;
    if (collective->odd_rank == PEER_NONE && !waits_for_request &&
        profile_site_call(profile, first_site) != profile_site_call(profile, call->site))
        collective->odd_rank = rank;
}

/* `known_plus_one` keeps each communicator's answer. */
static uint64_t fewest_entered(const struct profile *profile, uint32_t comm,
                               uint64_t *known_plus_one)
{
    if (known_plus_one[comm])
        return known_plus_one[comm] - 1;
    uint64_t fewest = UINT64_MAX - 1;
    VEC_FOR (member, &profile->comms.items[comm].members) {
        uint64_t count = collectives_entered(profile, member->rank, comm);
        fewest = count < fewest ? count : fewest;
    }
    known_plus_one[comm] = fewest + 1;
    return fewest;
}

/* NCCL's calls return at once, and the rank then waits for its GPU. So a rank that has fallen
 * silent after one is taken to wait in a collective that some other member has not begun. */
static void join_nccl(const struct profile *profile, struct stuck *stuck, struct index *instances,
                      int32_t rank, uint64_t *fewest)
{
    struct stuck_rank *own = &stuck->ranks[rank];
    if (own->site == INDEX_NONE || !call_is_nccl(profile_site_call(profile, own->site)->name) ||
        call_in_progress(&profile->ranks[rank]))
        return;
    double quiet = profile_quiet_seconds(profile, rank);
    if (quiet < fmax(least_wait(profile), profile->interval))
        return;
    VEC_FOR (use, &profile->ranks[rank].collectives) {
        const struct profile_collective *row = &profile->collectives.items[use->collective];
        if (row->comm == INDEX_NONE || !call_is_nccl(row->call) ||
            collectives_entered(profile, rank, row->comm) <=
                fewest_entered(profile, row->comm, fewest))
            continue;
        own->state = STATE_BLOCKED;
        own->seconds = quiet;
        wait_in(profile, stuck, instances, rank, row->comm);
        return;
    }
}

static int compare_ranks(const void *left, const void *right)
{
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

static void find_absent(const struct profile *profile, struct stuck_collective *collective)
{
    const struct profile_comm *comm = &profile->comms.items[collective->comm];
    VEC_FOR (member, &comm->members)
        if (collectives_entered(profile, member->rank, collective->comm) < collective->number)
            VEC_PUSH(&collective->absent, member->rank);
    vec_sort(collective->absent.items, collective->absent.count, sizeof(int32_t), compare_ranks);
    collective->examined = collective->absent.count || comm->members.count >= (size_t)comm->size;
    if (!counts_are_whole(profile))
        collective->number = 0;
}

void stuck_find_waits(const struct profile *profile, struct stuck *stuck)
{
    int64_t last_seen = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        if (profile_has_rank(profile, rank) && profile->ranks[rank].ended > last_seen)
            last_seen = profile->ranks[rank].ended;

    struct index instances = {0};
    uint64_t *fewest = xcalloc(profile->comms.count, sizeof *fewest);
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        struct stuck_rank *own = &stuck->ranks[rank];
        own->site = own->collective = INDEX_NONE;
        if (profile_has_rank(profile, rank))
            classify(profile, rank, last_seen, own);
        if (own->state == STATE_BLOCKED)
            join_collective(profile, stuck, &instances, rank);
        else if (own->state == STATE_ACTIVE)
            join_nccl(profile, stuck, &instances, rank, fewest);
        stuck->waiting += is_waiting(own);
    }
    free(fewest);
    index_clear(&instances);

    uint32_t *examined = xcalloc(profile->comms.count, sizeof *examined);
    VEC_FOR (collective, &stuck->collectives)
        if (examined[collective->comm]++ < MOST_INSTANCES)
            find_absent(profile, collective);
    free(examined);
}
