/* Sums each job's traffic on the ports that its routes leave by. */
#include "fabric/join.h"

#include "base/hash.h"
#include "base/memory.h"
#include "fabric/spread.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *code, *text;
} caveats[] = {
    {"adaptive-routing",
     "The switches route adaptively, so traffic between them may take other links than these."},
    {"maybe-adaptive-routing",
     "Switches of this generation can route adaptively. If these do, traffic between them may take "
     "other links than the tables give."},
    {"several-rails",
     "Some hosts have several rails. Traffic is spread evenly over them here; the MPI library may "
     "use only one."},
    {"several-lids",
     "Some ports have several LIDs, each with its own route. Only the first is followed."},
    {"collectives", "Collectives are laid out as rings and trees; the library may use others."},
    {"unknown-hosts", "Some hosts are not on the fabric, and their traffic is on no link."},
    {"no-route", "The forwarding tables lack some routes, and that traffic is on no link."},
    {"unknown-peers", "Some traffic went to no known rank, and is on no link."},
};

const char *fabric_caveat_code(enum fabric_caveat caveat)
{
    return caveats[__builtin_ctz(caveat)].code;
}

const char *fabric_caveat_text(enum fabric_caveat caveat)
{
    return caveats[__builtin_ctz(caveat)].text;
}

/* One job's sums. */
struct tally {
    const struct fabric *fabric;
    const struct fabric_job *job;
    struct seat *seats;
    struct fabric_job_links *links;
    double *rates; /* by port; all zero between jobs */
};

static void add_to_port(struct tally *tally, uint32_t port, double rate)
{
    if (!(rate > 0))
        return;
    if (tally->rates[port] == 0)
        VEC_PUSH(&tally->links->shares, (struct fabric_share){.port = port});
    tally->rates[port] += rate;
}

/* With `by_rail`, what leaves the sending host is added there instead of to its ports. */
static void add_traffic(struct tally *tally, uint32_t from, uint32_t to, double rate,
                        double *by_rail)
{
    struct fabric_job_links *links = tally->links;
    const struct seat *source = &tally->seats[from], *goal = &tally->seats[to];
    if (!(rate > 0))
        return;
    if (from == to && from < tally->job->hosts.texts.count) {
        links->local_rate += rate;
        return;
    }
    uint32_t ways = spread_ways(source, goal);
    if (!ways) {
        links->unrouted_rate += rate;
        links->caveats |= CAVEAT_UNKNOWN_HOSTS;
    }
    links->caveats |= ways > 1 ? CAVEAT_RAILS : 0;
    for (uint32_t way = 0; way < ways; way++) {
        struct fabric_route route;
        if (!spread_route(tally->fabric, source, goal, way, &route)) {
            links->unrouted_rate += rate / ways;
            links->caveats |= CAVEAT_NO_ROUTE;
            continue;
        }
        *(route.count ? &links->routed_rate : &links->local_rate) += rate / ways;
        if (by_rail && route.count)
            by_rail[way % source->rail_count] += rate / ways;
        for (int hop = by_rail ? 1 : 0; hop < route.count; hop++)
            add_to_port(tally, route.ports[hop], rate / ways);
    }
}

static void add_flows(struct tally *tally)
{
    const struct fabric_job *job = tally->job;
    struct index pairs = {0};
    VEC(double) bytes = {0};
    VEC_FOR (flow, &job->flows) {
        uint32_t at =
            index_add(&pairs, spread_seat_of(job, flow->from), spread_seat_of(job, flow->to), NULL);
        VEC_EXTEND(&bytes, at + 1);
        bytes.items[at] += flow->bytes;
    }
    for (size_t i = 0; i < bytes.count; i++)
        add_traffic(tally, (uint32_t)pairs.keys.items[i].high, (uint32_t)pairs.keys.items[i].low,
                    bytes.items[i] / job->seconds, NULL);
    free(bytes.items);
    index_clear(&pairs);
}

/* Hosts whose rails lead to the same switches: beyond their own links, their routes are the same.
 */
struct flock {
    VEC(const struct party *) parties;
    double ranks;
};

static uint64_t switches_of(const struct tally *tally, const struct seat *seat)
{
    const struct fabric *fabric = tally->fabric;
    uint64_t hash = 0;
    for (uint32_t rail = 0; rail < seat->rail_count; rail++) {
        uint32_t peer = fabric->ports.items[seat->rails[rail]].peer;
        const struct fabric_node *node = fabric_port_node(fabric, peer);
        hash = hash_combine(hash, node->kind == FABRIC_SWITCH ? node->first_port : peer);
    }
    return hash;
}

static void add_flock(struct tally *tally, const struct flock *flock, const party_list *parties,
                      double rate)
{
    uint32_t first = flock->parties.items[0]->seat;
    const struct seat *seat = &tally->seats[first];
    uint64_t switches = switches_of(tally, seat);
    double *by_rail = xcalloc(seat->rail_count, sizeof *by_rail);
    VEC_FOR (goal, parties) {
        double each = rate * (double)goal->ranks.count;
        if (switches_of(tally, &tally->seats[goal->seat]) != switches) {
            add_traffic(tally, first, goal->seat, each * flock->ranks, by_rail);
            continue;
        }
        VEC_FOR (source, &flock->parties)
            add_traffic(tally, (*source)->seat, goal->seat,
                        each * (double)((*source)->ranks.count - (*source == goal)), NULL);
    }
    VEC_FOR (source, &flock->parties)
        for (uint32_t rail = 0; rail < seat->rail_count; rail++)
            add_to_port(tally, tally->seats[(*source)->seat].rails[rail],
                        by_rail[rail] * (double)(*source)->ranks.count / flock->ranks);
    free(by_rail);
}

