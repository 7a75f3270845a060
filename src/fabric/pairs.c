/* The pairs of a job's ranks that use one port. */
#include "fabric/join.h"
#include "fabric/spread.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PAIRS = 1 << 22
};

struct search {
    const struct fabric *fabric;
    const struct fabric_job *job;
    uint32_t port;
    struct seat *seats;
    struct index index;
    VEC(struct fabric_pair) pairs;
};

/* The share of the traffic between two seats that leaves by the port. */
static double share_through(const struct search *search, uint32_t from, uint32_t to)
{
    const struct seat *source = &search->seats[from], *goal = &search->seats[to];
    uint32_t ways = from == to ? 0 : spread_ways(source, goal), through = 0;
    for (uint32_t way = 0; way < ways; way++) {
        struct fabric_route route;
        if (!spread_route(search->fabric, source, goal, way, &route))
            continue;
        for (int hop = 0; hop < route.count; hop++)
            through += route.ports[hop] == search->port;
    }
    return through ? (double)through / ways : 0;
}

static void add_pair(struct search *search, int32_t from, int32_t to, double bytes)
{
    if (!(bytes > 0))
        return;
    uint32_t at = index_add(&search->index, (uint64_t)from, (uint64_t)to, NULL);
    VEC_EXTEND(&search->pairs, at + 1);
    struct fabric_pair *pair = &search->pairs.items[at];
    *pair = (struct fabric_pair){from, to, pair->rate + bytes / search->job->seconds};
}

static void add_parties(struct search *search, const struct party *source, const struct party *goal,
                        double bytes)
{
    bytes *= share_through(search, source->seat, goal->seat);
    for (size_t i = 0; bytes > 0 && i < source->ranks.count && search->pairs.count < MOST_PAIRS;
         i++)
        VEC_FOR (to, &goal->ranks)
            add_pair(search, source->ranks.items[i], *to, bytes);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct fabric_pair *a = left, *b = right;
    if (a->rate != b->rate)
        return COMPARE(b->rate, a->rate);
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

size_t fabric_join_pairs(const struct fabric *fabric, const struct fabric_job *job, uint32_t port,
                         struct fabric_pair *pairs, size_t most)
{
    struct search search = {fabric, job, port, spread_seats(fabric, job)};
    VEC_FOR (flow, &job->flows)
        add_pair(&search, flow->from, flow->to,
                 flow->bytes * share_through(&search, spread_seat_of(job, flow->from),
                                             spread_seat_of(job, flow->to)));
    VEC_FOR (exchange, &job->exchanges) {
        party_list parties = spread_parties(job, exchange);
        VEC_FOR (source, &parties)
            VEC_FOR (goal, &parties)
                add_parties(&search, source, goal, exchange->bytes);
        spread_parties_clear(&parties);
    }
    size_t count = search.pairs.count;
    vec_sort(search.pairs.items, count, sizeof *pairs, compare_pairs);
    if (count && most)
        memcpy(pairs, search.pairs.items, (count < most ? count : most) * sizeof *pairs);
    free(search.pairs.items);
    index_clear(&search.index);
    free(search.seats);
    return count;
}
