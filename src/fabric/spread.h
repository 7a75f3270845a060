/* Where a job's ranks sit on a fabric, and the routes between them. For the join's own files. */
#ifndef SONDE_FABRIC_SPREAD_H
#define SONDE_FABRIC_SPREAD_H

#include "fabric/job.h"
#include "fabric/route.h"

/* A host of the job. */
struct seat {
    const uint32_t *rails;
    uint32_t rail_count; /* 0: it is not on the fabric */
};

/* By the job's host, and one more for ranks without one. The caller frees it. */
struct seat *spread_seats(const struct fabric *fabric, const struct fabric_job *job);
uint32_t spread_seat_of(const struct fabric_job *job, int32_t rank);

/* Traffic between two hosts takes this many ways, in equal parts: each rail to its like. 0 if
 * either is not on the fabric. */
uint32_t spread_ways(const struct seat *from, const struct seat *to);
bool spread_route(const struct fabric *fabric, const struct seat *from, const struct seat *to,
                  uint32_t way, struct fabric_route *route);

/* An exchange's members on one seat. */
struct party {
    uint32_t seat;
    VEC(int32_t) ranks;
};

typedef VEC(struct party) party_list;

party_list spread_parties(const struct fabric_job *job, const struct fabric_exchange *exchange);
void spread_parties_clear(party_list *parties);

#endif
