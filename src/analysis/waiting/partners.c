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

/* Of all point-to-point messages or bytes. */
static const double hub_share = 0.7;

enum direction {
    RECEIVING,
    SENDING,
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

static double lateness(const struct profile *profile, int32_t rank, const struct rank_peer *peer,
                       enum direction direction)
{
    const struct profile_rank *partner = &profile->ranks[peer->peer];
    struct flow flow = flow_of(peer, direction);
    double latency = partner->node == profile->ranks[rank].node ? node_latency : network_latency;
    double unexplained = flow.seconds - (double)flow.messages * latency;
    if (unexplained <= 0)
        return 0;

    /* Both ends take part in a transfer, so only the time that they share can be one. */
    double shared = seconds_with(profile_rank_peer(partner, PEER_POINT_TO_POINT, rank));
    double transfer =
        fmax(flow.bytes / usual_bandwidth, fmin(shared, flow.bytes / least_bandwidth));
    return fmax(0, fmin(unexplained - transfer, partner->elapsed - shared));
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

static void find_waiter(const struct profile *profile, enum direction direction,
                        struct late_partner *late)
{
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (rank == late->rank || !profile_has_rank(profile, rank))
            continue;
        const struct rank_peer *peer =
            profile_rank_peer(&profile->ranks[rank], PEER_POINT_TO_POINT, late->rank);
        double seconds = peer ? lateness(profile, rank, peer, direction) : 0;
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

static struct late_partner find_late(const struct profile *profile, enum direction direction)
{
    struct late_partner late = {0};
    double *caused = xcalloc((size_t)profile->rank_count, sizeof *caused);
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank))
            continue;
        VEC_FOR (peer, &profile->ranks[rank].peers)
            if (is_partner(profile, rank, peer))
                caused[peer->peer] += lateness(profile, rank, peer, direction);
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
        find_waiter(profile, direction, &late);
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
    partners->sender = find_late(context->profile, RECEIVING);
    partners->receiver = find_late(context->profile, SENDING);
    partners->hub = find_hub(context->profile);
    return partners;
}

const struct analysis partners_analysis = {compute, free};
