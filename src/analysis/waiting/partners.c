/* Who causes the waiting in point-to-point calls, from each pair's time, messages and bytes. */
#include "analysis/waiting/partners.h"

#include "base/memory.h"
#include "profile/progress.h"

#include <math.h>
#include <stdlib.h>

/* Generous costs of moving a message, so that what is left over is surely waiting. */
static const double node_latency = 20e-6, network_latency = 100e-6, usual_bandwidth = 500e6;

/* No network in use is slower. A wait that this rate could explain may be a transfer. */
static const double least_bandwidth = 5e6;

/* Messages are taken to queue behind others that are this many times their size. */
static const double queue_ratio = 8;

/* Of all point-to-point messages or bytes. */
static const double hub_share = 0.7;

enum direction {
    RECEIVING,
    SENDING,
    DIRECTIONS,
};

struct flow {
    uint64_t messages;
    double bytes, seconds;
};

static struct flow flow_of(const struct rank_peer *peer, enum direction direction)
{
    if (!peer)
        return (struct flow){0};
    if (direction == SENDING)
        return (struct flow){peer->messages_sent, (double)peer->bytes_sent,
                             seconds_of(peer->send_ns)};
    return (struct flow){peer->messages_received, (double)peer->bytes_received,
                         seconds_of(peer->receive_ns)};
}

static double seconds_with(const struct rank_peer *peer)
{
    return peer ? seconds_of(peer->send_ns + peer->receive_ns) : 0;
}

static bool is_partner(const struct profile *profile, int32_t rank, const struct rank_peer *peer)
{
    return peer->traffic == PEER_POINT_TO_POINT && peer->peer != rank &&
           profile_has_rank(profile, peer->peer);
}

/* The partner's time in calls with `rank`. */
static double shared_seconds(const struct profile *profile, int32_t rank, int32_t partner)
{
    return seconds_with(profile_rank_peer(&profile->ranks[partner], PEER_POINT_TO_POINT, rank));
}

/* Both ends take part in a transfer, so only the time that they share can be a slow one. */
static double transfer_seconds(double bytes, double shared)
{
    return fmax(bytes / usual_bandwidth, fmin(shared, bytes / least_bandwidth));
}

/* The flow with the most bytes through one rank or one node's link, in one direction. */
struct bulk {
    double bytes, message_bytes, seconds;
};

struct search {
    const struct profile *profile;
    struct bulk (*ranks)[DIRECTIONS], (*nodes)[DIRECTIONS];
};

static void note_flow(const struct profile *profile, int32_t rank, const struct rank_peer *peer,
                      enum direction direction, struct bulk *bulk)
{
    struct flow flow = flow_of(peer, direction);
    if (flow.messages && flow.bytes > bulk->bytes)
        *bulk =
            (struct bulk){flow.bytes, flow.bytes / (double)flow.messages,
                          transfer_seconds(flow.bytes, shared_seconds(profile, rank, peer->peer))};
}

static void find_bulk(struct search *search, int32_t rank)
{
    const struct profile *profile = search->profile;
    uint32_t node = profile->ranks[rank].node;
    VEC_FOR (peer, &profile->ranks[rank].peers) {
        if (!is_partner(profile, rank, peer))
            continue;
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            note_flow(profile, rank, peer, direction, &search->ranks[rank][direction]);
            if (profile->ranks[peer->peer].node != node)
                note_flow(profile, rank, peer, direction, &search->nodes[node][direction]);
        }
    }
}

/* How long a flow may have queued behind much larger messages, at either end or on either node's
 * link. A wait for several requests is shared out evenly, which looks the same. */
static double queue_seconds(const struct search *search, int32_t rank, int32_t partner,
                            enum direction direction, struct flow flow)
{
    uint32_t node = search->profile->ranks[rank].node, other = search->profile->ranks[partner].node;
    const struct bulk *ahead[] = {
        &search->ranks[rank][direction], &search->ranks[partner][!direction],
        &search->nodes[node][direction], &search->nodes[other][!direction]};
    double seconds = 0;
    for (size_t i = 0; i < (node == other ? 2U : 4U); i++)
        if (ahead[i]->message_bytes * (double)flow.messages >= queue_ratio * flow.bytes)
            seconds = fmax(seconds, ahead[i]->seconds);
    return seconds;
}

static double lateness(const struct search *search, int32_t rank, const struct rank_peer *peer,
                       enum direction direction)
{
    const struct profile *profile = search->profile;
    const struct profile_rank *partner = &profile->ranks[peer->peer];
    struct flow flow = flow_of(peer, direction);
    double latency = partner->node == profile->ranks[rank].node ? node_latency : network_latency;
    double unexplained = flow.seconds - (double)flow.messages * latency;
    if (unexplained <= 0)
        return 0;
    double shared = shared_seconds(profile, rank, peer->peer);
    double moving = fmax(transfer_seconds(flow.bytes, shared),
                         queue_seconds(search, rank, peer->peer, direction, flow));
    return fmax(0, fmin(unexplained - moving, partner->elapsed - shared));
}

