/* Seats, ways and parties. */
#include "fabric/spread.h"

#include "base/memory.h"

#include <stdlib.h>

struct seat *spread_seats(const struct fabric *fabric, const struct fabric_job *job)
{
    struct seat *seats = xcalloc(job->hosts.texts.count + 1, sizeof *seats);
    for (size_t i = 0; i < job->hosts.texts.count; i++) {
        uint32_t at = fabric_host_by_name(fabric, job->hosts.texts.items[i]);
        if (at != INDEX_NONE)
            seats[i] = (struct seat){fabric->hosts.items[at].rails.items,
                                     (uint32_t)fabric->hosts.items[at].rails.count};
    }
    return seats;
}

uint32_t spread_seat_of(const struct fabric_job *job, int32_t rank)
{
    uint32_t nowhere = (uint32_t)job->hosts.texts.count;
    if (rank < 0 || (size_t)rank >= job->rank_hosts.count || job->rank_hosts.items[rank] > nowhere)
        return nowhere;
    return job->rank_hosts.items[rank];
}

uint32_t spread_ways(const struct seat *from, const struct seat *to)
{
    if (!from->rail_count || !to->rail_count)
        return 0;
    return from->rail_count > to->rail_count ? from->rail_count : to->rail_count;
}

bool spread_route(const struct fabric *fabric, const struct seat *from, const struct seat *to,
                  uint32_t way, struct fabric_route *route)
{
    return fabric_route(fabric, from->rails[way % from->rail_count],
                        to->rails[way % to->rail_count], route, NULL) == 0;
}

party_list spread_parties(const struct fabric_job *job, const struct fabric_exchange *exchange)
{
    party_list parties = {0};
    struct index seats = {0};
    VEC_FOR (member, &exchange->members) {
        uint32_t seat = spread_seat_of(job, *member), at = index_add(&seats, 0, seat, NULL);
        VEC_EXTEND(&parties, at + 1);
        parties.items[at].seat = seat;
        VEC_PUSH(&parties.items[at].ranks, *member);
    }
    index_clear(&seats);
    return parties;
}

void spread_parties_clear(party_list *parties)
{
    VEC_FOR (party, parties)
        free(party->ranks.items);
    free(parties->items);
}
