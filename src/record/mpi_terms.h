/* Numbers that describe MPI calls, in live segments and in frames alike. They never change. */
#ifndef SONDE_RECORD_MPI_TERMS_H
#define SONDE_RECORD_MPI_TERMS_H

#include "base/hash.h"

#include <stdint.h>

/* In place of a world rank. */
enum {
    PEER_NONE = -1,
    PEER_ANY = -2,     /* MPI_ANY_SOURCE */
    PEER_OUTSIDE = -3, /* a process of another world */
    PEER_FOLDED = -4,  /* several, added together for lack of room */
};

enum peer_traffic {
    PEER_POINT_TO_POINT = 0,
    PEER_RMA = 1,
    PEER_NEIGHBOUR = 2, /* blocks of neighbourhood collectives */
    PEER_INTERNAL = 3,  /* the library's own messages inside collectives */
    PEER_NCCL = 4,
};

enum call_family {
    FAMILY_OTHER = 0,
    FAMILY_STARTUP = 1, /* MPI_Init, MPI_Finalize and their like; never counted as MPI time */
    FAMILY_SEND = 2,
    FAMILY_RECEIVE = 3, /* probes too */
    FAMILY_SENDRECV = 4,
    FAMILY_COMPLETION = 5,        /* waits, tests and starts */
    FAMILY_ALL_TO_ALL = 6,        /* blocking; nobody leaves before everybody has arrived */
    FAMILY_FROM_ROOT = 7,         /* blocking; each rank waits for the root */
    FAMILY_TO_ROOT = 8,           /* blocking; the root waits for everybody */
    FAMILY_PREFIX = 9,            /* blocking; each rank waits for the lower ranks */
    FAMILY_OTHER_COLLECTIVE = 10, /* non-blocking, persistent and neighbourhood: no sync time */
    FAMILY_RMA = 11,
    FAMILY_IO = 12,
    FAMILY_COMMUNICATOR = 13,
};

enum {
    COMM_WORLD = 1,
    COMM_MAX_DIMENSIONS = 8,
    SIZE_BUCKETS = 34,
};

/* Bucket 0 is for 0 bytes, bucket b for 2^(b-1) to 2^b - 1, and the last for 4 GiB and more. */
static inline unsigned size_bucket(uint64_t bytes)
{
    unsigned bucket = bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
    return bucket < SIZE_BUCKETS ? bucket : SIZE_BUCKETS - 1;
}

/* A rank that keeps one collective instance in 2^level keeps those whose own level is at least
 * that. So all ranks keep the instances that the sparsest of them keeps, with no message sent, and
 * the choice has no period that a program's own rhythm could match. */
static inline unsigned instance_level(uint32_t sequence)
{
    return (unsigned)__builtin_ctzll(hash_mix(sequence) | 1ULL << 32);
}

#endif