static uint32_t longest_site(const struct profile *profile, int32_t rank, enum direction direction)
{
    uint32_t found = INDEX_NONE;
    uint64_t longest = 0;
    VEC_FOR (use, &profile->ranks[rank].sites) {
        enum call_family family = profile_site_call(profile, use->site)->family;
        bool fits = family == FAMILY_COMPLETION || family == FAMILY_SENDRECV ||
                    family == (direction == SENDING ? FAMILY_SEND : FAMILY_RECEIVE);
        /* A test that completes nothing is not counted for any peer. */
        if (fits && use->totals.ns > longest &&
            !call_polls(profile_site_call(profile, use->site)->name)) {
            longest = use->totals.ns;
            found = use->site;
        }
    }
    return found;
}

static void find_waiter(const struct search *search, enum direction direction,
                        struct late_partner *late)
{
    const struct profile *profile = search->profile;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (rank == late->rank || !profile_has_rank(profile, rank))
            continue;
        const struct rank_peer *peer =
            profile_rank_peer(&profile->ranks[rank], PEER_POINT_TO_POINT, late->rank);
        double seconds = peer ? lateness(search, rank, peer, direction) : 0;
        if (seconds <= late->waiter_seconds)
            continue;
        struct flow flow = flow_of(peer, direction);
        late->waiter = rank;
        late->waiter_seconds = seconds;
        late->messages = flow.messages;
        late->message_bytes = flow.messages ? flow.bytes / (double)flow.messages : NAN;
    }
    late->site = longest_site(profile, late->waiter, direction);
}

static struct late_partner find_late(const struct search *search, enum direction direction)
{
    const struct profile *profile = search->profile;
    struct late_partner late = {0};
    double *caused = xcalloc((size_t)profile->rank_count, sizeof *caused);
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank))
            continue;
        VEC_FOR (peer, &profile->ranks[rank].peers)
            if (is_partner(profile, rank, peer))
                caused[peer->peer] += lateness(search, rank, peer, direction);
    }
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        late.seconds += caused[rank] / profile->measured_ranks;
        if (caused[rank] > late.rank_seconds) {
            late.rank = rank;
            late.rank_seconds = caused[rank];
        }
    }
    free(caused);
    if (late.seconds > 0)
        find_waiter(search, direction, &late);
    return late;
}

static struct hub inflow_of(const struct profile *profile, int32_t rank)
{
    struct hub hub = {.rank = rank};
    VEC_FOR (peer, &profile->ranks[rank].peers) {
        if (!is_partner(profile, rank, peer))
            continue;
        hub.sources += peer->messages_received > 0;
        hub.messages += peer->messages_received;
        hub.bytes += peer->bytes_received;
        hub.receive_seconds += seconds_of(peer->receive_ns);
    }
    return hub;
}

/* Shares are of what the other ranks send, so that the hub's replies do not dilute them. */
static void weigh_hub(const struct profile *profile, struct hub *hub)
{
    double messages = 0, bytes = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (rank == hub->rank || !profile_has_rank(profile, rank))
            continue;
        VEC_FOR (peer, &profile->ranks[rank].peers) {
            if (peer->traffic != PEER_POINT_TO_POINT || peer->peer == rank)
                continue;
            messages += (double)peer->messages_sent;
            bytes += (double)peer->bytes_sent;
            if (peer->peer == hub->rank)
                hub->others_seconds += seconds_with(peer) / (profile->measured_ranks - 1);
        }
    }
    hub->message_share = messages > 0 ? fmin(1, (double)hub->messages / messages) : 0;
    hub->byte_share = bytes > 0 ? fmin(1, (double)hub->bytes / bytes) : 0;
    hub->site = longest_site(profile, hub->rank, RECEIVING);
}

static struct hub find_hub(const struct profile *profile)
{
    const struct hub none = {.rank = PEER_NONE};
    struct hub hub = none;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        struct hub other = profile_has_rank(profile, rank) ? inflow_of(profile, rank) : none;
        if (other.sources > hub.sources ||
            (other.sources == hub.sources && other.bytes > hub.bytes))
            hub = other;
    }
    if (hub.sources < 3 || hub.sources < profile->measured_ranks / 2)
        return none;
    weigh_hub(profile, &hub);
    return fmax(hub.message_share, hub.byte_share) >= hub_share ? hub : none;
}

static void *compute(struct analysis_context *context)
{
    struct partners *partners = xcalloc(1, sizeof *partners);
    const struct profile *profile = context->profile;
    struct search search = {profile, xcalloc((size_t)profile->rank_count, sizeof *search.ranks),
                            xcalloc(profile->nodes.count, sizeof *search.nodes)};
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        if (profile_has_rank(profile, rank))
            find_bulk(&search, rank);
    partners->sender = find_late(&search, RECEIVING);
    partners->receiver = find_late(&search, SENDING);
    partners->hub = find_hub(profile);
    free(search.ranks);
    free(search.nodes);
    return partners;
}

const struct analysis partners_analysis = {compute, free};