/* A route for each leaf switch and host, instead of one for each pair of hosts. */
static void add_exchange(struct tally *tally, const struct fabric_exchange *exchange)
{
    party_list parties = spread_parties(tally->job, exchange);
    struct index index = {0};
    VEC(struct flock) flocks = {0};
    VEC_FOR (party, &parties) {
        uint32_t at = index_add(&index, 0, switches_of(tally, &tally->seats[party->seat]), NULL);
        VEC_EXTEND(&flocks, at + 1);
        VEC_PUSH(&flocks.items[at].parties, party);
        flocks.items[at].ranks += (double)party->ranks.count;
    }
    VEC_FOR (flock, &flocks) {
        add_flock(tally, flock, &parties, exchange->bytes / tally->job->seconds);
        free((void *)flock->parties.items);
    }
    free(flocks.items);
    index_clear(&index);
    spread_parties_clear(&parties);
}

static unsigned port_caveats(const struct fabric *fabric, uint32_t at)
{
    const struct fabric_port *port = &fabric->ports.items[at];
    const struct fabric_node *node = fabric_port_node(fabric, at);
    if (fabric_port_node(fabric, port->peer)->kind != FABRIC_SWITCH)
        return fabric->ports.items[port->peer].lmc ? CAVEAT_SEVERAL_LIDS : 0;
    if (node->kind != FABRIC_SWITCH)
        return 0;
    if (node->adaptive)
        return CAVEAT_ADAPTIVE;
    return fabric->links.items[port->link].rate.speed >= SPEED_EDR ? CAVEAT_MAYBE_ADAPTIVE : 0;
}

static int compare_shares(const void *left, const void *right)
{
    const struct fabric_share *a = left, *b = right;
    if (a->rate != b->rate)
        return COMPARE(b->rate, a->rate);
    return a->port != b->port ? COMPARE(a->port, b->port) : COMPARE(a->job, b->job);
}

static void add_job(struct tally *tally, uint32_t number)
{
    const struct fabric_job *job = tally->job;
    struct fabric_job_links *links = tally->links;
    tally->seats = spread_seats(tally->fabric, job);
    add_flows(tally);
    VEC_FOR (exchange, &job->exchanges)
        add_exchange(tally, exchange);
    free(tally->seats);
    VEC_FOR (share, &links->shares) {
        *share = (struct fabric_share){number, share->port, tally->rates[share->port]};
        tally->rates[share->port] = 0;
        links->caveats |= port_caveats(tally->fabric, share->port);
    }
    vec_sort(links->shares.items, links->shares.count, sizeof(struct fabric_share), compare_shares);
    links->unrouted_rate += job->omitted_bytes / job->seconds;
    links->caveats |= job->omitted_bytes > 0 ? CAVEAT_OMITTED : 0;
    links->caveats |= job->modelled && links->shares.count ? CAVEAT_COLLECTIVES : 0;
    if (links->caveats & CAVEAT_ADAPTIVE)
        links->caveats &= ~(unsigned)CAVEAT_MAYBE_ADAPTIVE;
}

static void list_by_port(struct fabric_join *join, size_t ports)
{
    uint32_t *first = join->first = xcalloc(ports + 2, sizeof *join->first);
    for (size_t job = 0; job < join->job_count; job++)
        VEC_FOR (share, &join->links[job].shares)
            first[share->port + 2]++;
    for (size_t port = 2; port < ports + 2; port++)
        first[port] += first[port - 1];
    join->shares = xcalloc(first[ports + 1], sizeof *join->shares);
    for (size_t job = 0; job < join->job_count; job++)
        VEC_FOR (share, &join->links[job].shares)
            join->shares[first[share->port + 1]++] = *share;
    for (size_t port = 0; port < ports; port++)
        vec_sort(join->shares + first[port], first[port + 1] - first[port], sizeof *join->shares,
                 compare_shares);
}

struct fabric_join *fabric_join_create(const struct fabric *fabric, const struct fabric_job *jobs,
                                       size_t job_count)
{
    struct fabric_join *join = xcalloc(1, sizeof *join);
    *join = (struct fabric_join){jobs, job_count, xcalloc(job_count, sizeof *join->links)};
    double *rates = xcalloc(fabric->ports.count, sizeof *rates);
    for (uint32_t job = 0; job < job_count; job++)
        add_job(&(struct tally){fabric, &jobs[job], NULL, &join->links[job], rates}, job);
    free(rates);
    list_by_port(join, fabric->ports.count);
    return join;
}

void fabric_join_destroy(struct fabric_join *join)
{
    if (!join)
        return;
    for (size_t job = 0; job < join->job_count; job++)
        free(join->links[job].shares.items);
    free(join->links);
    free(join->first);
    free(join->shares);
    free(join);
}

double fabric_join_rate(const struct fabric_join *join, uint32_t port)
{
    double rate = 0;
    for (uint32_t i = join->first[port]; i < join->first[port + 1]; i++)
        rate += join->shares[i].rate;
    return rate;
}

double fabric_join_unexplained(const struct fabric_join *join, uint32_t port, double measured)
{
    return measured > 0 ? fmax(0, 1 - fabric_join_rate(join, port) / measured) : NAN;
}

uint32_t fabric_join_cause(const struct fabric_join *join, uint32_t port)
{
    bool used = join->first[port] < join->first[port + 1];
    return used ? join->shares[join->first[port]].job : INDEX_NONE;
}
